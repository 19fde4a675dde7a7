"""Hashes the telling digits of many rows at once."""

from array import array
from collections.abc import Iterable, Iterator
from random import Random

import numpy as np

from kb.logs.hashing import Numbers, Survey, Words, mixed
from kb.logs.telling import SHAPE, STATUS_OPENINGS, Span

_WORD = 8
_LOWER_CASE = 0x20202020
# Each opening with its status's length above it, as a probe's `status` has the length above the offset.
_OPENINGS = np.array(
    [length << 32 | int.from_bytes(one, "little") for length, openings in STATUS_OPENINGS.items() for one in openings]
)
_LOW_HALF = 2**32 - 1
_ALWAYS = -1


class Probes:
    """For each group of rows of one shape, numbered from 1, the eight-byte words to read."""

    def __init__(self) -> None:
        self._random = Random(0)
        # Four numbers a probe: its offset, its mask, the status that it is part of, and a multiplier.
        self._probes = array("q")
        self._bounds = array("q", [0, 0])

    def __len__(self) -> int:
        return len(self._probes) // 4

    def add_group(self, sample: bytes, spans: Iterable[Span], statuses: Iterable[Span] = ()) -> int:
        shape = sample.translate(SHAPE)
        probes = [(*word, _ALWAYS) for word in _words(spans, shape)]
        probes += [
            (*word, end - start << 32 | start) for start, end in statuses for word in _words([(start, end)], shape)
        ]
        # An empty probe still tells its group from the others.
        for probe in probes or [(0, 0, _ALWAYS)]:
            self._probes.extend([*probe, self._random.getrandbits(63) | 1])
        self._bounds.append(len(self))
        return len(self._bounds) - 2

    def hashes(self, survey: Survey, positions: Numbers, groups: Numbers) -> Words:
        bounds = np.frombuffer(self._bounds, np.int64)
        ends = bounds[1:].take(groups)
        counts = ends - bounds.take(groups)
        totals = counts.cumsum()
        owners = np.arange(len(groups)).repeat(counts)
        places = (ends - totals).take(owners) + np.arange(len(owners))
        offsets, masks, statuses, multipliers = np.frombuffer(self._probes, np.int64).reshape(-1, 4).take(places, 0).T
        starts = survey.bounds.take(positions).take(owners)
        words = survey.words_at(starts + offsets) & masks.view(np.uint64)
        if len(gated := (statuses != _ALWAYS).nonzero()[0]):
            statuses = statuses.take(gated)
            openings = survey.words_at(starts.take(gated) + (statuses & _LOW_HALF)).view(np.int64)
            openings = statuses & ~_LOW_HALF | openings & _LOW_HALF | _LOWER_CASE
            words[gated] *= (_OPENINGS[:, None] == openings).any(axis=0)
        hashes: Words = ((mixed(words) + 1) * multipliers.view(np.uint64)).cumsum().take(totals - 1)
        hashes[1:] -= hashes[:-1].copy()
        return hashes


def _words(spans: Iterable[Span], shape: bytes) -> Iterator[tuple[int, int]]:
    """The offsets and masks of the fewest words that cover the digits in these spans."""
    masks: dict[int, bytearray] = {}
    start = -_WORD
    for offset in sorted({offset for span in spans for offset in range(*span) if shape[offset] == ord("0")}):
        if offset >= start + _WORD:
            start, masks[offset] = offset, bytearray(_WORD)
        masks[start][offset - start] = 0xFF
    return ((start, int.from_bytes(mask, "little", signed=True)) for start, mask in masks.items())
