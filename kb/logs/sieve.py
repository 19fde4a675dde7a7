"""Finds the stretches of a plain file that lie far from any anchor, mostly without decoding or cleaning them."""

import os
from collections import Counter

import numpy as np

from kb.logs.abridging import Gap
from kb.logs.anchors import squeeze
from kb.logs.cleaning import clean
from kb.logs.hashing import Numbers, row_bounds, survey
from kb.logs.kinds import Kinds
from kb.logs.rows import REACH
from kb.logs.scanner import Scanner
from kb.logs.shapes import SHAPE
from kb.logs.telling import Telling

_PIECE = 2**19  # bytes; with more, the survey's arrays outgrow the processor's cache
_SHORTEST_GAP = 2**12  # bytes; a shorter one is quicker to read than to skip
_CROWDED_LINES = 100  # with an anchor this often, there is too little to skip


class Sieve:
    def __init__(self, descriptor: int, scanner: Scanner) -> None:
        self._descriptor, self._scanner = descriptor, scanner
        self._kinds, self._bytes_seen = _UncleanKinds(scanner), 0

    def gaps(self, start: int, end: int) -> list[Gap]:
        """What lies beyond these offsets is unknown, so the lines at both count as holding an anchor."""
        line_starts, anchored, lines = [], [np.zeros(1, np.intp)], 0
        while b"\n" in (data := os.pread(self._descriptor, min(_PIECE, end - start), start)):
            bounds, found = self._anchored(data)
            line_starts.append(bounds[:-1] + start)
            anchored.append(found + lines)
            start, lines = start + int(bounds[-1]), lines + len(bounds) - 1
            if sum(map(len, anchored)) > 1 + lines // _CROWDED_LINES:
                break
        edges, offsets = np.concatenate([*anchored, [lines]]), np.concatenate([*line_starts, [start]])
        spans = np.stack([edges[:-1] + 1 + REACH, edges[1:] - REACH])
        firsts, ends = spans[:, spans[0] < spans[1]]
        gaps = zip(offsets[firsts].tolist(), offsets[ends].tolist(), (ends - firsts).tolist(), strict=True)
        return [gap for gap in gaps if gap[1] - gap[0] >= _SHORTEST_GAP]

    def _anchored(self, data: bytes) -> tuple[Numbers, Numbers]:
        """The bounds of the whole lines, and the positions of those that hold an anchor."""
        self._bytes_seen += len(data)
        if self._kinds.is_full:
            self._kinds = _UncleanKinds(self._scanner, self._kinds.effort)
        if self._kinds.pays_off(data, self._bytes_seen):
            surveyed = survey(data)
            return surveyed.bounds, self._kinds.anchored(surveyed)[0]
        bounds = row_bounds(np.frombuffer(data, np.uint8))
        return bounds, np.array(self._scanner.rows_to_read(_cleaned(data[: bounds[-1]]), bulk=True), np.intp)


class _UncleanKinds(Kinds):
    """Of lines as they lie in the file. Only the one that stands for each is cleaned."""

    def _telling(self, row: bytes) -> Telling | None:
        cleaned = _cleaned(row)
        if (needed := super()._telling(cleaned)) is None or not any(needed) or cleaned == row:
            return needed
        in_place = super()._telling(row) or Telling()
        # A colour code or an escape may stand within an anchor, and then any digit may be the one that tells.
        return Telling([(0, len(row))]) if _parts(needed, cleaned) - _parts(in_place, row) else in_place

    def _holding_anchors(self, rows: bytes) -> list[int]:
        return super()._holding_anchors(_cleaned(rows))


def _cleaned(lines: bytes) -> bytes:
    return clean(lines.decode(errors="replace").encode())


def _parts(telling: Telling, row: bytes) -> Counter[bytes]:
    shapes = (squeeze(row[start:end]).translate(SHAPE) for start, end in (*telling.spans, *telling.statuses))
    return Counter([*shapes, *(bytes(spelling.values()) for spelling in telling.spellings)])
