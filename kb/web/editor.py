"""The editor. No failure here may lose typed text, so each one draws the form again from what was posted."""

import logging
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import orjson
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.db import DatabaseError, transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt

from kb.accounts.actors import Actor, Role, require
from kb.cases import drafts
from kb.cases.cleaning import Submission, clean_case
from kb.cases.differences import case_differences
from kb.cases.format import Document, validate_case
from kb.cases.reads import find_case
from kb.cases.trial import try_case
from kb.cases.writes import save_case
from kb.catalog.errors import all_errors
from kb.catalog.gpus import all_gpus
from kb.exchange.refusals import UNEXPECTED, Refusal, refusal_for
from kb.faults import Fault, InvalidInput, StaleEdit
from kb.search.related import related_cases
from kb.web import editor_form
from kb.web.cases import case_context
from kb.web.privacy import actor_of

_LOGGED_OUT = (
    "Your login has ended, and nothing was saved. Your text is below: log in from another tab, then save again."
)
_FORM_EXPIRED = "This form had expired. Your text is below: save it again. If this repeats, check GPUKB_URL."


@dataclass
class Page:
    values: editor_form.Values
    # The case's revision and the draft's version that the author started from.
    base: int | None = None
    version: int | None = None
    visibility: str = "internal"
    extra: dict[str, Any] = field(default_factory=dict)


@login_not_required
@csrf_exempt  # Checked below, where a failure can keep the text.
def edit(request: HttpRequest, slug: str | None = None, draft_id: UUID | None = None) -> HttpResponse:
    if request.method != "POST":
        actor = actor_of(request)
        if not actor.is_member:
            return redirect_to_login(request.path)
        require(actor, Role.CONTRIBUTOR)
        return _draw(request, _opened(actor, slug, draft_id))

    post = request.POST
    page = Page(
        editor_form.values_of_post(post),
        editor_form.posted_number(post, "base"),
        editor_form.posted_number(post, "version"),
        post.get("visibility", ""),
    )
    try:
        return _posted(request, page, slug, draft_id)
    except Exception as error:
        if not (refusal := refusal_for(error)):
            logging.getLogger(__name__).exception("The editor failed")
        return _draw(request, page, refusal or UNEXPECTED)


def _posted(request: HttpRequest, page: Page, slug: str | None, draft_id: UUID | None) -> HttpResponse:
    try:
        actor = actor_of(request)
    except DatabaseError:
        # Who this is cannot be looked up, so the form is drawn with the buttons that it had.
        request.user = AnonymousUser()
        page.extra["actor"] = Actor("Account", Role.EDITOR if page.visibility else Role.CONTRIBUTOR)
        raise
    if not actor.is_member:
        return _draw(request, page, Refusal(403, _LOGGED_OUT))
    if CsrfViewMiddleware(HttpResponse).process_view(request, HttpResponse, (), {}):
        return _draw(request, page, Refusal(403, _FORM_EXPIRED))
    require(actor, Role.CONTRIBUTOR)
    try:
        return _submitted(request, actor, page, slug, draft_id)
    except StaleEdit:
        _show_their_version(actor, page, slug, draft_id)
        raise


def _opened(actor: Actor, slug: str | None, draft_id: UUID | None) -> Page:
    if draft_id:
        draft = drafts.find_draft(actor, draft_id)
        extra = {"draft": draft, "similar": [] if draft.base else related_cases("team", draft.document, 3)}
        return Page(editor_form.values_of_case(draft.document), draft.base_id, draft.version, extra=extra)
    if slug:
        stored, case = find_case(slug, "team")
        visibility = "internal" if stored.shipped_id else case["visibility"]
        return Page(editor_form.values_of_case(case), case["revision"], visibility=visibility)
    return Page(editor_form.values_of_case({}))


def _submitted(request: HttpRequest, actor: Actor, page: Page, slug: str | None, draft_id: UUID | None) -> HttpResponse:
    if "start" in request.POST:
        return _draw(request, _written_up(request.POST["start"]))
    if draft_id:
        page.extra["draft"] = drafts.find_draft(actor, draft_id)
    command = request.POST.get("do")
    if command == "add":
        return _draw(request, page)
    given = editor_form.case_of_values(page.values)
    trial = try_case(given, request.POST.get("trial_log", ""))
    if command not in ("draft", "propose", "publish"):
        page.extra |= {
            "trial": trial,
            "preview": case_context(trial["case"]),
            "similar": [] if page.base else related_cases("team", trial["case"], 3),
        }
        return _draw(request, page)

    address = _saved(actor, trial["case"], page, command, slug, draft_id)
    redacted = " Secrets and personal details became placeholders, as shown below."
    messages.success(request, f"Saved.{redacted if trial['redacted'] else ''}")
    return redirect(address)


@transaction.atomic
def _saved(actor: Actor, case: Document, page: Page, command: str, slug: str | None, draft_id: UUID | None) -> str:
    """The address of what was saved."""
    public = "public" if page.visibility == "public" else None
    if draft_id:
        draft = drafts.update_draft(
            actor, draft_id, case, page.version or 0, propose=command != "draft", base=page.base
        )
        if command != "publish":
            return f"/drafts/{draft.id}/"
        case = drafts.accept_draft(actor, draft.id, visibility=public, seen=page.base)
    elif command == "publish":
        stored = find_case(slug, "team")[0] if slug else None
        # The form offers "The team" first for a shipped case, which is no request to hide it.
        visibility = public or (None if stored and stored.shipped_id else "internal")
        case = save_case(actor, Submission(case, visibility), stored.id if stored else None, page.base)
    else:
        return f"/drafts/{drafts.create_draft(actor, case, page.base, propose=command == 'propose').id}/"
    return f"/cases/{case['slug']}/"


def _written_up(start: str) -> Page:
    try:
        given = orjson.loads(start)
        case = clean_case(given["case"] | {"title": "-", "symptom": "-"}) | {"title": "", "symptom": ""}
        similar = [find_case(slug, "team")[1] for slug in given["similar"][:3]]
    except ValueError, TypeError, LookupError:
        raise InvalidInput(Fault("start", "is not from a diagnosis")) from None
    return Page(editor_form.values_of_case(case), extra={"similar": similar})


def _show_their_version(actor: Actor, page: Page, slug: str | None, draft_id: UUID | None) -> None:
    """Moves the form onto the newer version, so that saving again is a decision made with both in view."""
    if draft_id:
        draft = drafts.find_draft(actor, draft_id)
        theirs = draft.document
        if draft.version == page.version and draft.base:
            theirs, page.base = draft.base.case.team.document, draft.base.case.team_id
        page.version = draft.version
    else:
        theirs = find_case(slug or "", "team")[1]
        page.base = theirs["revision"]
    # They may have made it internal, or added internal text: publishing must be chosen again.
    if theirs["visibility"] != "public":
        page.visibility = "internal"
    page.extra["conflict"] = case_differences(theirs, validate_case(editor_form.case_of_values(page.values)))


def _draw(request: HttpRequest, page: Page, refusal: Refusal | None = None) -> HttpResponse:
    context = page.extra | {
        "page": page,
        "values": page.values,
        "refusal": refusal,
        "trial_log": request.POST.get("trial_log", ""),
        "choices": [(name, page.values.get(name), choices) for name, choices in editor_form.CHOICES.items()],
        "rows": {name: editor_form.row_cells(name, [*page.values[name], {}]) for name in editor_form.ROWS},
        "all_errors": [error for error in all_errors().values() if not error.get("retired")],
        "all_gpus": all_gpus(),
    }
    return render(request, "editor.html", context, status=refusal.status if refusal else 200)
