"""Looks for anchors with Hyperscan, which is slower to prepare than an automaton but faster to run."""

from collections.abc import Collection

import hyperscan
from ahocorasick_rs import BytesAhoCorasick, Implementation


class BulkFinder:
    """For one thread. Hyperscan takes Python's lock for each match, and would wait for any other thread each time."""

    def __init__(self, anchors: Collection[bytes]) -> None:
        self._database = hyperscan.Database()
        self._database.compile(_innermost(sorted(anchors)), flags=hyperscan.HS_FLAG_CASELESS, literal=True)

    def ends_in(self, text: bytes) -> list[int]:
        ends: list[int] = []
        self._database.scan(text, match_event_handler=lambda anchor, start, end, flags, context: ends.append(end))
        return ends


def _innermost(anchors: list[bytes]) -> list[bytes]:
    """An anchor that holds another finds no more rows, and slows the search."""
    automaton = BytesAhoCorasick(anchors, implementation=Implementation.NoncontiguousNFA)
    return [anchor for anchor in anchors if len(automaton.find_matches_as_indexes(anchor, overlapping=True)) == 1]
