"""Guides for failures that print no error, and the queries that lead to them."""

from functools import cache
from typing import Any

import orjson

from kb.paths import GUIDES
from kb.search.text import STEMS


@cache
def all_guides() -> dict[str, dict[str, Any]]:
    return {guide["slug"]: guide for guide in orjson.loads((GUIDES / "index.json").read_bytes())}


def guide_text(slug: str) -> str:
    return (GUIDES / f"{slug}.md").read_text()


def guides_for(query: str) -> list[dict[str, str]]:
    """A guide fits when the query holds every word of one of its cues; longer cues count for more."""
    stems = set(STEMS.analyze(query))
    if not (held := [(slug, len(cue)) for stem in stems for slug, cue in _cues().get(stem, ()) if cue <= stems]):
        return []
    scores = dict.fromkeys(all_guides(), 0)
    for slug, length in held:
        scores[slug] += length
    fitting = sorted((slug for slug, score in scores.items() if score), key=lambda slug: -scores[slug])
    return [{name: all_guides()[slug][name] for name in ("slug", "title", "summary")} for slug in fitting]


@cache
def _cues() -> dict[str, set[tuple[str, frozenset[str]]]]:
    """Each under one of its words."""
    cues: dict[str, set[tuple[str, frozenset[str]]]] = {}
    for slug, guide in all_guides().items():
        for cue in map(frozenset, map(STEMS.analyze, guide["cues"])):
            cues.setdefault(min(cue), set()).add((slug, cue))
    return cues
