"""The review queue."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from kb.accounts.actors import Role
from kb.cases import drafts
from kb.cases.models import Case
from kb.faults import StaleEdit
from kb.web import editor_form
from kb.web.cases import case_context
from kb.web.privacy import actor_of, role_required


@require_safe
@role_required(Role.CONTRIBUTOR)
def queue(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    visible = list(drafts.visible_drafts(actor))
    cases = Case.objects.select_related("team") if actor.can_publish else Case.objects.none()
    context = {
        "groups": {
            "Waiting for review": [one for one in visible if one.proposed],
            "Drafts": [one for one in visible if not one.proposed],
        },
        "conflicts": [case.team.document for case in cases.filter(conflict=True, withdrawn=False)],
        "withdrawn": [case.team.document for case in cases.filter(withdrawn=True).order_by("-team")[:100]],
    }
    return render(request, "queue.html", context)


@role_required(Role.CONTRIBUTOR)
def draft_page(request: HttpRequest, draft_id: UUID) -> HttpResponse:
    actor, command = actor_of(request), request.POST.get("do")
    if command in ("internal", "public"):
        try:
            case = drafts.accept_draft(
                actor,
                draft_id,
                editor_form.posted_number(request.POST, "version"),
                "public" if command == "public" else None,
                editor_form.posted_number(request.POST, "seen"),
            )
        except StaleEdit:
            messages.error(
                request,
                "The proposal or its case changed meanwhile. Read it again, or open the editor to see both versions.",
            )
            return redirect(request.path)
        messages.success(request, "Accepted.")
        return redirect(f"/cases/{case['slug']}/")
    if command == "send-back":
        drafts.send_back(actor, draft_id, request.POST.get("note", ""))
    elif command == "discard":
        drafts.discard_draft(actor, draft_id)
    else:
        draft = drafts.find_draft(actor, draft_id)
        context = {
            "draft": drafts.describe_draft(draft),
            "seen": draft.base.case.team_id if draft.base else "",
            "is_own": draft.author_id in (actor.user_id, None),
        }
        return render(request, "draft.html", case_context(draft.document) | context)
    return redirect("/drafts/")
