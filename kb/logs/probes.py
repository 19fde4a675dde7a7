"""Hashes the telling digits of many rows at once."""

from array import array
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from kb.logs.hashing import Numbers, Survey, Words, mixed
from kb.logs.shapes import SHAPE
from kb.logs.telling import STATUS_OPENINGS, Span, Telling

_WORD = 8
_LOWER_CASE = 0x2020202020202020
# Each opening with its status's length above it, as a probe's `status` has the length above the offset.
_OPENINGS = np.array(
    [length << 32 | int.from_bytes(one, "little") for length, openings in STATUS_OPENINGS.items() for one in openings]
)
_LOW_HALF = 2**32 - 1
_ALWAYS = -1


class _Probe(NamedTuple):
    offset: int = 0
    mask: int = 0
    status: int = _ALWAYS  # the one that it is part of
    expected: int = 0  # if given, all that counts is whether the word is this


_WIDTH = len(_Probe()) + 1  # with a random multiplier


class Probes:
    """For each group of rows of one shape, numbered from 1, the eight-byte words to read."""

    def __init__(self) -> None:
        self._random = Random(0)
        self._probes = array("q")
        self._bounds = array("q", [0, 0])

    def __len__(self) -> int:
        return len(self._probes) // _WIDTH

    def add_group(self, sample: bytes, telling: Telling) -> int:
        # An empty probe still tells its group from the others.
        for probe in list(_probes(telling, sample.translate(SHAPE))) or [_Probe()]:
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
        probes = np.frombuffer(self._probes, np.int64).reshape(-1, _WIDTH).take(places, 0)
        offsets, masks, statuses, expected, multipliers = probes.T
        starts = survey.bounds.take(positions).take(owners)
        words = survey.words_at(starts + offsets).view(np.int64) & masks
        if expected.any():
            words = np.where(expected != 0, (words | _LOWER_CASE) & masks == expected, words)
        if len(gated := (statuses != _ALWAYS).nonzero()[0]):
            statuses = statuses.take(gated)
            openings = survey.words_at(starts.take(gated) + (statuses & _LOW_HALF)).view(np.int64)
            openings = statuses & ~_LOW_HALF | (openings | _LOWER_CASE) & _LOW_HALF
            words[gated] *= (_OPENINGS[:, None] == openings).any(axis=0)
        hashes: Words = ((mixed(words.view(np.uint64)) + 1) * multipliers.view(np.uint64)).cumsum().take(totals - 1)
        hashes[1:] -= hashes[:-1].copy()
        return hashes


def _probes(telling: Telling, shape: bytes) -> Iterator[_Probe]:
    yield from (_Probe(*word) for word in _words(_offsets(telling.spans), shape))
    for start, end in telling.statuses:
        yield from (_Probe(*word, status=(end - start) << 32 | start) for word in _words(range(start, end), shape))
    for spelling in telling.spellings:
        for offset, mask in _words(spelling, shape):
            word = bytes(spelling.get(offset + place, 0) for place in range(_WORD))
            yield _Probe(offset, mask, expected=int.from_bytes(word, "little") & mask)


def _offsets(spans: Iterable[Span]) -> set[int]:
    return {offset for span in spans for offset in range(*span)}


def _words(offsets: Iterable[int], shape: bytes) -> Iterator[tuple[int, int]]:
    """The offsets and masks of the fewest words that cover the digits among these bytes."""
    masks: dict[int, bytearray] = {}
    start = -_WORD
    for offset in sorted(offset for offset in offsets if shape[offset] == ord("0")):
        if offset >= start + _WORD:
            start, masks[offset] = offset, bytearray(_WORD)
        masks[start][offset - start] = 0xFF
    return ((start, int.from_bytes(mask, "little", signed=True)) for start, mask in masks.items())
