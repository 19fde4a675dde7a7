"""Reading the search box. Any text is a valid query."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import tantivy
lazy from rapidfuzz.distance import OSA
lazy from rapidfuzz.process import extract

from kb.catalog.errors import error_label, errors_coded, errors_printing, get_error
from kb.catalog.gpus import gpu_named
from kb.search.index import View
from kb.search.text import STEMS, WORDS

MAX_TERMS = 40
_TOKEN = re.compile(r'(?:(?<!\S)(-))?(?:["“”]([^"“”]*)["“”]?|([^\s"“”]+))')
_EDGE_PUNCTUATION = ".,;:!?()[]{}'`"
_LONGEST_NAME = 5
_GPU_SERIES = re.compile(r"(rtx|gtx|gt|rx|quadro|max|flex|nvidia|geforce|amd|radeon)\b")
_EXCLUSION = re.compile(r" -\D")
_QUANTITY = re.compile(r"(cuda )?\d\d?")
_LOOSE_NUMBER = re.compile(r"\d{1,3}|.*[ .]\d+")
_FILLER = """a an and are as at be but by do does for from get gets getting has have how i if in is it its me my of on
    or our that the then this to two was we what when while why will with"""
STOP_WORDS = frozenset(_FILLER.split())


@dataclass
class Term:
    kind: Literal["error", "gpu", "word", "phrase"]
    text: str
    excluded: bool = False
    # Error ids, or a GPU's name.
    values: list[str] = field(default_factory=list)
    # A number or a message may be an error or may be mere text, so either reading matches.
    also_text: bool = False
    typed: str | None = None

    @cached_property
    def stems(self) -> list[str]:
        return STEMS.analyze(self.text)

    @property
    def is_text(self) -> bool:
        return not self.excluded and (self.also_text or not self.values)

    def describe(self) -> dict[str, Any]:
        options = [{"value": value, "label": _label(self.kind, value)} for value in self.values]
        return {
            "kind": self.kind,
            "text": self.text,
            "typed": self.typed,
            "excluded": self.excluded,
            "options": options,
        }


def read_query(query: str, view: View) -> list[Term]:
    if whole := _named(query.strip(), view, alone=True):
        return [whole]
    tokens = [(bool(match[1]), match[2], match[3]) for match in _TOKEN.finditer(query)]
    terms: list[Term] = []
    position = 0
    while position < len(tokens) and len(terms) < MAX_TERMS:
        excluded, phrase, _ = tokens[position]
        term, length = (Term("phrase", phrase), 1) if phrase is not None else _longest_term(tokens[position:], view)
        term.excluded = excluded
        position += length
        if term.stems:
            terms.append(term if excluded or term.kind != "word" else _corrected(term, view))
    return [term for term in terms if term.kind != "word" or term.text.lower() not in STOP_WORDS] or terms


def _longest_term(tokens: list[tuple[bool, str | None, str]], view: View) -> tuple[Term, int]:
    words = [tokens[0][2]]
    for excluded, phrase, word in tokens[1:_LONGEST_NAME]:
        if phrase is not None or (excluded and not word.isdigit()):
            break
        words.append("-" * excluded + word)
    for length in range(len(words), 0, -1):
        if term := _named(" ".join(words[:length]), view, alone=False):
            return term, length
    word = words[0].strip(_EDGE_PUNCTUATION)
    # The stemmer takes "GPUs" for a singular like "bus".
    return Term("word", word[:-1] if word.lower() == "gpus" else word), 1


def _named(text: str, view: View, *, alone: bool) -> Term | None:
    text = text.strip(_EDGE_PUNCTUATION)
    if '"' in text or (text.startswith("-") and not (alone and len(text) > 8)) or _EXCLUSION.search(text):
        return None
    # In "2 GPUs" or "CUDA 12" the number is no error code.
    is_quantity = not alone and _QUANTITY.fullmatch(text.lower())
    if not is_quantity and (errors := errors_coded(text)):
        return Term("error", text, values=errors, also_text=text.isdigit() and not alone)
    # Messages such as "timeout" are everyday words too, so only those of errors that have cases count.
    bitmaps = view.bitmaps
    if errors := [one for one in errors_printing(text) if bitmaps.live.intersect(bitmaps.having("error", [one]))]:
        return Term("error", text, values=errors, also_text=True)
    # 470 and 580 are driver branches more often than they are Radeons, and "T4 2" is no model.
    is_loose_number = _LOOSE_NUMBER.fullmatch(text) and not _GPU_SERIES.match(text.lower())
    if not is_loose_number and (gpu := gpu_named(text)):
        return Term("gpu", text, values=[gpu["name"]])
    return None


def _corrected(term: Term, view: View) -> Term:
    """A word that no case holds becomes the nearest word that one does, or the commonest that it begins."""
    if term.stems[0] in view.bitmaps.common_words:
        return term
    words, searcher = WORDS.analyze(term.text), view.searcher
    if len(words) != 1 or len(words[0]) < 4 or not words[0].isalpha() or searcher.doc_freq("text", term.stems[0]):
        return term
    word = words[0]
    known = {
        found: count
        for letter in set(word[:2])
        for found, count in searcher.terms_with_prefix("spelling", letter, tantivy.Query.all_query())
    }
    near = extract(word, list(known), scorer=OSA.distance, score_cutoff=1 if len(word) < 8 else 2, limit=None)
    choices = [(distance, -known[found], found) for found, distance, _ in near]
    choices += [(3, -count, found) for found, count in known.items() if found.startswith(word)]
    if not choices:
        return term
    best = min(choices)[2]
    better = _named(best, view, alone=False) or Term("word", best)
    better.typed = term.text
    return better


def _label(kind: str, value: str) -> str:
    error = get_error(value) if kind == "error" else None
    return f"{error_label(value)}: {error['title']}" if error else value
