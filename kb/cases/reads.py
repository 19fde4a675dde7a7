"""Reading cases as an audience may see them."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

import orjson
from django.db import connection

from kb.accounts.actors import Audience
from kb.cases.models import PUT, REMOVE, Case, Revision
from kb.faults import NotFound

Document = dict[str, Any]


def find_case(slug: str, audience: Audience) -> tuple[Case, Document]:
    """The case at a present or former slug. The team still sees a withdrawn one, so that it can be reinstated."""
    cases = Case.objects.select_related(audience)
    if audience == "public":
        cases = cases.filter(slugs__slug=slug, slugs__was_public=True, withdrawn=False, public__isnull=False)
    else:
        cases = cases.filter(slugs__slug=slug)
    if not slug.isascii() or not (case := cases.first()):
        raise NotFound("No such case.")
    return case, getattr(case, audience).document


def standing_case(slug: str, audience: Audience) -> Document:
    case, document = find_case(slug, audience)
    if case.withdrawn:
        raise NotFound("This case was withdrawn.")
    return document


def history_of(case: Case, audience: Audience) -> list[Document]:
    """Newest first. Outsiders get only what was public, since it last became so, and no names."""
    revisions = case.revisions.order_by("-number")
    if audience == "public":
        hidden = revisions.filter(public_effect=REMOVE).values_list("number", flat=True).first()
        revisions = revisions.filter(public_effect=PUT, number__gt=hidden or 0)
    return [
        {
            "revision": revision.number,
            "created": revision.created.isoformat(),
            "action": revision.action if audience == "team" else "published",
            "author": revision.author if audience == "team" else None,
            "case": revision.document,
        }
        for revision in revisions
    ]


def documents_of(numbers: Iterable[int]) -> Iterator[Document]:
    return map(orjson.loads, snapshots_of(numbers))


def snapshots_of(numbers: Iterable[int]) -> Iterator[str]:
    """The JSON of revisions, in the order asked for. Plain SQL: the ORM would double the time of a search."""
    for batch in batched(numbers, 500, strict=False):
        with connection.cursor() as cursor:
            marks = ",".join(["%s"] * len(batch))
            cursor.execute(f"SELECT number, json FROM {Revision._meta.db_table} WHERE number IN ({marks})", batch)
            found = dict(cursor.fetchall())
        # A restore can take revisions away between a search and this read.
        yield from (found[number] for number in batch if number in found)
