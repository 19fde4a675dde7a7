"""The parts of a case that the index keeps ready."""

import math
from collections.abc import Callable
from typing import Any

from kb.search.keys import failing_environments
from kb.search.text import is_named, words_of

Json = dict[str, Any]

FIELD_BREAK = "\0"
_LISTED = (
    *("id", "slug", "title", "summary", "errors", "action", "evidence", "status", "kind", "cause", "visibility"),
    *("revision", "updated"),
)
_PROSE = ("symptom", "root_cause", "log", "fix", "check")
_COMPARED = (
    *("slug", "revision", "errors", "signatures", "environments", "versions"),
    *("action", "cause", "kind", "likelihood", "evidence", "visibility"),
)


def card(case: Json) -> Json:
    """As lists show it."""
    gpus = dict.fromkeys(environment["gpu"] for environment in failing_environments(case) if "gpu" in environment)
    return {name: case[name] for name in _LISTED} | {"gpus": list(gpus)}


def prose(case: Json) -> str:
    """What snippets are cut from, the likeliest field first."""
    return FIELD_BREAK.join([case[name] for name in _PROSE])


def traits(case: Json) -> Json:
    """What a diagnosis compares with a log."""
    failing, title = failing_environments(case), case["title"]
    names = {name for one in failing for name in one.get("software", {})}
    names |= {entry["software"] for entry in case["versions"]} - {"driver", "cuda"}
    names |= {word.lower() for one in failing for word in one.get("os", "").split() if word.isalpha()}
    title_words = words_of([title, title.replace(" ", "", 1)]) if names else frozenset()
    return {name: case[name] for name in _COMPARED} | {
        "log": "" if case["signatures"] else case["log"],
        "log_words": list(words_of([case["log"]])),
        "software": sorted(names),
        "software_in_title": sorted(name for name in names if is_named(name, title_words)),
        "commonness": commonness(case),
    }


def commonness(case: Json) -> float:
    """The author's judgement, and the number of reports: all that we know of how often a cause is the one."""
    reports = min(len(case["sources"]) + bool(case["reproducer"]), 5)
    return {"usual": 2.0, "rare": -1.5}.get(case["likelihood"], 0.0) + 0.5 * math.log(reports or 1)


EXCERPTS: dict[str, Callable[[Json], Any]] = {"card": card, "prose": prose, "traits": traits}
