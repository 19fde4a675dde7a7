"""A search's facets. There may be thousands of rows, so they are sorted as arrays and written straight as JSON."""

from bisect import bisect_left
from functools import lru_cache
from operator import neg
from typing import Any

import numpy as np
import orjson

from kb.search.bitmaps import Bitmaps, Values
from kb.search.keys import FACETS, facet_row
from kb.search.selection import Selection
from kb.search.tally import Numbers, tally_of

# Rows sort by one number: their facet, then how far their count is below the highest possible, then their value.
_FACET_SHIFT, _COUNT_SHIFT = 56, 24
_FACET_ENDS = np.arange(1, len(FACETS) + 1) << _FACET_SHIFT
_NOT_OFFERED = 1 << 62


class _Layout:
    def __init__(self, values: Values) -> None:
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
    counts = _counts(bitmaps, selection)
    ids = counts.nonzero()[0]
    keys = layout.sort_keys.take(ids) - (counts.take(ids) << _COUNT_SHIFT)
    order = keys.argsort()
    ids, ends = ids.take(order), keys.take(order).searchsorted(_FACET_ENDS).tolist()
    all_templates, all_counts = layout.templates.take(ids).tolist(), counts.take(ids).tolist()
    facets: dict[str, Any] = {}
    for name, start, end in zip(FACETS, [0, *ends], ends, strict=False):
        if start == end and name not in selection.chosen:
            facets[name] = ()
            continue
        templates, numbers = all_templates[start:end], all_counts[start:end]
        for value, typed in selection.chosen.get(name, {}).items():
            count, shown = selection.count_with(name, value), bitmaps.values.listed.get(name, {}).get(value, typed)
            place = bisect_left(numbers, -count, key=neg)
            templates.insert(place, _template(name, shown, selected=True))
            numbers.insert(place, count)
        facets[name] = orjson.Fragment(b"[%s]" % b",".join(templates) % tuple(numbers))
    facets["affects"] = [facet_row("affects", spec, count, selected=True) for spec, count in selection.affects_counts()]
    return facets


def _counts(bitmaps: Bitmaps, selection: Selection) -> Numbers:
    """By value id, without the chosen values. A facet's own choice doesn't narrow its counts."""
    tally, ids = tally_of(bitmaps), bitmaps.values.ids
    counts = tally.counts(selection.scope(""), FACETS.keys() - selection.chosen.keys())
    for name, chosen in selection.chosen.items():
        counts[tally.offered[name]] = tally.counts(selection.scope(name), [name]).take(tally.offered[name])
        for value in chosen:
            if (name, value) in ids:
                counts[ids[name, value]] = 0
    return counts


def _template(name: str, shown: str, *, selected: bool) -> bytes:
    """A row with `%d` for its count. JSON never holds a raw NUL, so that marks the place."""
    row = facet_row(name, shown, orjson.Fragment(b"\0"), selected=selected)
    return orjson.dumps(row).replace(b"%", b"%%").replace(b"\0", b"%d")
