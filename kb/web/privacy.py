"""Who is asking, who must log in first, and what caches may keep."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from kb.accounts.actors import Actor, Role, actor_for, require

View = Callable[..., HttpResponseBase]


class PrivacyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        # One address has a different answer for each audience, so no shared cache may keep any.
        response.setdefault("Cache-Control", "private, no-cache" if request.method in ("GET", "HEAD") else "no-store")
        response["Vary"] = "Cookie, Authorization"
        return response

    def process_view(self, request: HttpRequest, view: View, args: Any, kwargs: Any) -> HttpResponse | None:
        is_open = not getattr(view, "login_required", True) or request.path.startswith(
            "/api/"
        )  # The API checks tokens.
        if settings.REQUIRE_LOGIN and not is_open and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return None


def actor_of(request: HttpRequest) -> Actor:
    return actor_for(request.user)


def actor_context(request: HttpRequest) -> dict[str, Actor]:
    return {"actor": actor_of(request)}


def role_required(role: Role) -> Callable[[View], View]:
    """Decided before anything is looked up, so that a refusal says nothing of what exists."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if not actor_of(request).is_member:
                return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
            require(actor_of(request), role)
            return view(request, **kwargs)

        return guarded

    return decorate
