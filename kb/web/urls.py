from allauth.account import views as account
from django.urls import path

from kb.web import cases, catalogue, changes, diagnosis, editor, feeds, home, imports, review, search, tokens

urlpatterns = [
    path("", home.home),
    path("about/", home.about),
    path("guides/<slug:slug>/", home.guide),
    path("diagnose/", diagnosis.diagnose),
    path("suggest/", search.suggestions),
    path("cases/", search.results),
    path("cases/new/", editor.edit),
    path("cases/<slug:slug>/", cases.case_page),
    path("cases/<slug:slug>.md", cases.case_file),
    path("cases/<slug:slug>/history/", cases.history),
    path("cases/<slug:slug>/edit/", editor.edit),
    path("cases/<slug:slug>/seen/", changes.seen_here_too),
    path("cases/<slug:slug>/change/", changes.change_case),
    path("drafts/", review.queue),
    path("drafts/<uuid:draft_id>/", review.draft_page),
    path("drafts/<uuid:draft_id>/edit/", editor.edit),
    path("import/", imports.import_page),
    path("purge/", changes.purge),
    path("errors/", catalogue.errors),
    path("errors/<str:error_id>/", catalogue.error),
    path("gpus/", catalogue.gpus),
    path("gpus/<slug:slug>/", catalogue.gpu),
    path("feed.atom", feeds.atom),
    path("sitemap.xml", feeds.sitemap),
    path("robots.txt", feeds.robots),
    path("accounts/", tokens.account),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/password/", account.password_change, name="account_change_password"),
    path("accounts/password/set/", account.password_set, name="account_set_password"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/signup/", account.signup, name="account_signup"),
]
