"""Errors together with what our cases say of them."""

from functools import cache
from itertools import islice
from typing import Any

from pyroaring import BitMap

from kb.accounts.actors import Audience
from kb.cases.reads import documents_of
from kb.catalog.errors import all_errors, error_label, errors_spelled, families, get_error
from kb.faults import Fault, InvalidInput, NotFound
from kb.search.bitmaps import Bitmaps
from kb.search.excerpts import card, commonness
from kb.search.index import View, with_view
from kb.search.keys import facet_row
from kb.search.results import likeliest_first

Json = dict[str, Any]

_CAUSES_SHOWN = 40


def case_counts(audience: Audience, field: str) -> dict[str, int]:
    return with_view(audience, lambda view: view.bitmaps.counts(field, view.bitmaps.live))


def find_errors(audience: Audience, query: str = "", family: str = "") -> list[Json]:
    """Exact spellings first, then entries that hold every word, those with the most cases leading."""
    if family and family not in families():
        raise InvalidInput(Fault("family", f"must be one of {', '.join(families())}"))
    counts = case_counts(audience, "error")
    words = query.lower().split()
    containing = [error_id for error_id, text in _searchable().items() if all(word in text for word in words)]
    if words:
        containing.sort(key=lambda error_id: -counts.get(error_id, 0))
    errors = filter(None, map(get_error, dict.fromkeys([*errors_spelled(query), *containing])))
    return [_described(error, counts.get(error["id"], 0)) for error in errors if family in ("", error["family"])]


def explain_error(audience: Audience, error_id: str) -> Json:
    if not (error := get_error(error_id)):
        raise NotFound("No such error.")

    def explain(view: View) -> Json:
        having = view.bitmaps.having("error", [error_id]) & view.bitmaps.live
        cases = list(documents_of(islice(likeliest_first(view.bitmaps, having), _CAUSES_SHOWN)))
        cases.sort(key=lambda case: (case["errors"][0] != error_id, -commonness(case)))
        return _described(error, len(having)) | {
            "causes": [card(case) | {"check": case["check"], "likelihood": case["likelihood"]} for case in cases],
            "counts": {name: _commonest(view.bitmaps, name, having) for name in ("cause", "architecture", "driver")},
        }

    return with_view(audience, explain)


def _commonest(bitmaps: Bitmaps, name: str, cases: BitMap) -> list[Json]:
    counts = sorted((-count, value) for value, count in bitmaps.counts(name, cases).items() if count)
    return [facet_row(name, bitmaps.values.listed[name][value], -count) for count, value in counts]


def _described(error: Json, case_count: int) -> Json:
    return error | {"label": error_label(error["id"]), "case_count": case_count}


@cache
def _searchable() -> dict[str, str]:
    return {
        error_id: " ".join([error_id, error["title"], *error["symbols"], *error["messages"]]).lower()
        for error_id, error in all_errors().items()
    }
