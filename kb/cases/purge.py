"""Removing a leaked secret from every revision and draft."""

import re
from typing import Any

import orjson
from django.db import connection
from django.utils.text import slugify

from kb.accounts.actors import Actor, Role, require
from kb.cases.cleaning import CONSTRAINED, rewrite_texts
from kb.cases.ledger import writing
from kb.cases.models import Draft, Revision, Slug
from kb.cases.writes import reissue
from kb.faults import Fault, InvalidInput

SHORTEST_SECRET = 6
# Rewriting these would break the case rather than hide anything.
_STRUCTURAL = CONSTRAINED - {"slug"}


def purge_secret(actor: Actor, secret: str) -> dict[str, int]:
    require(actor, Role.ADMINISTRATOR)
    if len(secret.strip()) < SHORTEST_SECRET or "\0" in secret:
        raise InvalidInput(Fault("secret", f"must be text of at least {SHORTEST_SECRET} characters"))
    # A title's words live on in its slug, and a log's in a pattern, in other spellings.
    spellings = {
        secret.strip(),
        re.escape(secret.strip()),
        secret.strip().replace(".", r"\."),
        slugify(secret.replace("_", " ").replace("/", " ")),
    }
    pattern = re.compile("|".join(re.escape(text) for text in spellings if len(text) >= SHORTEST_SECRET), re.IGNORECASE)

    def scrub(texts: dict[str, Any]) -> dict[str, Any]:
        return rewrite_texts(texts, lambda text, _: pattern.sub("purged", text), _STRUCTURAL)

    with writing(actor) as ledger:
        Slug.objects.filter(slug__in=list(filter(pattern.search, Slug.objects.values_list("slug", flat=True)))).delete()
        revisions = [old for old in Revision.objects.iterator() if scrub(old.document) != old.document]
        for revision in revisions:
            document = scrub(revision.document)
            document["slug"] = ledger.free_slug(document["slug"], revision.case)
            Revision.objects.filter(number=revision.number).update(json=orjson.dumps(document).decode())
        ledger.flush()
        cases = {revision.case_id for revision in revisions}
        for case in filter(None, map(ledger.case, sorted(cases))):
            reissue(ledger, case, "purged")
        drafts = 0
        for draft in Draft.objects.all():
            before = {"json": draft.document, "thread": draft.thread, "review_note": draft.review_note}
            if (after := scrub(before)) != before:
                drafts += Draft.objects.filter(id=draft.id).update(
                    **after | {"json": orjson.dumps(after["json"]).decode()}
                )
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The write-ahead log still holds the old pages.
    return {"cases": len(cases), "revisions": len(revisions), "drafts": drafts}
