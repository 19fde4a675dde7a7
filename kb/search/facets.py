"""A search's facets. There may be thousands of rows, so they are sorted as arrays and written straight as JSON."""

from bisect import bisect_left
from functools import lru_cache
from itertools import chain
from operator import neg
from typing import Any

import numpy as np
import orjson

from kb.search.bitmaps import ANYWHERE, Bitmaps, Values
from kb.search.keys import ENVIRONMENT_FIELDS, FACETS, facet_row
from kb.search.selection import Scope, Selection
from kb.search.tally import Numbers, tally_of

# Rows sort by one number: their facet, then how far their count is below the highest possible, then their value.
_FACET_SHIFT, _COUNT_SHIFT = 56, 24
_FACET_ENDS = np.arange(1, len(FACETS) + 1) << _FACET_SHIFT
_NOT_OFFERED = 1 << 62
# Asking one value's bitmap takes about as long as visiting this many cases.
_CASES_PER_VALUE = 3


class _Layout:
    def __init__(self, values: Values) -> None:
        self.ids = {
            name: np.array([values.ids[name, value] for value in values.listed.get(name, ())], np.intp)
            for name in FACETS
        }
        self.sort_keys = np.full(len(values.ids), _NOT_OFFERED, np.int64)
        self.templates = np.empty(len(values.ids), object)
        for place, name in enumerate(FACETS):
            for rank, (value, shown) in enumerate(sorted(values.listed.get(name, {}).items())):
                self.sort_keys[values.ids[name, value]] = ((place + 1) << _FACET_SHIFT) - (1 << _COUNT_SHIFT) + rank
                self.templates[values.ids[name, value]] = _template(name, shown, selected=False)


_layout_of = lru_cache(maxsize=2)(_Layout)  # one for each audience


def facets_of(bitmaps: Bitmaps, selection: Selection) -> dict[str, Any]:
    """Each facet's rows, the commonest value first, as an `orjson.Fragment`."""
    layout = _layout_of(bitmaps.values)
    counts = _counts(bitmaps, selection, layout)
    ids = counts.nonzero()[0]
    keys = layout.sort_keys.take(ids) - (counts.take(ids) << _COUNT_SHIFT)
    order = keys.argsort()
    ids, ends = ids.take(order), keys.take(order).searchsorted(_FACET_ENDS).tolist()
    all_templates, all_counts = layout.templates.take(ids).tolist(), counts.take(ids).tolist()
    facets: dict[str, Any] = {}
    for name, start, end in zip(FACETS, [0, *ends], ends, strict=False):
        templates, numbers = all_templates[start:end], all_counts[start:end]
        for value, typed in selection.chosen.get(name, {}).items():
            count = selection.count_with(name, value)
            place = bisect_left(numbers, -count, key=neg)
            templates.insert(
                place, _template(name, bitmaps.values.listed.get(name, {}).get(value, typed), selected=True)
            )
            numbers.insert(place, count)
        facets[name] = orjson.Fragment(b"[%s]" % b",".join(templates) % tuple(numbers))
    facets["affects"] = [facet_row("affects", spec, count, selected=True) for spec, count in selection.affects_counts()]
    return facets


def _counts(bitmaps: Bitmaps, selection: Selection, layout: _Layout) -> Numbers:
    """By value id, without the chosen values. A facet's own choice doesn't narrow its counts."""
    counts = _counts_within(
        bitmaps, selection.scope(""), [name for name in FACETS if name not in selection.chosen], layout
    )
    for name, chosen in selection.chosen.items():
        ids = layout.ids[name]
        counts[ids] = _counts_within(bitmaps, selection.scope(name), [name], layout).take(ids)
        counts[[bitmaps.values.ids[name, value] for value in chosen if (name, value) in bitmaps.values.ids]] = 0
    return counts


def _counts_within(bitmaps: Bitmaps, scope: Scope, names: list[str], layout: _Layout) -> Numbers:
    """Right for these facets at least. It goes case by case or value by value, whichever are fewer."""
    cases, by_position = scope
    if len(cases) < _CASES_PER_VALUE * sum([len(layout.ids[name]) for name in names]):
        return tally_of(bitmaps).counts(cases, by_position)
    counts = np.zeros(len(bitmaps.values.ids), np.intp)
    of_case = [name for name in names if name not in ENVIRONMENT_FIELDS]
    of_environment = [name for name in names if name in ENVIRONMENT_FIELDS]
    for position, found, facets in [
        (ANYWHERE, cases, of_case),
        *((*one, of_environment) for one in by_position.items()),
    ]:
        if facets:
            count = bitmaps.counter(found, position)
            counts[np.concatenate([layout.ids[name] for name in facets])] += np.fromiter(
                chain(*map(count, facets)), np.intp
            )
    return counts - tally_of(bitmaps).repeats(by_position) if of_environment and len(by_position) > 1 else counts


def _template(name: str, shown: str, *, selected: bool) -> bytes:
    """A row with `%d` for its count. JSON never holds a raw NUL, so that marks the place."""
    row = facet_row(name, shown, orjson.Fragment(b"\0"), selected=selected)
    return orjson.dumps(row).replace(b"%", b"%%").replace(b"\0", b"%d")
