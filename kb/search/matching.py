"""From a query's terms to the cases that match them, and their order."""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import islice
from operator import and_

from pyroaring import BitMap
from tantivy import Occur, Query

from kb.search.bitmaps import Bitmaps, union
from kb.search.index import View
from kb.search.keys import lookup_value
from kb.search.mentions import mention_field
from kb.search.query import Term
from kb.search.text import all_numbers, numbers_query, ranked_numbers, stems_query, tags_query

_HEAD_BOOST = 2.0
_MOST_WORDS = 0.6
_FEW_CASES = 5
# Reading one hit takes about as long as the text index takes to score this many cases.
_CASES_PER_HIT = 8

# Facets and values, one of which the selected cases may all have.
Hints = Iterable[tuple[str, Iterable[str]]]


class TextMatch:
    def __init__(self, view: View, terms: list[Term]) -> None:
        self._view = view
        self._scored = [term for term in terms if term.is_text]
        self._hints = [(term.kind, _held(term)) for term in terms if term.values]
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
        self.cases = self.with_every_word = reduce(and_, words, required)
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

    def best(self, selected: BitMap, wanted: int, hints: Hints) -> list[int]:
        """The `wanted` best of `selected`; fewer where some match by error alone and so have no score."""
        if self._in_order is not None:
            return list(islice(filter(selected.__contains__, self._in_order), wanted))
        return best_of(self._view, _scoring(self._scored), selected, wanted, self.cases, [*hints, *self._hints])

    def _cases_with(self, term: Term) -> BitMap:
        bitmaps = self._view.bitmaps
        if not term.values:
            return self._with_text(term)
        found = bitmaps.having(term.kind, held := _held(term))
        if term.also_text:
            return found | self._with_text(term)
        return union([found, bitmaps.having(mention_field(term.kind), held)])

    def _with_text(self, term: Term) -> BitMap:
        searcher = self._view.searcher
        if common := self._view.bitmaps.with_word(" ".join(term.stems)):
            return common
        if self._scored != [term]:
            return all_numbers(searcher, stems_query("text", term.stems))
        # The index sets room aside for as many hits as it is asked for.
        most = min(searcher.doc_freq("text", stem) for stem in term.stems)
        # Matching a phrase is costly, so where it alone decides the order, one pass gives both.
        self._in_order = ranked_numbers(searcher, _scoring([term]), most)
        return BitMap(self._in_order)


def _held(term: Term) -> list[str]:
    return [lookup_value(term.kind, value) for value in term.values]


def _scoring(terms: list[Term]) -> Query:
    in_text = [stems_query("text", term.stems) for term in terms]
    in_head = [Query.boost_query(stems_query("head", term.stems), _HEAD_BOOST) for term in terms]
    return Query.boolean_query([(Occur.Should, query) for query in (*in_text, *in_head)])


def best_of(view: View, query: Query, selected: BitMap, wanted: int, hits: BitMap, hints: Hints) -> list[int]:
    """The best hits usually include enough selected cases. Naming all of those costs more, unless they are few."""
    limit = 2 * wanted * math.ceil(len(hits) / len(selected))
    if limit > 2 * wanted and len(selected) > 2 * wanted:
        size, narrowed, left = _narrowed(view.bitmaps, query, selected, hits, hints)
        if size < limit * _CASES_PER_HIT:
            query, limit = narrowed, 2 * wanted * math.ceil(len(left) / len(selected))
    while limit < len(selected):
        best = ranked_numbers(view.searcher, query, limit)
        found = [number for number in best if number in selected]
        if len(found) >= wanted or len(best) < limit:
            return found[:wanted]
        limit *= 8
    return ranked_numbers(view.searcher, _within(numbers_query(list(selected)), query), wanted)


def _narrowed(
    bitmaps: Bitmaps, query: Query, selected: BitMap, hits: BitMap, hints: Hints
) -> tuple[float, Query, BitMap]:
    """How many cases the text index must visit if it is told the hints that hold, its query, and the hits left."""
    size = math.inf
    for name, values in hints:
        countable = [value for value in values if (name, value) in bitmaps.values.ids]
        if selected <= (having := bitmaps.having(name, countable)):
            size, query, hits = min(size, len(having)), _within(tags_query(name, countable), query), hits & having
    return size, query, hits


def _within(cases: Query, query: Query) -> Query:
    return Query.boolean_query([(Occur.Must, Query.const_score_query(cases, 0.0)), (Occur.Must, query)])


def _with_most(cases: BitMap, words: list[BitMap], fewest: int, enough: int) -> BitMap:
    """Asks for fewer and fewer of the words, down to `fewest`, until there are enough cases."""
    at_least = [cases, *(BitMap() for _ in words)]
    for word in words:
        for count in range(len(words), 0, -1):
            at_least[count] |= at_least[count - 1] & word
    return next((found for found in reversed(at_least[fewest:]) if len(found) >= enough), at_least[fewest])
