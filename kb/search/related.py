"""Cases like a given one."""

from typing import Any

from tantivy import Occur, Query

from kb.accounts.actors import Audience
from kb.search.index import View, with_view
from kb.search.matching import best_of
from kb.search.query import STOP_WORDS
from kb.search.text import STEMS, ranked_numbers, stems_query


def related_cases(audience: Audience, case: dict[str, Any], count: int = 5) -> list[dict[str, Any]]:
    """Ranked by the words of the title and summary, those that share an error first."""
    stems = set(STEMS.analyze(f"{case['title']} {case['summary']}"[:1000])) - STOP_WORDS
    query = Query.boolean_query([(Occur.Should, stems_query("head", [stem])) for stem in sorted(stems)])

    def alike(view: View) -> list[dict[str, Any]]:
        sharing = view.bitmaps.having("error", case["errors"][:1]) & view.bitmaps.live
        first = (
            best_of(view, query, sharing, count + 1, view.bitmaps.live, [("error", case["errors"][:1])])
            if sharing
            else []
        )
        return list(view.records.of("card", first + ranked_numbers(view.searcher, query, count + 1)).values())

    return [other for other in with_view(audience, alike) if other["id"] != case["id"]][:count]
