"""Which cases have which values, as bitmaps of revision numbers, and the tables that are kept with them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from pyroaring import BitMap
from tantivy import Searcher

from kb.search.keys import Key, case_keys, environment_keys, failing_environments, is_countable
from kb.search.mentions import mention_keys
from kb.search.shelf import Shelf, Table
from kb.search.signatures import SIGNATURES, file_signatures
from kb.search.text import STEMS, all_numbers, stems_query, whole_text

# A position is a failing environment's place in its case. This one stands for the case as a whole.
ANYWHERE = -1
SORT_KEYS, RUNS = "sort keys", "runs"
_NONE = BitMap()
_COMMON_WORD = 200


def union(bitmaps: Iterable[BitMap | None]) -> BitMap:
    """Not to be changed, since it may be one of those given."""
    filled = list(filter(None, bitmaps))
    return BitMap.union(*filled) if len(filled) > 1 else filled[0] if filled else _NONE


@dataclass(frozen=True, eq=False)
class Values:
    """The values that facets can count, numbered in order of arrival, and how those on offer are shown."""

    ids: dict[tuple[str, str], int] = field(default_factory=dict)
    listed: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Bitmaps:
    """Never changed once built, so threads need no lock. A replaced revision's bits stay; it only leaves `live`."""

    shelf: Shelf = field(default_factory=Shelf)
    live: BitMap = field(default_factory=BitMap)
    values: Values = field(default_factory=Values)
    common_words: frozenset[str] = frozenset()
    positions: int = 0
    last: int = 0  # the highest revision, live or not
    _columns: dict[tuple[str, int], list[BitMap]] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, path: Path) -> Bitmaps:
        shelf, rest = Shelf.open(path)
        return cls(shelf, *rest)

    def save(self, path: Path) -> Bitmaps:
        return replace(
            self, shelf=self.shelf.save(path, (self.live, self.values, self.common_words, self.positions, self.last))
        )

    def table(self, name: str, position: int = ANYWHERE) -> dict[str, BitMap]:
        return self.shelf[_table_name(name, position)]

    def having(self, name: str, values: Iterable[str], position: int = ANYWHERE) -> BitMap:
        return union(map(self.table(name, position).get, values))

    def counter(self, cases: BitMap, position: int = ANYWHERE) -> Callable[[str], list[int]]:
        """For a facet, how many of these cases have each value that it lists."""
        # Subtracting a complement of whole 65,536-bit blocks is up to four times quicker than intersecting.
        others = repeat(cases.flip(0, (self.last | 0xFFFF) + 1))
        return lambda name: list(map(BitMap.difference_cardinality, self._column(name, position), others, strict=False))

    def counts(self, name: str, cases: BitMap) -> dict[str, int]:
        return dict(zip(self.values.listed.get(name, ()), self.counter(cases)(name), strict=True))

    def _column(self, name: str, position: int) -> list[BitMap]:
        if (name, position) not in self._columns:
            table = self.table(name, position)
            self._columns[name, position] = [table.get(value, _NONE) for value in self.values.listed.get(name, ())]
        return self._columns[name, position]

    def with_word(self, stem: str) -> BitMap | None:
        """None unless the word is common."""
        return self.table(_word_field(stem))[stem] if stem in self.common_words else None

    def updated(self, added: Iterable[dict[str, Any]], superseded: Iterable[int]) -> Bitmaps:
        additions = _Additions(self)
        for case in added:
            additions.add(case)
        is_same = (additions.values.ids, additions.values.listed) == (self.values.ids, self.values.listed)
        return Bitmaps(
            self.shelf.extended(additions.tables()),
            (self.live - BitMap(superseded)) | BitMap(additions.runs["numbers"]),
            self.values if is_same else additions.values,
            self.common_words,
            max([self.positions, *additions.runs["environments"]]),
            max([self.last, *additions.runs["numbers"]]),
        )

    def with_common_words(self, searcher: Searcher) -> Bitmaps:
        """Turning thousands of text hits into a bitmap is the slow part of a search, so it is done here, once."""
        common = {stem for stem, cases in searcher.terms_with_prefix("text", "") if cases >= _COMMON_WORD}
        tables: dict[str, Table] = defaultdict(dict)
        for stem in common - self.common_words:
            tables[_table_name(_word_field(stem))][stem] = all_numbers(searcher, stems_query("text", [stem]))
        return replace(self, shelf=self.shelf.extended(tables), common_words=self.common_words | common)


class _Additions:
    """What some new revisions add to each table."""

    def __init__(self, base: Bitmaps) -> None:
        self.values = Values(dict(base.values.ids), {name: dict(shown) for name, shown in base.values.listed.items()})
        self.runs = {name: array("I") for name in ("numbers", "environments", "lengths", "ids")}
        self._common_words = base.common_words
        self._numbers: dict[tuple[str, int, str], list[int]] = defaultdict(list)
        self._sort_keys: dict[int, tuple[str, str]] = {}
        self._signatures: dict[int, bytearray] = defaultdict(bytearray)

    def add(self, case: dict[str, Any]) -> None:
        number, environments = case["revision"], [[*environment_keys(one)] for one in failing_environments(case)]
        self._sort_keys[number] = (case["title"][:60].lower(), case["updated"])
        file_signatures(case, self._signatures)
        for stem in self._common_words.intersection(STEMS.analyze(whole_text(case))) if self._common_words else ():
            self._numbers[_word_field(stem), ANYWHERE, stem].append(number)
        self.runs["numbers"].append(number)
        self.runs["environments"].append(len(environments))
        own = self._file(number, ANYWHERE, [*case_keys(case), *mention_keys(case)])
        together = self._file(number, ANYWHERE, [key for keys in environments for key in keys])
        each = [self._file(number, position, keys) for position, keys in enumerate(environments)]
        shared = {one for one, times in Counter(chain(*each)).items() if times > 1} if len(each) > 1 else set()
        # For the tally: the case's value ids and its environments'; then for each environment, its alone and shared.
        for run in (own, together, *(half for ids in each for half in (ids - shared, ids & shared))):
            self.runs["lengths"].append(len(run))
            self.runs["ids"].extend(run)

    def tables(self) -> dict[str, Table]:
        tables: dict[str, Table] = defaultdict(dict)
        for (name, position, value), numbers in self._numbers.items():
            tables[_table_name(name, position)][value] = BitMap(numbers)
        signatures = {cue: bytes(entries) for cue, entries in self._signatures.items()}
        return tables | {SORT_KEYS: self._sort_keys, RUNS: self.runs, SIGNATURES: signatures}

    def _file(self, number: int, position: int, keys: list[Key]) -> set[int]:
        """Returns the ids of those that a facet can count."""
        ids, run = self.values.ids, set()
        for key in keys:
            self._numbers[key.field, position, key.value].append(number)
            if is_countable(key):
                run.add(ids.setdefault((key.field, key.value), len(ids)))
            if key.listed_as:
                self.values.listed.setdefault(key.field, {}).setdefault(key.value, key.listed_as)
        return run


def _table_name(name: str, position: int = ANYWHERE) -> str:
    return f"{name} at {position}"


def _word_field(stem: str) -> str:
    """Words take most of the room, so they are split into tables by their first letter."""
    return f"word {ord(stem[0]) % 32}"
