"""From a query's terms to the cases that match them, and their order."""

import math
from itertools import islice

from pyroaring import BitMap
from tantivy import Occur, Query

from kb.catalog.errors import error_label, get_error
from kb.search.index import View
from kb.search.query import Term
from kb.search.text import STEMS, all_numbers, numbers_query, ranked_numbers, stems_query

_HEAD_BOOST = 2.0
_MOST_WORDS = 0.6
_FEW_CASES = 5


class TextMatch:
    def __init__(self, view: View, terms: list[Term]) -> None:
        self._view = view
        self._scored = [term for term in terms if term.is_text]
        self._in_order: list[int] | None = None
        required = view.bitmaps.live
        words = []
        for term in terms:
            if term.excluded:
                required = required - self._cases_with(term)
            elif term.kind == "word":
                words.append(self._cases_with(term))
            else:
                required = required & self._cases_with(term)
        self.cases = self.with_every_word = BitMap.intersection(required, required, *words)
        # People describe a failure, or paste its line, in more words than any one case uses.
        if len(words) > 2 and len(self.cases) < (enough := _FEW_CASES if len(words) > 3 else 1):
            has_error = any(term.kind == "error" and not term.excluded for term in terms)
            self.cases = _with_most(required, words, 0 if has_error else math.ceil(len(words) * _MOST_WORDS), enough)

    @property
    def is_relaxed(self) -> bool:
        return len(self.cases) > len(self.with_every_word)

    @property
    def is_ranked(self) -> bool:
        return bool(self._scored)

    def best(self, selected: BitMap, wanted: int) -> list[int]:
        """The `wanted` best of `selected`; fewer where some match by error alone and so have no score."""
        if self._in_order is not None:
            return list(islice(filter(selected.__contains__, self._in_order), wanted))
        return best_of(self._view, _scoring(self._scored), selected, wanted, len(self.cases))

    def _cases_with(self, term: Term) -> BitMap:
        bitmaps = self._view.bitmaps
        values = term.values if term.kind == "error" else [value.lower() for value in term.values]
        found = bitmaps.having(term.kind, values)
        if term.also_text or not values:
            return found | self._with_text(term)
        # A case with its errors or GPUs filled in is taken at its word; one without is found by mention.
        if blank := bitmaps.having("blank", [term.kind]):
            spellings = (spelling for value in term.values for spelling in _spellings(term.kind, value))
            mention = Query.boolean_query(
                [(Occur.Should, stems_query("told", STEMS.analyze(one))) for one in spellings]
            )
            found |= blank & all_numbers(self._view.searcher, mention)
        return found

    def _with_text(self, term: Term) -> BitMap:
        searcher = self._view.searcher
        if common := self._view.bitmaps.with_word(" ".join(term.stems)):
            return common
        if self._scored != [term]:
            return all_numbers(searcher, stems_query("text", term.stems))
        # Matching a phrase is costly, so where it alone decides the order, one pass gives both.
        self._in_order = ranked_numbers(searcher, _scoring([term]), searcher.num_docs)
        return BitMap(self._in_order)


def _scoring(terms: list[Term]) -> Query:
    in_text = [stems_query("text", term.stems) for term in terms]
    in_head = [Query.boost_query(stems_query("head", term.stems), _HEAD_BOOST) for term in terms]
    return Query.boolean_query([(Occur.Should, query) for query in (*in_text, *in_head)])


def best_of(view: View, query: Query, selected: BitMap, wanted: int, expected_hits: int) -> list[int]:
    """The best hits usually include enough selected cases. Naming all of those costs more, unless they are few."""
    limit = 2 * wanted * math.ceil(expected_hits / len(selected))
    while limit < len(selected):
        hits = ranked_numbers(view.searcher, query, limit)
        found = [number for number in hits if number in selected]
        if len(found) >= wanted or len(hits) < limit:
            return found[:wanted]
        limit *= 8
    within = Query.const_score_query(numbers_query(list(selected)), 0.0)
    return ranked_numbers(view.searcher, Query.boolean_query([(Occur.Must, within), (Occur.Must, query)]), wanted)


def _spellings(kind: str, value: str) -> list[str]:
    if kind == "error" and (error := get_error(value)):
        return [error_label(value), f"error {error['key']}", *error["symbols"]]
    return [value]


def _with_most(cases: BitMap, words: list[BitMap], fewest: int, enough: int) -> BitMap:
    """Asks for fewer and fewer of the words, down to `fewest`, until there are enough cases."""
    at_least = [cases, *(BitMap() for _ in words)]
    for word in words:
        for count in range(len(words), 0, -1):
            at_least[count] |= at_least[count - 1] & word
    return next((found for found in reversed(at_least[fewest:]) if len(found) >= enough), at_least[fewest])
