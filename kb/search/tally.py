"""Counts every facet's values at once, visiting only the cases in question."""

from array import array
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from kb.search.bitmaps import ANYWHERE, RUNS, Bitmaps

Numbers = NDArray[np.intp]
_ENVIRONMENTS_TOGETHER, _FIRST_ENVIRONMENT = 1, 2  # places among a case's runs, after its own


class Tally:
    def __init__(self, bitmaps: Bitmaps) -> None:
        runs = bitmaps.shelf[RUNS]
        numbers, environments, lengths, self._ids = (
            np.frombuffer(runs.get(name, array("I")), np.uint32)
            for name in ("numbers", "environments", "lengths", "ids")
        )
        run_counts = environments + _FIRST_ENVIRONMENT
        self._first_run = np.zeros(int(numbers.max(initial=0)) + 1, np.intp)
        self._first_run[numbers] = run_counts.cumsum() - run_counts
        self._starts = np.concatenate([[0], lengths.cumsum(dtype=np.intp)])
        self._size = len(bitmaps.values.ids)

    def counts(self, cases: BitMap, by_position: dict[int, BitMap]) -> Numbers:
        """By value id. An environment's values count only where its case is listed under its position."""
        own = self._own_runs(cases)
        if ANYWHERE in by_position:
            return self._count(self._gather(own, _ENVIRONMENTS_TOGETHER + 1)[0])
        counts = self._count(self._gather(np.concatenate([own, *self._environment_runs(by_position)]))[0])
        seen, several = BitMap(), BitMap()
        for found in by_position.values():
            several |= seen & found
            seen |= found
        return counts - self._repeats({at: found & several for at, found in by_position.items()}) if several else counts

    def _repeats(self, by_position: dict[int, BitMap]) -> Numbers:
        """A case counts once for a value, in however many of its environments it has it."""
        ids, lengths = self._gather(np.concatenate(self._environment_runs(by_position)))
        owners = np.concatenate([self._own_runs(cases) for cases in by_position.values()])
        pairs = (owners << 32).repeat(lengths) | ids
        pairs.sort()
        return self._count(pairs[1:][pairs[1:] == pairs[:-1]] & 0xFFFFFFFF)

    def _own_runs(self, cases: BitMap) -> Numbers:
        return self._first_run.take(np.frombuffer(cases.to_array(), np.uint32))

    def _environment_runs(self, by_position: dict[int, BitMap]) -> list[Numbers]:
        return [self._own_runs(cases) + (_FIRST_ENVIRONMENT + position) for position, cases in by_position.items()]

    def _gather(self, runs: Numbers, span: int = 1) -> tuple[NDArray[np.uint32], Numbers]:
        """The ids in `span` runs from each of these on, and how many each gave."""
        ends = self._starts[span:].take(runs)
        lengths = ends - self._starts.take(runs)
        places = (ends - lengths.cumsum()).repeat(lengths)
        places += np.arange(len(places))
        return self._ids.take(places), lengths

    def _count(self, ids: NDArray[np.integer]) -> Numbers:
        return np.bincount(ids, minlength=self._size)


tally_of = lru_cache(maxsize=2)(Tally)  # one for each audience
