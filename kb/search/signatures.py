"""Cases' signatures, filed under their cues, so that a short log meets only the few that it might hold."""

from collections.abc import Iterable
from typing import Any

import orjson
from pyroaring import BitMap

from kb.logs.anchors import signature_cues
from kb.search.shelf import Shelf

SIGNATURES = "signatures"


def file_signatures(case: dict[str, Any], table: dict[int, bytearray]) -> None:
    """As packed JSON, which loads quicker than as many objects would."""
    for signature in case["signatures"]:
        for cue in signature_cues(signature):
            table[cue] += orjson.dumps([signature, case["revision"]]) + b","


def cases_by_signature(shelf: Shelf, live: BitMap, cues: Iterable[int] | None = None) -> dict[str, BitMap]:
    """Every signature, or those under these cues."""
    table = shelf[SIGNATURES]
    entries = b"".join(
        table.values() if cues is None else map(table.__getitem__, set(filter(table.__contains__, cues)))
    )
    found: dict[str, BitMap] = {}
    for signature, number in orjson.loads(b"[%s]" % entries[:-1]):
        if number in live:
            found.setdefault(signature, BitMap()).add(number)
    return found
