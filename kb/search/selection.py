"""Filters: OR within a facet, AND between them, and environment filters on one environment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

import orjson
from pyroaring import BitMap

from kb.catalog.ranges import standing
from kb.catalog.versions import version_key, version_parts
from kb.search.bitmaps import ANYWHERE, Bitmaps, union
from kb.search.keys import CASE_FIELDS, ENVIRONMENT_FIELDS, FACETS, lookup_value
from kb.search.parameters import Parameters

AFFECTED = {"affected": "Affected", "not_known_fixed": "Not known to be fixed"}

Scope = tuple[BitMap, dict[int, BitMap]]


class Selection:
    """The cases that pass a search's filters, out of those that match its text."""

    def __init__(self, bitmaps: Bitmaps, parameters: Parameters, matching: BitMap) -> None:
        self._bitmaps, self._parameters, self._matching = bitmaps, parameters, matching
        # By facet: each value as the index holds it, and as it was typed.
        self.chosen = {
            name: {lookup_value(name, one): one for one in values}
            for name, values in parameters.items()
            if name in FACETS
        }
        self._case_filters = {
            name: bitmaps.having(name, self.chosen[name]) for name in CASE_FIELDS if name in self.chosen
        }
        self._environment_filters = {
            name: list(self.chosen[name]) for name in ENVIRONMENT_FIELDS if name in self.chosen
        }
        if "driver_min" in parameters or "driver_max" in parameters:
            self._environment_filters["driver_version"] = self._drivers_in_range()
        self._standings = {spec: self._by_standing(spec) for spec in parameters.get("affects", ())}
        if self._standings:
            self._case_filters["affects"] = self.with_standing(*AFFECTED)
        self._scopes: dict[str, Scope] = {}
        self.cases = self.scope("")[0]

    def with_standing(self, *statuses: str) -> BitMap:
        return union([found[status] for found in self._standings.values() for status in statuses])

    def scope(self, dropped: str) -> Scope:
        """The result if one filter were dropped: whole, and by the position of the environment that passes."""
        dropped = dropped if dropped in self._case_filters or dropped in self._environment_filters else ""
        if dropped not in self._scopes:
            passing = self._matching
            for name, cases in self._case_filters.items():
                passing = passing if name == dropped else passing & cases
            if filters := [(name, values) for name, values in self._environment_filters.items() if name != dropped]:
                by_position = {}
                for position in range(self._bitmaps.positions):
                    found = passing
                    for name, values in filters:
                        found = found & self._bitmaps.having(name, values, position)
                    if found:
                        by_position[position] = found
                self._scopes[dropped] = union(by_position.values()), by_position
            else:
                self._scopes[dropped] = passing, {ANYWHERE: passing}
        return self._scopes[dropped]

    def count_with(self, name: str, value: str) -> int:
        """How many cases there would be if this were its facet's only choice."""
        cases, by_position = self.scope(name)
        scopes = by_position if name in ENVIRONMENT_FIELDS else {ANYWHERE: cases}
        return len(union(one & self._bitmaps.having(name, [value], position) for position, one in scopes.items()))

    def affects_counts(self) -> Iterator[tuple[str, int]]:
        for spec, found in self._standings.items():
            yield spec, len(self.scope("affects")[0] & union(found.values()))

    def _drivers_in_range(self) -> list[str]:
        versions, highest = _drivers_in_order(self._bitmaps), version_parts(self._parameters.get("driver_max", ""))
        start = bisect_left(versions, version_key(self._parameters.get("driver_min", "")), key=version_key)
        return versions[start : bisect_right(versions, highest, key=lambda one: version_parts(one)[: len(highest)])]

    def _by_standing(self, spec: str) -> dict[str, BitMap]:
        software, _, version = spec.partition(":")
        marker = orjson.dumps(software).decode()
        found = {status: BitMap() for status in AFFECTED}
        for ranges, cases in self._bitmaps.table("versions").items():
            if marker in ranges and (one := standing(software, version, orjson.loads(ranges))) and one.status in found:
                found[one.status] |= cases
        return found


@lru_cache(maxsize=2)  # one for each audience
def _drivers_in_order(bitmaps: Bitmaps) -> list[str]:
    return sorted(bitmaps.table("driver_version"), key=version_parts)
