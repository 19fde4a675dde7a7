"""Counts every facet's values at once, visiting only the cases in question."""

from array import array
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from kb.search.bitmaps import ANYWHERE, RUNS, Bitmaps

Numbers = NDArray[np.intp]
# Runs come in pairs: first the case's, then each environment's. See `_Additions.add`.
_PAIR, _SHARED = 2, 1


class Tally:
    def __init__(self, bitmaps: Bitmaps) -> None:
        runs = bitmaps.shelf[RUNS]
        numbers, environments, lengths, self._ids = (
            np.frombuffer(runs.get(name, array("I")), np.uint32)
            for name in ("numbers", "environments", "lengths", "ids")
        )
        run_counts = _PAIR * (environments + 1)
        self._first_run = np.zeros(int(numbers.max(initial=0)) + 1, np.intp)
        self._first_run[numbers] = run_counts.cumsum() - run_counts
        self._owners = numbers.astype(np.intp).repeat(run_counts)
        self._starts = np.concatenate([[0], lengths.cumsum(dtype=np.intp)])
        self._size = len(bitmaps.values.ids)

    def counts(self, cases: BitMap, by_position: dict[int, BitMap]) -> Numbers:
        """By value id. An environment's values count only where its case is listed under its position."""
        own = self._own_runs(cases)
        if ANYWHERE in by_position:
            return self._count(self._gather(own, _PAIR)[0])
        runs = np.concatenate([own, *self._environment_runs(by_position)])
        spans = np.where(np.arange(len(runs)) < len(own), 1, _PAIR)
        return self._count(self._gather(runs, spans)[0]) - self.repeats(by_position)

    def repeats(self, by_position: dict[int, BitMap]) -> Numbers | int:
        """A case counts once for a value, in however many environments it has it. These are the surplus."""
        seen, several = BitMap(), BitMap()
        for cases in by_position.values():
            several |= seen & cases
            seen |= cases
        if not several:
            return 0
        runs = np.concatenate(self._environment_runs({at: cases & several for at, cases in by_position.items()}))
        ids, lengths = self._gather(runs + _SHARED)
        pairs = (self._owners.take(runs) * self._size).repeat(lengths) + ids
        pairs.sort()
        return self._count(pairs[1:][pairs[1:] == pairs[:-1]] % self._size)

    def _own_runs(self, cases: BitMap) -> Numbers:
        return self._first_run.take(np.frombuffer(cases.to_array(), np.uint32))

    def _environment_runs(self, by_position: dict[int, BitMap]) -> list[Numbers]:
        return [self._own_runs(cases) + _PAIR * (position + 1) for position, cases in by_position.items()]

    def _gather(self, runs: Numbers, span: Numbers | int = 1) -> tuple[NDArray[np.uint32], Numbers]:
        """The ids in `span` runs from each of these on, and how many each gave."""
        ends = self._starts.take(runs + span)
        lengths = ends - self._starts.take(runs)
        places = (ends - lengths.cumsum()).repeat(lengths)
        places += np.arange(len(places))
        return self._ids.take(places), lengths

    def _count(self, ids: NDArray[np.integer]) -> Numbers:
        return np.bincount(ids, minlength=self._size)


tally_of = lru_cache(maxsize=2)(Tally)  # one for each audience
