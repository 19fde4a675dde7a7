"""The rules for changing a case: who may, and what outsiders then see."""

from collections.abc import Callable
from uuid import UUID

from kb.accounts.actors import Actor, Role, require
from kb.cases.cleaning import Submission, same_content, slug_from
from kb.cases.format import Document
from kb.cases.ledger import Ledger, writing
from kb.cases.models import PUT, REMOVE, Case
from kb.faults import Fault, InvalidInput, NotFound, StaleEdit


def save_case(actor: Actor, submission: Submission, case_id: UUID | None = None, base: int | None = None) -> Document:
    """Creates a case, or changes the one whose revision `base` the author started from."""
    require(actor, Role.EDITOR)
    with writing(actor) as ledger:
        case = _existing(ledger, case_id) if case_id else Case()
        if case_id and base != case.team_id:
            raise StaleEdit
        edited = Submission(submission.document | {"updated": None}, submission.visibility)
        apply_submission(ledger, case, edited, "edited" if case_id else "created")
        return case.team.document


def apply_submission(ledger: Ledger, case: Case, submission: Submission, action: str) -> bool:
    """Makes the submission the team's version. False where that changes nothing."""
    current = case.team.document if case.team_id else None
    document = submission.document | {"id": str(case.id), "slug": _slug_for(ledger, case, submission.document)}
    unchanged = current is not None and same_content(document, current)
    is_public = current is not None and current["visibility"] == "public"

    if submission.visibility == "public":
        public = "" if unchanged and is_public else PUT
    else:
        # An internal edit of a shipped case leaves the shipped text public; only its own text is held back.
        hides = submission.visibility == "internal" and is_public and (unchanged or not case.shipped_id)
        public = REMOVE if hides else ""
    if unchanged and not public:
        return False
    document["visibility"] = "public" if public == PUT else "internal"
    ledger.append(case, document, action, team=PUT, public=public)
    return True


def change_state(actor: Actor, case_id: UUID, change: str, base: int | None = None) -> Document:
    require(actor, Role.EDITOR)
    if change not in STATE_CHANGES:
        raise NotFound(f"No such change; use {', '.join(STATE_CHANGES)}.")
    with writing(actor) as ledger:
        case = _existing(ledger, case_id)
        if base not in (None, case.team_id):
            raise StaleEdit
        STATE_CHANGES[change](ledger, case)
        return case.team.document


def restore_revision(actor: Actor, case_id: UUID, number: int) -> Document:
    """An old version becomes the team's again. It is public only if outsiders could see it before."""
    require(actor, Role.EDITOR)
    with writing(actor) as ledger:
        case = _existing(ledger, case_id)
        if not (old := case.revisions.filter(number=number).first()):
            raise NotFound("This case has no such revision.")
        public = case.public_id and old.document["visibility"] == "public"
        if number == case.shipped_id:
            _keep_ours(ledger, case)
        submission = Submission(old.document | {"updated": None}, "public" if public else None)
        apply_submission(ledger, case, submission, "restored")
        return case.team.document


def withdraw(ledger: Ledger, case: Case) -> None:
    if not case.withdrawn:
        case.withdrawn = True
        ledger.append(case, case.team.document, "withdrawn", team=REMOVE, public=REMOVE if case.public_id else "")


def reinstate(ledger: Ledger, case: Case) -> None:
    if case.withdrawn:
        case.withdrawn = case.retired = False
        reissue(ledger, case, "reinstated")


def reissue(ledger: Ledger, case: Case, action: str) -> None:
    """Gives each audience its own version again, under a new number that indexes and mirrors will notice."""
    shared = case.public_id == case.team_id
    if case.public and not shared:
        ledger.append(case, case.public.document, action, public=PUT)
    ledger.append(case, case.team.document, action, team=PUT, public=PUT if shared else "")


def _publish(ledger: Ledger, case: Case) -> None:
    apply_submission(ledger, case, Submission(case.team.document | {"updated": None}, "public"), "made public")


def _make_internal(ledger: Ledger, case: Case) -> None:
    if case.public_id:
        document = case.team.document | {"visibility": "internal", "updated": None}
        ledger.append(case, document, "made internal", team=PUT, public=REMOVE)


def _keep_ours(ledger: Ledger, case: Case) -> None:
    if case.conflict:
        case.conflict = False
        ledger.append(case, case.team.document, "upgrade reviewed")


STATE_CHANGES: dict[str, Callable[[Ledger, Case], None]] = {
    "publish": _publish,
    "make-internal": _make_internal,
    "withdraw": withdraw,
    "reinstate": reinstate,
    "keep-ours": _keep_ours,
}


def _existing(ledger: Ledger, case_id: UUID) -> Case:
    if not (case := ledger.case(case_id)):
        raise NotFound("No such case.")
    return case


def _slug_for(ledger: Ledger, case: Case, document: Document) -> str:
    if stated := document["slug"]:
        if ledger.case_at(stated) not in (None, case):
            raise InvalidInput(Fault("slug", f"{stated!r} belongs to another case"))
        return str(stated)
    return str(case.team.document["slug"]) if case.team_id else ledger.free_slug(slug_from(document["title"]), case)
