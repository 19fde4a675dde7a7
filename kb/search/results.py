"""A search: text and filters in; a page of cases, the total and every facet's counts out."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import urlencode

import orjson
from pyroaring import BitMap

from kb.accounts.actors import Audience
from kb.cases import vocabulary
from kb.cases.changes import Cursor
from kb.catalog.ranges import standing
from kb.search.bitmaps import SORT_KEYS, Bitmaps
from kb.search.guides import guides_for
from kb.search.index import View, with_view
from kb.search.keys import FACETS, RANKS
from kb.search.matching import Hints, TextMatch
from kb.search.parameters import MAX_DEPTH, Parameters
from kb.search.query import Term, read_query
from kb.search.selection import AFFECTED, Selection
from kb.search.snippets import Highlighter
lazy from kb.search.facets import facets_of

Json = dict[str, Any]


def search_cases(audience: Audience, parameters: Parameters, *, with_facets: bool = True) -> Json:
    """The facets come as JSON, for `orjson` to copy; `facet_rows` reads them."""
    return with_view(audience, lambda view: _search(view, parameters, with_facets))


def facet_rows(answer: Json) -> dict[str, list[Json]]:
    return dict(orjson.loads(orjson.dumps(answer["facets"])))


def select_cases(audience: Audience, parameters: Parameters) -> tuple[BitMap, Cursor]:
    """The revisions that a search selects, unpaged, and the moment at which it did."""
    return with_view(audience, lambda view: (_select(view, parameters)[2].cases, view.cursor))


def likeliest_first(bitmaps: Bitmaps, cases: BitMap) -> Iterator[int]:
    return _in_groups(bitmaps.table("rank"), RANKS, cases)


def _in_groups(table: dict[str, BitMap], order: Iterable[str], cases: BitMap) -> Iterator[int]:
    """The newest first within each group."""
    for group in filter(None, map(table.get, order)):
        if cases.intersect(group):
            found = cases & group
            yield from map(found.__getitem__, reversed(range(len(found))))


def _select(view: View, parameters: Parameters) -> tuple[list[Term], TextMatch, Selection]:
    query = parameters.get("q", "")
    terms = read_query(query, view) if query else []
    match = TextMatch(view, terms)
    return terms, match, Selection(view.bitmaps, parameters, match.cases if terms or not query else BitMap())


def _search(view: View, parameters: Parameters, with_facets: bool) -> Json:
    terms, match, selection = _select(view, parameters)
    page, size = parameters.get("page", 1), parameters.get("page_size", 20)
    affected = selection.with_standing("affected") & selection.cases
    leading = affected or (
        match.with_every_word & selection.cases if match.is_relaxed and "sort" not in parameters else BitMap()
    )
    groups = [leading, selection.cases - leading] if leading else [selection.cases]
    sort, hints = parameters.get("sort"), selection.chosen.items()
    ordered = (_ordered(view.bitmaps, match, group, sort, page * size, hints) for group in groups if group)
    results = _cards(view, islice(chain.from_iterable(ordered), (page - 1) * size, page * size), terms, parameters)
    count = len(selection.cases)
    answer: Json = {
        "count": count,
        "next": _link(parameters, page + 1) if page * size < count and (page + 1) * size <= MAX_DEPTH else None,
        "previous": _link(parameters, page - 1) if page > 1 else None,
        "results": results,
        "facets": _facets(view.bitmaps, selection) if with_facets else {},
        "query": {"terms": [term.describe() for term in terms], "relaxed": match.is_relaxed and count > 0},
        "guides": guides_for(parameters["q"]) if match.is_ranked else [],
        "drop": [] if count else _filters_to_drop(view, parameters, selection),
    }
    if "affects" in parameters:
        answer["affects"] = {"affected": len(affected), "not_known_fixed": count - len(affected)}
    return answer


def _cards(view: View, numbers: Iterator[int], terms: list[Term], parameters: Parameters) -> list[Json]:
    cards, highlighter = view.records.of("card", numbers), Highlighter(terms)
    for one in cards.values():
        one["snippet"] = highlighter.from_summary(one["summary"])
    if lacking := [number for number, one in cards.items() if not one["snippet"]]:
        for number, prose in view.records.of("prose", lacking).items():
            cards[number]["snippet"] = highlighter.from_prose(prose, cards[number]["summary"])
    if "affects" in parameters:
        for number, case in view.records.of("traits", cards).items():
            cards[number] |= _affects(case, parameters)
    return [one for one in cards.values() if one["snippet"]]


def _facets(bitmaps: Bitmaps, selection: Selection) -> Json:
    return facets_of(bitmaps, selection)


def _ordered(
    bitmaps: Bitmaps, match: TextMatch, cases: BitMap, sort: str | None, wanted: int, hints: Hints
) -> Iterator[int]:
    if len(cases) == 1:
        return iter(cases)
    if sort == "title":
        return iter(heapq.nsmallest(wanted, cases, key=bitmaps.shelf[SORT_KEYS].__getitem__))
    if sort == "updated":
        keys = bitmaps.shelf[SORT_KEYS]
        return iter(heapq.nlargest(wanted, list(cases)[::-1], key=lambda number: keys[number][1]))
    if sort == "evidence":
        return _in_groups(bitmaps.table("evidence"), vocabulary.EVIDENCE, cases)
    best = match.best(cases, wanted, hints) if match.is_ranked else []
    if len(best) == min(wanted, len(cases)):
        return iter(best)
    return chain(best, likeliest_first(bitmaps, cases - BitMap(best) if best else cases))


def _affects(case: Json, parameters: Parameters) -> Json:
    specs = (spec.partition(":") for spec in parameters["affects"])
    found = [standing(name, version, case["versions"]) for name, _, version in specs]
    relevant = sorted(one for one in found if one and one.status in AFFECTED)
    return {"affects": relevant[0]._asdict()} if relevant else {}


def _filters_to_drop(view: View, parameters: Parameters, selection: Selection) -> list[Json]:
    counts = {name: len(selection.scope(name)[0]) for name in (*FACETS, "affects") if name in parameters}
    for name in ("q", "driver_min", "driver_max"):
        if name in parameters:
            counts[name] = len(_select(view, {key: value for key, value in parameters.items() if key != name})[2].cases)
    return [{"parameter": name, "count": count} for name, count in counts.items() if count]


def _link(parameters: Parameters, page: int) -> str:
    return "?" + urlencode(parameters | {"page": page}, doseq=True)
