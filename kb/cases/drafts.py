"""Drafts and proposals. Neither changes a case until an editor accepts it."""

from typing import Any
from uuid import UUID, uuid4

import orjson
from django.db.models import Q, QuerySet
from django.utils import timezone

from kb.accounts.actors import Actor, Role, require
from kb.cases.cleaning import Submission, clean_case
from kb.cases.differences import case_differences
from kb.cases.format import Document, validate_case
from kb.cases.ledger import writing
from kb.cases.models import Case, Draft, Revision
from kb.cases.writes import apply_submission
from kb.faults import Forbidden, NotFound, StaleEdit
from kb.logs.redaction import Redactor

STORE_FIELDS = ("id", "revision", "updated", "visibility")


def visible_drafts(actor: Actor) -> QuerySet[Draft]:
    """One's own; and for an editor, proposals and the drafts of the command line."""
    require(actor, Role.CONTRIBUTOR)
    visible = Q(author=actor.user_id) | (Q(proposed=True) | Q(author=None) if actor.can_publish else Q())
    return (
        Draft.objects.filter(visible)
        .select_related("author", "base__case__team", "base__case__public")
        .order_by("-updated")
    )


def find_draft(actor: Actor, draft_id: UUID) -> Draft:
    if not (draft := visible_drafts(actor).filter(id=draft_id).first()):
        raise NotFound("No such draft.")
    return draft


def describe_draft(draft: Draft) -> dict[str, Any]:
    return {
        "id": str(draft.id),
        "version": draft.version,
        "proposed": draft.proposed,
        "author": draft.author.username if draft.author else None,
        "base": draft.base_id,
        "updated": draft.updated.isoformat(),
        "review_note": draft.review_note,
        "thread": draft.thread,
        "case": draft.document,
        "internal_changes": _internal_changes(draft.base.case) if draft.base else [],
        "differences": case_differences(draft.base.document if draft.base else {}, draft.document),
    }


def _internal_changes(case: Case) -> list[dict[str, Any]]:
    """What accepting a draft as public would release besides the draft's own changes."""
    return case_differences(case.public.document if case.public else {}, case.team.document)


def create_draft(
    actor: Actor,
    given: Any,
    base: int | None = None,
    *,
    propose: bool = False,
    thread: str = "",
    case_id: UUID | None = None,
) -> Draft:
    """`case_id` is the id that a new case will take, by which a repeated import knows it again."""
    require(actor, Role.CONTRIBUTOR)
    if base is not None and not Revision.objects.filter(number=base).exists():
        raise NotFound("No such revision.")
    thread = Redactor([thread]).redact(thread)
    return Draft.objects.create(
        json=_json(given),
        base_id=base,
        new_case_id=case_id or uuid4(),
        author_id=actor.user_id,
        proposed=propose,
        thread=thread,
    )


def update_draft(
    actor: Actor, draft_id: UUID, given: Any, version: int, *, propose: bool, base: int | None = None
) -> Draft:
    """`base` moves the draft onto a newer revision, once its author has seen the differences."""
    draft = find_draft(actor, draft_id)
    rebased = draft.base and base and draft.base.case.revisions.filter(number=base).exists()
    changed = Draft.objects.filter(id=draft.id, version=version).update(
        json=_json(given),
        base=base if rebased else draft.base_id,
        version=version + 1,
        proposed=propose,
        # Whoever takes up a draft of the command line owns it from then on.
        author=draft.author_id or actor.user_id,
        updated=timezone.now(),
    )
    if not changed:
        raise StaleEdit
    return Draft.objects.select_related("author").get(id=draft.id)


def discard_draft(actor: Actor, draft_id: UUID) -> None:
    draft = find_draft(actor, draft_id)
    if draft.author_id not in (actor.user_id, None):
        raise Forbidden("Only its author can discard a draft. Send it back instead.")
    draft.delete()


def send_back(actor: Actor, draft_id: UUID, note: str) -> None:
    require(actor, Role.EDITOR)
    note = Redactor([note]).redact(note.replace("\0", "")[:2000])
    Draft.objects.filter(id=find_draft(actor, draft_id).id).update(proposed=False, review_note=note)


def accept_draft(
    actor: Actor, draft_id: UUID, version: int | None = None, visibility: str | None = None, seen: int | None = None
) -> Document:
    """`version` of the draft, and revision `seen` of its case, are those that the editor read."""
    require(actor, Role.EDITOR)
    with writing(actor) as ledger:
        draft = find_draft(actor, draft_id)
        moved_on = draft.base and seen not in (None, draft.base.case.team_id)
        if version not in (None, draft.version) or (visibility == "public" and moved_on):
            raise StaleEdit
        case = (
            draft.base.case if draft.base else Case(id=uuid4() if ledger.case(draft.new_case_id) else draft.new_case_id)
        )
        document = _merged(draft.base.document, draft.document, case.team.document) if draft.base else draft.document
        if draft.author and draft.author_id != actor.user_id:
            ledger.actor = Actor(f"{draft.author.username}, via {actor.name}", actor.role)
        apply_submission(ledger, case, Submission(validate_case(document), visibility), "accepted")
        draft.delete()
        return case.team.document


def add_environment(actor: Actor, case: Case, environment: Any) -> Draft | None:
    """An editor's addition counts at once, and a contributor's becomes a proposal."""
    require(actor, Role.CONTRIBUTOR)
    with writing(actor) as ledger:
        locked = ledger.case(case.id) or case
        current = locked.team.document
        given = current | {"environments": [*current["environments"], environment], "visibility": None}
        if not actor.can_publish:
            return create_draft(actor, given, current["revision"], propose=True)
        apply_submission(ledger, locked, Submission.of(given | {"updated": None}), "seen here too")
        return None


def _json(given: Any) -> str:
    return orjson.dumps(clean_case(given) | dict.fromkeys(STORE_FIELDS) | {"visibility": "internal"}).decode()


def _merged(base: Document, ours: Document, theirs: Document) -> Document:
    """Field by field, so that two proposals for one case can both be accepted unless they really clash."""
    merged = dict(ours)
    for name in ours.keys() - STORE_FIELDS:
        before, mine, other = base[name], ours[name], theirs[name]
        if mine == before:
            merged[name] = other
        elif other not in (before, mine):
            if not (isinstance(before, list) and mine[: len(before)] == before):
                raise StaleEdit
            merged[name] = other + [item for item in mine[len(before) :] if item not in other]
    return merged
