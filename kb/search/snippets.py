"""The passage of a case that shows why it matched."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from kb.search.excerpts import FIELD_BREAK
from kb.search.query import STOP_WORDS, Term
from kb.search.text import WORDS

Snippet = dict[str, Any]  # plain text, and the [start, end) character ranges to highlight in it

_LENGTH = 240
_MARKUP = re.compile(r"`(?:``\w*)?|\*\*")
_WORD_END, _ENDING = re.compile(r"(?![a-z0-9])"), re.compile(r"[a-z]{0,5}(?![a-z0-9])")


class Highlighter:
    def __init__(self, terms: list[Term]) -> None:
        self._roots = dict(root for term in terms if not term.excluded for root in _roots(term))
        # For an error or a GPU alone, the summary says more than the passage that names it.
        self._wants_passage = any(term.is_text for term in terms)

    def from_summary(self, summary: str) -> Snippet | None:
        """None where the rest of the case may have a better passage."""
        spans = self._spans(summary) if self._roots else []
        return {"text": summary, "highlights": spans} if spans or (summary and not self._wants_passage) else None

    def from_prose(self, prose: str, summary: str) -> Snippet:
        spans = self._spans(prose, most=1) if self._wants_passage else []
        text = _around(prose, spans[0][0]) if spans else summary or _around(prose, 0)
        return {"text": text, "highlights": self._spans(text)}

    def _spans(self, text: str, most: int = sys.maxsize) -> list[tuple[int, int]]:
        """With at most `most` for each root. Compiling a pattern for the query would take longer than all of this."""
        lowered, spans = text.replace("İ", "i").lower(), set()  # İ alone lowers to two characters.
        for root, ending in self._roots.items():
            start, left = lowered.find(root), most
            while start >= 0 and left:
                if not lowered[start - 1 : start].isalnum() and (end := ending.match(lowered, start + len(root))):
                    spans.add((start, end.end()))
                    left -= 1
                start = lowered.find(root, start + 1)
        return sorted(spans)


def _roots(term: Term) -> Iterator[tuple[str, re.Pattern[str]]]:
    """Each with the pattern of what may follow it in a word."""
    for word, stem in zip(WORDS.analyze(term.text), term.stems, strict=True):
        # A stem is not always a prefix of its word: memory becomes memori.
        if word not in STOP_WORDS and (root := stem if word.startswith(stem) else stem[:-1]):
            yield root, _ENDING if len(root) > 3 else _WORD_END


def _around(prose: str, place: int) -> str:
    """Within the field that holds this place."""
    opening = prose.rfind(FIELD_BREAK, 0, place) + 1
    field, place = prose[opening:].partition(FIELD_BREAK)[0], place - opening
    start = field.find(" ", place - _LENGTH // 3, place) + 1 if place > _LENGTH // 3 else 0
    start = start if place - start < _LENGTH else place
    end = start + _LENGTH
    words = _MARKUP.sub("", field[start:end]).split()
    cut = end < len(field)
    return "…" * (start > 0) + " ".join(words[:-1] if cut and len(words) > 1 else words) + "…" * cut
