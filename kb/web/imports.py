from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from kb.accounts.actors import Role
from kb.exchange.importing import import_files
from kb.exchange.issue_draft import draft_from_issue
from kb.exchange.refusals import refusal_for
from kb.exchange.uploads import uploaded_files
from kb.faults import InvalidInput
from kb.web.privacy import actor_of, role_required


@role_required(Role.CONTRIBUTOR)
def import_page(request: HttpRequest) -> HttpResponse:
    actor, post, outcome = actor_of(request), request.POST, None
    try:
        if "url" in post:
            return redirect(f"/drafts/{draft_from_issue(actor, post['url']).id}/edit/")
        if request.method == "POST":
            columns = post.get("columns", "").splitlines()
            outcome = import_files(actor, uploaded_files(request), dry_run="dry_run" in post, columns=columns)
    except InvalidInput as error:
        return render(request, "import.html", {"refusal": refusal_for(error)}, status=400)
    return render(request, "import.html", {"outcome": outcome})
