"""Importing cases: all or nothing, and repeatable."""

import pickle
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import PurePath
from typing import Any

from django.db import transaction

from kb.accounts.actors import Actor, Role, require
from kb.cases.cleaning import Submission, slug_from
from kb.cases.drafts import STORE_FIELDS, create_draft, visible_drafts
from kb.cases.format import validate_case
from kb.cases.ledger import BATCH_SIZE, Ledger, writing
from kb.cases.models import Case
from kb.cases.shipped import ID_NAMESPACE
from kb.cases.writes import apply_submission
from kb.exchange.files import Entry, noting_faults, read_entries
from kb.faults import Fault, InvalidInput


def import_files(
    actor: Actor, files: Iterable[tuple[str, bytes]], *, dry_run: bool = False, columns: Sequence[str] = ()
) -> dict[str, Any]:
    """An editor's import is stored; a contributor's becomes proposals."""
    require(actor, Role.CONTRIBUTOR)
    faults: list[Fault] = []
    # All read before the write lock is taken, and packed: as objects they would take several times the memory.
    entries = [
        pickle.dumps(replace(entry, given=dict.fromkeys(entry.given))) for entry in read_entries(files, columns, faults)
    ]
    if not entries and not faults:
        raise InvalidInput(Fault("", "There is no case to import."))
    with transaction.atomic():
        with writing(actor) as ledger:
            outcome = _import_entries(actor, ledger, map(pickle.loads, entries), faults)
        if faults:
            raise InvalidInput(*faults)
        transaction.set_rollback(dry_run)
    return outcome | {"dry_run": dry_run}


def _import_entries(
    actor: Actor, ledger: Ledger, entries: Iterable[Entry], faults: list[Fault]
) -> dict[str, list[str]]:
    """The slugs, by what became of each case."""
    outcome: dict[str, list[str]] = {"created": [], "updated": [], "proposed": [], "unchanged": [], "skipped": []}
    seen: dict[uuid.UUID, tuple[str, int]] = {}
    proposed = set() if actor.can_publish else {_content(draft.document) for draft in visible_drafts(actor)}
    for entry in _preloaded(ledger, entries):
        with noting_faults(faults, entry.origin):
            case = _target(ledger, entry, seen)
            result = _store(ledger, case, entry) if actor.can_publish else _propose(actor, case, entry, proposed)
            outcome[result].append(case.team.document["slug"] if case.team_id else _slugs(entry)[0])
    return outcome


def _preloaded(ledger: Ledger, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Reads and writes the store a batch at a time."""
    for batch in batched(entries, BATCH_SIZE, strict=False):
        ledger.preload(map(_identity, batch), (slug for entry in batch for slug in _slugs(entry)))
        yield from batch
        ledger.flush()


def _identity(entry: Entry) -> uuid.UUID:
    """A case with no id is known again by its slug or, failing that, by its title and symptom together."""
    document = entry.submission.document
    name = document["slug"] or f"{document['title']}\n{document['symptom']}"
    return uuid.UUID(document["id"]) if document["id"] else uuid.uuid5(ID_NAMESPACE, f"imported {name}")


def _slugs(entry: Entry) -> list[str]:
    document = entry.submission.document
    return [document["slug"] or slug_from(document["title"]), PurePath(entry.origin).stem[:120]]


def _target(ledger: Ledger, entry: Entry, seen: dict[uuid.UUID, tuple[str, int]]) -> Case:
    document = entry.submission.document
    case = ledger.case(_identity(entry))
    if not case and not document["id"]:
        case = ledger.case_at(document["slug"]) if document["slug"] else _named_by_file(ledger, entry)
    case = case or Case(id=_identity(entry))
    content = hash(_content(document))
    earlier, its_content = seen.setdefault(case.id, (entry.origin, content))
    if its_content != content:
        raise InvalidInput(Fault("", f"is the same case as {earlier}, but differs; give one its own slug"))
    return case


def _named_by_file(ledger: Ledger, entry: Entry) -> Case | None:
    """A copy of a shipped file states neither id nor slug: its name is its slug."""
    case = ledger.case_at(PurePath(entry.origin).stem[:120])
    return case if case and case.shipped_id else None


def _store(ledger: Ledger, case: Case, entry: Entry) -> str:
    if not case.team_id:
        apply_submission(ledger, case, entry.submission, "imported")
        return "created"
    document, current = entry.submission.document, case.team.document
    if _is_superseded(case, entry):
        return "unchanged" if _content(document) == _content(current) else "skipped"
    if entry.is_partial:
        document = validate_case(
            current | {name: document[name] for name in entry.given} | {"updated": document["updated"]}
        )
        document["environments"] += current["environments"][len(document["environments"]) :]
    if document["updated"] == current["updated"]:
        document = document | {"updated": None}
    changed = apply_submission(ledger, case, Submission(document, entry.submission.visibility), "imported")
    return "updated" if changed else "unchanged"


def _is_superseded(case: Case, entry: Entry) -> bool:
    """Whether the case has changed here since this text was exported, or since the same text was last imported."""
    document = entry.submission.document
    if document["id"] and document["updated"] and document["updated"] < case.team.document["updated"]:
        return True
    if case.team.action == "imported" or case.team_id == case.shipped_id or document["revision"] == case.team_id:
        return False
    last_import = case.revisions.filter(action="imported").order_by("-number")[:1]
    earlier = [*last_import, *case.revisions.filter(number=document["revision"] or 0)]
    return any(
        all(old.document[name] == document[name] for name in entry.given.keys() - STORE_FIELDS) for old in earlier
    )


def _propose(actor: Actor, case: Case, entry: Entry, proposed: set[str]) -> str:
    content = _content(entry.submission.document)
    if content in proposed or (case.team_id and content == _content(case.team.document)):
        return "unchanged"
    proposed.add(content)
    create_draft(actor, entry.submission.document, case.team_id, propose=True, case_id=case.id)
    return "proposed"


def _content(document: dict[str, Any]) -> str:
    return repr(document | dict.fromkeys((*STORE_FIELDS, "slug")))
