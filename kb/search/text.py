"""The text index's schema, and how text becomes its terms."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Any

import tantivy
from pyroaring import BitMap
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from kb.catalog.errors import get_error
from kb.search.keys import all_keys, is_countable


def _lower_case_words() -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(80))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold())


# Both split identifiers, and a query's `sm_90` or `535.104.05` is then matched as a phrase.
WORDS = _lower_case_words().build()
STEMS = _lower_case_words().filter(Filter.stemmer("english")).build()
_TERMS_WORTH_A_SET = 100
_FOUR_DIGITS = re.compile(r"(?:\D*\d){4}")


def words_of(lines: Iterable[str]) -> frozenset[str]:
    """Numbers and addresses differ between two logs of one cause, so they don't count."""
    words = {word for word in set(WORDS.analyze("\n".join(lines))) if len(word) > 2 and word[0].isalpha()}
    return frozenset(words - {word for word in filterfalse(str.isalpha, words) if _FOUR_DIGITS.match(word)})


def is_named(package: str, words: frozenset[str]) -> bool:
    parts = _words_of_name(package)
    return bool(parts) and (parts <= words or package.removeprefix("py") in words)


@lru_cache(maxsize=4096)
def _words_of_name(name: str) -> frozenset[str]:
    return words_of([name])


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("number", indexed=True, fast=True)
    builder.add_text_field("head", tokenizer_name="stems")
    builder.add_text_field("text", tokenizer_name="stems")
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("log", tokenizer_name="words", index_option="freq")
    builder.add_text_field("spelling", tokenizer_name="words", index_option="basic")
    return builder.build()


SCHEMA = _schema()


def open_text_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index(SCHEMA, str(folder))
    index.register_tokenizer("words", WORDS)
    index.register_tokenizer("stems", STEMS)
    index.config_reader("manual")
    return index


def whole_text(case: dict[str, Any]) -> str:
    environments = (
        " ".join(str(environment.get(name, "")) for name in ("gpu", "driver", "cuda", "os", "note"))
        + "".join(f" {name} {version}" for name, version in environment.get("software", {}).items())
        for environment in case["environments"]
    )
    errors = (
        f"{error['title']} {' '.join(error['messages'])}" for error in filter(None, map(get_error, case["errors"]))
    )
    return "\n".join(
        [
            *(case[name] for name in ("title", "summary", "symptom", "log", "root_cause", "check", "fix", "slug")),
            *(hypothesis["text"] for hypothesis in case["hypotheses"]),
            *environments,
            *errors,
            case["kind"] or "",
        ]
    )


def text_document(case: dict[str, Any]) -> tantivy.Document:
    text = whole_text(case)
    document = tantivy.Document()
    document.add_unsigned("number", case["revision"])
    document.add_text("head", f"{case['title']}\n{case['summary']}")
    document.add_text("text", text)
    for tag in {f"{key.field}={key.value}" for key in all_keys(case) if is_countable(key)}:
        document.add_text("tag", tag)
    document.add_text("log", case["log"])
    document.add_text("spelling", text)
    return document


def stems_query(field: str, stems: list[str]) -> tantivy.Query:
    if len(stems) > 1:
        return tantivy.Query.phrase_query(SCHEMA, field, list(stems))
    return tantivy.Query.term_query(SCHEMA, field, stems[0], "freq") if stems else tantivy.Query.empty_query()


def tags_query(field: str, values: list[str]) -> tantivy.Query:
    """Cases with any of these values, all of which a facet must be able to count."""
    return _any_of("tag", [f"{field}={value}" for value in values])


def numbers_query(numbers: list[int]) -> tantivy.Query:
    return _any_of("number", numbers)


def _any_of(field: str, terms: list[str] | list[int]) -> tantivy.Query:
    if len(terms) > _TERMS_WORTH_A_SET:
        return tantivy.Query.term_set_query(SCHEMA, field, terms)
    each = (tantivy.Query.term_query(SCHEMA, field, term, "basic") for term in terms)
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, query) for query in each])


def ranked_numbers(searcher: tantivy.Searcher, query: tantivy.Query, limit: int) -> list[int]:
    hits = searcher.search(query, max(limit, 1), count=False).hits
    return searcher.fast_field_values("number", [address for _, address in hits])  # type: ignore[return-value]


def all_numbers(searcher: tantivy.Searcher, query: tantivy.Query) -> BitMap:
    return BitMap(ranked_numbers(searcher, tantivy.Query.const_score_query(query, 1.0), searcher.num_docs))
