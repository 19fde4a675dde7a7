"""Which digits of a row can change its meaning: those that say which error, device or rank it is, or make an anchor.

Times, addresses and counters cannot.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, filterfalse
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from kb.logs.anchors import squeeze
from kb.logs.prefixes import host_of
from kb.logs.rows import LONGEST_ROW, regex
from kb.logs.shapes import SHAPE

# How Windows' and DirectX's statuses open, by their length. Other numbers of that length are mere ids.
STATUS_OPENINGS = {8: (b"c000", b"c01e", b"887a"), 10: (b"1073", b"3221", b"2005", b"2289")}
_DECIMAL_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
_STATUS_ANCHOR = re.compile(rb"(?:0x)?(?:f{8})?(?:%s)[0-9a-f]{1,2}" % b"|".join(chain(*STATUS_OPENINGS.values())))
_STATUS_SHAPE = re.compile(rb"(?<!0)(?:0{8})?(0{8})(?!0)|(?<!0)(0{10})(?!0)")
_TELLING_DIGITS = (
    r"(?:xid|err(?:or)?|failure|failed|returned|code|status|result|signal|exception|rank|gpu|cuda|device|tp|seqnum|work"
    r"|version|nvidia-smi|sm_|gfx|[rg]tx|size|nranks)(?:_t)?\W{0,4}(?P<number>0x[0-9a-f]{1,8}\b|[0-9][\d.]*)"
    r"|\): \d+|\(-?\d{1,4}[) ]|(?<![\w.:-])-\d+\b(?!\.)|^ *\d+: |,\d+\]<|(?-i:\b[A-Z]{1,2}\d{2,3}\b)"
    r"|\b[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\b|(?:  :|\|) +\d+(?: \||$)"
)
_KEPT = re.compile(rb"[0-9A-Za-z\n]")
_DISTINCT_LETTERS = 4

Span = tuple[int, int]


class Telling(NamedTuple):
    """The digits that tell rows of one shape apart."""

    spans: Sequence[Span] = ()
    statuses: Sequence[Span] = ()  # these tell only where they open as a status does
    spellings: Sequence[dict[int, int]] = ()  # these tell only whether the row has these bytes at these offsets


class Teller:
    """An anchor with few letters beyond `f`, such as `cuda5` or `0xffffffff`, fits very many shapes.

    Such a built-in one is taken to vary only in decimal digits. A signature may be any code, so it is compared exactly.
    """

    def __init__(self, built_in: Collection[bytes], of_signatures: Collection[bytes]) -> None:
        self._wordy = set(filter(bytes.isalpha, chain(built_in, of_signatures)))
        by_shape: dict[bytes, set[bytes]] = {SHAPE: set(), _DECIMAL_SHAPE: set()}
        self._exact: dict[bytes, list[bytes]] = defaultdict(list)
        for anchor in filterfalse(_STATUS_ANCHOR.fullmatch, built_in):
            shape = SHAPE if _is_distinct(anchor) else _DECIMAL_SHAPE
            by_shape[shape].add(_folded(anchor, shape))
        for anchor in of_signatures:
            by_shape[SHAPE].add(folded := _folded(anchor, SHAPE))
            if not _is_distinct(anchor):
                self._exact[folded].append(anchor)
        self._finders = [
            (shape, BytesAhoCorasick(list(folded), implementation=Implementation.NoncontiguousNFA))
            for shape, folded in by_shape.items()
        ]

    def of(self, row: bytes) -> Telling | None:
        """None where rows of this shape hold no anchor."""
        squeezed, places, exact = squeeze(row), set(), []
        for shape, finder in self._finders:
            folded = _folded(squeezed, shape)
            for _, start, end in finder.find_matches_as_indexes(folded, overlapping=True):
                if shape is SHAPE and (anchors := self._exact.get(folded[start:end])):
                    exact += [(start, end, anchor) for anchor in anchors]
                else:
                    places.add((start, end))
        statuses = [match.span(match.lastindex or 0) for match in _STATUS_SHAPE.finditer(row.translate(SHAPE))]
        if not (places or exact or statuses):
            return None
        if not (exact or statuses) and self._wordy.issuperset(squeezed[start:end] for start, end in places):
            return Telling()
        offsets = [match.start() for match in _KEPT.finditer(row)] if places or exact else []
        return Telling(
            [(offsets[start], offsets[end - 1] + 1) for start, end in places],
            statuses,
            [dict(zip(offsets[start:end], anchor, strict=True)) for start, end, anchor in exact],
        )


def _is_distinct(anchor: bytes) -> bool:
    return len(anchor.translate(SHAPE).replace(b"0", b"")) >= _DISTINCT_LETTERS


def _folded(squeezed: bytes, shape: bytes) -> bytes:
    """The zero of `0x` is no digit that varies, and `2xa30` would otherwise fit many an address."""
    return (squeezed if shape is SHAPE else squeezed.replace(b"0x", b"-x")).translate(shape)


def named_numbers(row: bytes) -> Iterator[Span]:
    text = row.decode("latin-1")  # keeps the offsets of the bytes
    yield from (match.span("number" if match["number"] else 0) for match in regex(_TELLING_DIGITS).finditer(text))
    if host := host_of(text[:LONGEST_ROW]):
        yield text.index(host), text.index(host) + len(host)
