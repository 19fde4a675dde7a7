"""What changed for an audience, and since when. Search indexes and mirrors both follow this."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

from kb.accounts.actors import Audience
from kb.cases.models import PUT, Revision
from kb.faults import CursorVoided, Fault, InvalidInput

FEED_PAGE_SIZE = 200


class Cursor(NamedTuple):
    """The token tells this store's revision from one that had the same number before a restore."""

    number: int
    token: str

    def __str__(self) -> str:
        return f"{self.number}.{self.token}" if self.number else "0"


START = Cursor(0, "")


@dataclass(frozen=True)
class Delta:
    added: list[int]
    superseded: list[int]
    purged: bool


def head(audience: Audience) -> Cursor:
    """The audience's latest change. Every search asks, and Django's cursor would take longer than the query."""
    database, table = connections[DEFAULT_DB_ALIAS], Revision._meta.db_table
    query = f"SELECT number, token FROM {table} WHERE {audience}_effect > '' ORDER BY number DESC LIMIT 1"
    database.ensure_connection()
    with database.wrap_database_errors:
        rows = database.connection.execute(query).fetchall()
    return Cursor(*rows[0]) if rows else START


def is_known(cursor: Cursor) -> bool:
    return cursor == START or Revision.objects.filter(number=cursor.number, token=cursor.token).exists()


def delta(audience: Audience, since: Cursor, until: Cursor) -> Delta:
    """Rests on revisions alone, which never change, so it is exact while others write."""
    span = _changes(audience).filter(number__gt=since.number, number__lte=until.number)
    latest: dict[UUID, int | None] = {}
    for number, case_id, effect in span.values_list("number", "case", f"{audience}_effect"):
        latest[case_id] = number if effect == PUT else None
    # Whoever it was for: an index's files still hold the words of cases that have left it.
    purged = Revision.objects.filter(number__gt=since.number, number__lte=until.number, action="purged").exists()
    earlier = _changes(audience).filter(number__lte=since.number, case__in=span.order_by().values("case"))
    superseded = list(earlier.values_list("number", flat=True)) if since.number else []
    return Delta(sorted(filter(None, latest.values())), superseded, purged)


def changes_after(audience: Audience, since: str) -> dict[str, Any]:
    """A page of the feed. It gives only cases' present state: an older text may since have been made internal."""
    cursor = _parse(since)
    revisions = list(_changes(audience).filter(number__gt=cursor.number).select_related("case")[: FEED_PAGE_SIZE + 1])
    results = []
    for revision in revisions[:FEED_PAGE_SIZE]:
        cursor = Cursor(revision.number, revision.token)
        visible = None if revision.case.withdrawn else getattr(revision.case, f"{audience}_id")
        change = {"cursor": str(cursor), "id": str(revision.case_id)}
        if visible == revision.number:
            results.append(change | {"deleted": False, "case": revision.document})
        elif visible is None and getattr(revision, f"{audience}_effect") != PUT:
            results.append(change | {"deleted": True, "case": None})
    return {"cursor": str(cursor), "more": len(revisions) > FEED_PAGE_SIZE, "results": results}


def _changes(audience: Audience) -> QuerySet[Revision]:
    return Revision.objects.filter(**{f"{audience}_effect__gt": ""}).order_by("number")


def _parse(text: str) -> Cursor:
    if text == "0":
        return START
    if not (match := re.fullmatch(r"([0-9]{1,18})\.([0-9a-f]{16})", text)):
        raise InvalidInput(Fault("since", "must be 0, or a cursor from an export or from this feed"))
    cursor = Cursor(int(match[1]), match[2])
    if not is_known(cursor):
        raise CursorVoided("The store was restored since this cursor was given. Start again from an export.")
    return cursor
