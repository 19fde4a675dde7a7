"""A case with its errors or GPUs filled in is taken at its word; one without is found by what its text mentions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from kb.catalog.errors import all_errors, error_label, families
from kb.catalog.gpus import all_gpus
from kb.search.keys import Key, lookup_value
from kb.search.text import STEMS

_NUMBER = "#"


def mention_field(kind: str) -> str:
    return f"mentioned {kind}"


def mention_keys(case: dict[str, Any]) -> Iterator[Key]:
    for kind in [kind for kind, given in (("error", case["errors"]), ("gpu", case["environments"])) if not given]:
        stems, phrases = STEMS.analyze(f"{case['title']}\n{case['symptom']}\n{case['log']}"), _phrases(kind)
        for start, opening in enumerate(stems):
            for length, named in phrases[opening].items() if opening in phrases else ():
                end = start + length
                found = named.get(tuple(stems[start:end]), [])
                if end < len(stems) and stems[end].isdigit():
                    found = [*found, *(family + stems[end] for family in named.get((*stems[start:end], _NUMBER), ()))]
                yield from (Key(mention_field(kind), lookup_value(kind, value)) for value in found)


@cache
def _phrases(kind: str) -> dict[str, dict[int, dict[tuple[str, ...], list[str]]]]:
    """What each phrase names, filed by its first word and its length."""
    phrases: dict[str, dict[int, dict[tuple[str, ...], list[str]]]] = defaultdict(dict)
    for value, spelling, *number in _error_spellings() if kind == "error" else ((name, name) for name in all_gpus()):
        if stems := STEMS.analyze(spelling):
            phrases[stems[0]].setdefault(len(stems), {}).setdefault((*stems, *number), []).append(value)
    return dict(phrases)


def _error_spellings() -> Iterator[tuple[str, ...]]:
    for error_id, error in all_errors().items():
        for spelling in {error_label(error_id), f"error {error['key']}", *error["symbols"]}:
            yield error_id, spelling
    # New drivers add numbers that the catalogue lacks.
    for family, entry in families().items():
        yield from ((f"{family}:", opening, _NUMBER) for opening in (entry["name"], "error"))
