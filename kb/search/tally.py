"""Counts the facet values of some cases: case by case, or value by value where the values are fewer."""

from array import array
from collections.abc import Collection
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from kb.search.bitmaps import ANYWHERE, RUNS, Bitmaps
from kb.search.keys import CASE_FIELDS, ENVIRONMENT_FIELDS, FACETS
from kb.search.selection import Scope

Numbers = NDArray[np.intp]

# Asking one value's bitmap takes about as long as visiting this many cases.
_CASES_PER_VALUE = 5
# Runs come in pairs: first the case's, then each environment's. See `_Additions.add`.
_PAIR = 2
# Up to here, slicing is quicker than NumPy's fixed costs.
_FEW_CASES = 100


class Tally:
    def __init__(self, bitmaps: Bitmaps) -> None:
        self._bitmaps, self._size = bitmaps, len(bitmaps.values.ids)
        self.offered = {
            name: np.array([bitmaps.values.ids[name, value] for value in bitmaps.values.listed.get(name, ())], np.intp)
            for name in FACETS
        }
        self._sizes = {name: len(ids) for name, ids in self.offered.items()}
        numbers, environments, lengths, self._ids = (
            np.frombuffer(bitmaps.shelf[RUNS].get(name, array("I")), np.uint32)
            for name in ("numbers", "environments", "lengths", "ids")
        )
        run_counts = _PAIR * (environments + 1)
        self._first_runs = np.zeros(bitmaps.last + 1, np.intp)
        self._first_runs[numbers] = run_counts.cumsum() - run_counts
        self._starts = np.concatenate([[0], lengths.cumsum(dtype=np.intp)])

    def counts(self, scope: Scope, names: Collection[str]) -> Numbers:
        """By value id, and right for the values that these facets offer."""
        cases, by_position = scope
        of_case = list(filter(names.__contains__, CASE_FIELDS))
        of_environment = list(filter(names.__contains__, ENVIRONMENT_FIELDS))
        # Each part: cases, their facets, where the bitmaps have their values, and which of their runs do.
        if ANYWHERE in by_position or not of_environment:
            parts = [(cases, of_case + of_environment, ANYWHERE, 0, _PAIR)]
        else:
            parts = [(cases, of_case, ANYWHERE, 0, 1)] if of_case else []
            parts += [
                (found, of_environment, at, _PAIR * (at + 1), _PAIR * (at + 2)) for at, found in by_position.items()
            ]
        visited, asked = [], []
        for found, facets, position, first, end in parts:
            if len(found) > _CASES_PER_VALUE * sum(map(self._sizes.__getitem__, facets)):
                asked.append((self._bitmaps.counter(found, position), facets))
            else:
                visited.append((found, first, end))
        counts = self._count(self._ids_of(visited))
        for counter, facets in asked:
            each = chain(*map(counter, facets))
            counts[np.concatenate([self.offered[name] for name in facets])] += np.fromiter(each, np.intp)
        if of_environment and len(by_position) > 1:
            counts -= self._repeats(by_position)
        return counts

    def _ids_of(self, wanted: list[tuple[BitMap, int, int]]) -> NDArray[np.uint32]:
        """Of these cases, from their first run up to their end one."""
        if sum([len(cases) for cases, _, _ in wanted]) > _FEW_CASES:
            return self._gather([self._stretches(self._runs(cases), first, end) for cases, first, end in wanted])[0]
        ids, starts, runs = self._ids.data, self._starts.data, self._first_runs.data
        each = [ids[starts[runs[one] + first] : starts[runs[one] + end]] for some, first, end in wanted for one in some]
        return np.frombuffer(b"".join(each), np.uint32)

    def _repeats(self, by_position: dict[int, BitMap]) -> Numbers | int:
        """A case counts once for a value, in however many environments it has it. These are the surplus."""
        seen, several = BitMap(), BitMap()
        for cases in by_position.values():
            several |= seen & cases
            seen |= cases
        if not several:
            return 0
        runs = {_PAIR * (position + 2): self._runs(cases & several) for position, cases in by_position.items()}
        ids, lengths = self._gather([self._stretches(found, end - 1, end) for end, found in runs.items()])
        pairs = (np.concatenate(list(runs.values())) << 32).repeat(lengths) | ids
        pairs.sort()
        return self._count(pairs[1:].compress(pairs[1:] == pairs[:-1]).astype(np.uint32))

    def _runs(self, cases: BitMap) -> Numbers:
        return self._first_runs.take(np.frombuffer(cases.to_array(), np.uint32))

    def _stretches(self, runs: Numbers, first: int, end: int) -> tuple[Numbers, Numbers]:
        return self._starts[first:].take(runs), self._starts[end:].take(runs)

    def _gather(self, stretches: list[tuple[Numbers, Numbers]]) -> tuple[NDArray[np.uint32], Numbers]:
        """The ids between each start and end, and how many each stretch gave."""
        starts, ends = stretches[0] if len(stretches) == 1 else np.concatenate(stretches, axis=1)
        lengths = ends - starts
        places = (ends - lengths.cumsum()).repeat(lengths)
        places += np.arange(len(places))
        return self._ids.take(places), lengths

    def _count(self, ids: NDArray[np.uint32]) -> Numbers:
        return np.bincount(ids, minlength=self._size)


tally_of = lru_cache(maxsize=2)(Tally)  # one for each audience
