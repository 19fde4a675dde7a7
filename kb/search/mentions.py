"""A case with its errors or GPUs filled in is taken at its word; one without is found by what its text mentions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from kb.catalog.errors import all_errors, error_label, families, get_error
from kb.catalog.gpus import all_gpus
from kb.search.keys import Key
from kb.search.text import STEMS


def mention_field(kind: str) -> str:
    return f"mentioned {kind}"


def mentions_of(kind: str, value: str) -> list[str]:
    """The phrases, as stems, that mention an error or a GPU."""
    error = get_error(value) if kind == "error" else None
    spellings = [error_label(value), f"error {error['key']}", *error["symbols"]] if error else [value]
    return [" ".join(STEMS.analyze(spelling)) for spelling in spellings]


def mention_keys(case: dict[str, Any]) -> Iterator[Key]:
    for kind in [kind for kind, given in (("error", case["errors"]), ("gpu", case["environments"])) if not given]:
        stems = STEMS.analyze(f"{case['title']}\n{case['symptom']}\n{case['log']}")
        form, known = _form(stems), _forms(kind)
        for start, opening in enumerate(form):
            for length, forms in known[opening].items() if opening in known else ():
                if form[start : start + length] in forms:
                    yield Key(mention_field(kind), " ".join(stems[start : start + length]))


def _form(stems: list[str]) -> tuple[str, ...]:
    """Any number will do, since new drivers add errors that the catalogue lacks."""
    return tuple(["#" if stem.isdigit() else stem for stem in stems])


@cache
def _forms(kind: str) -> dict[str, dict[int, set[tuple[str, ...]]]]:
    """By their first word and their length."""
    values = [*all_errors(), *(f"{family}:1" for family in families())] if kind == "error" else list(all_gpus())
    forms: dict[str, dict[int, set[tuple[str, ...]]]] = defaultdict(dict)
    for value in values:
        for form in filter(None, (_form(phrase.split()) for phrase in mentions_of(kind, value))):
            forms[form[0]].setdefault(len(form), set()).add(form)
    return dict(forms)
