"""Bringing the shipped library into a store without touching what the team did."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from kb.accounts.actors import LIBRARY
from kb.cases.casefile import parse_case_file
from kb.cases.cleaning import clean_case, same_content
from kb.cases.format import Document
from kb.cases.ledger import Ledger, writing
from kb.cases.models import PUT, Case, Revision
from kb.cases.writes import reinstate, withdraw
from kb.faults import Fault, InvalidInput

ID_NAMESPACE = uuid.UUID("5b0f6c1e-8f0b-4c53-9d53-6770756b6221")


def read_shipped(path: Path) -> Document:
    """A shipped case's id follows from its file name, so every store agrees on it. A renamed file states its id."""
    given = {"slug": path.stem, "id": str(uuid.uuid5(ID_NAMESPACE, path.stem)), "visibility": "public"}
    try:
        return clean_case(given | parse_case_file(path.read_text()))
    except InvalidInput as error:
        raise InvalidInput(*(Fault(fault.field, fault.cause, str(path)) for fault in error.faults)) from None


def load_shipped(paths: Iterable[Path]) -> None:
    documents = {uuid.UUID(document["id"]): document for document in map(read_shipped, paths)}
    with writing(LIBRARY) as ledger:
        dropped = set(Case.objects.filter(shipped__isnull=False).values_list("id", flat=True)) - documents.keys()
        ledger.preload([*documents, *dropped], (document["slug"] for document in documents.values()))
        for case_id, document in documents.items():
            _upgrade(ledger, ledger.case(case_id) or Case(id=case_id), document)
        for case in filter(None, map(ledger.case, sorted(dropped))):
            if not case.withdrawn and _as_shipped(case, case.team):
                case.retired = True
                withdraw(ledger, case)


def _upgrade(ledger: Ledger, case: Case, shipped: Document) -> None:
    document = shipped | {"slug": ledger.free_slug(shipped["slug"], case)}
    if not case.team_id:
        ledger.append(case, document, "shipped", team=PUT, public=PUT, shipped=True)
        return
    if case.retired:
        reinstate(ledger, case)
    if case.shipped and same_content(document, case.shipped.document):
        return
    team_follows = _as_shipped(case, case.team) or same_content(document, case.team.document)
    public_follows = case.public is not None and _as_shipped(case, case.public)
    case.conflict = not team_follows
    if team_follows and not public_follows:
        document["visibility"] = case.team.document["visibility"]
    team, public = (PUT if follows else "" for follows in (team_follows, public_follows))
    ledger.append(case, document, "upgraded", team=team, public=public, shipped=True)


def _as_shipped(case: Case, revision: Revision) -> bool:
    return case.shipped is not None and same_content(revision.document, case.shipped.document)
