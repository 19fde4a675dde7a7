"""Scores cases against a log. General rules over case data: nothing here knows any particular case."""

import math
from collections.abc import Iterable

from pyroaring import BitMap
from tantivy import Occur, Query

from kb.catalog.errors import error_label
from kb.diagnosis.clues import Clues
from kb.diagnosis.fit import score_fit
from kb.diagnosis.scored import Scored
from kb.logs.signatures import compile_signature, signature_matches
from kb.search.bitmaps import union
from kb.search.index import View
from kb.search.matching import best_of
from kb.search.text import ranked_numbers, stems_query

_CANDIDATES = 60
_TEXT_CANDIDATES = 10
_QUERY_WORDS = 24
_SIMILAR_ENOUGH, _LOOSELY_SIMILAR = 0.5, 0.2
# About one rare word's weight: two short lines can share that much by chance.
_CHANCE_WEIGHT = 4.0
_EVIDENCE = {"reproduced": 0.7, "confirmed": 0.5, "suspected": -0.5, "unknown": -1.0}


def rank_cases(view: View, clues: Clues) -> list[Scored]:
    """The cases that fit or, if none does, those that are at least worded alike."""
    ranked = []
    for case in view.records.of("traits", _candidates(view, clues)).values():
        scored = Scored(case)
        by_signature, by_error = _score_signatures(scored, clues), _score_errors(scored, clues)
        words = frozenset(case["log_words"])
        similarity = _score_text(scored, words, clues)
        scored.fits = by_signature or by_error or similarity >= _SIMILAR_ENOUGH
        if scored.fits or (similarity >= _LOOSELY_SIMILAR and clues.shares_a_rare_word(words)):
            ranked.append(scored)
    ranked = [one for one in ranked if one.fits] or ranked
    for scored in ranked:
        score_fit(scored, clues)
        scored.add(_EVIDENCE[scored.case["evidence"]] + scored.case["commonness"])
    return sorted(ranked, key=lambda scored: (-scored.score, scored.case["slug"]))


def _candidates(view: View, clues: Clues) -> BitMap:
    telling = _rarest_first(clues.weights.held(clues.fault_words), clues)[:_QUERY_WORDS]
    query = Query.boolean_query([(Occur.Should, stems_query("log", [word])) for word in telling])
    errors = [*clues.first_errors, *clues.implied_errors, *(error for error, _ in clues.twin_errors)]
    groups = [
        union(cases for cases in clues.signatures.values() if len(cases) == 1),
        union(clues.signatures.values()),
        view.bitmaps.having("error", errors) & view.bitmaps.live,
        view.bitmaps.having("error", clues.later_errors) & view.bitmaps.live,
    ]
    candidates = BitMap(ranked_numbers(view.searcher, query, _TEXT_CANDIDATES))
    hints = [("error", errors), ("error", list(clues.later_errors))]
    for group in groups:
        room = max(_CANDIDATES - len(candidates), _TEXT_CANDIDATES)
        best = best_of(view, query, group, room, view.bitmaps.live, hints) if len(group) > room else []
        candidates |= BitMap(best) | group[: room - len(best)] if room > len(best) else BitMap(best)
    return candidates


def _score_signatures(scored: Scored, clues: Clues) -> bool:
    case, points = scored.case, []
    # A case that states no signature still fits the ones that its log holds.
    borrowed = (one for one in clues.signatures if not case["signatures"] and signature_matches(one, case["log"]))
    for signature in case["signatures"] or borrowed:
        if sharing := clues.signatures.get(signature):
            # A slowdown's warning is beside the point in a log that ends in an error.
            is_aside = case["kind"] == "slowdown" and bool(clues.first_errors)
            is_echo = is_aside or signature in clues.report.echo_signatures
            is_own = case["revision"] in sharing
            points.append((0.5 if is_echo else 8.0) + (2.0 / len(sharing) if is_own else -1.0))
            scored.particular |= is_own and len(sharing) == 1 and not is_echo
            line = clues.report.signatures[signature]
            found = compile_signature(signature).search(line.text)
            quote = f": “{found[0][:120]}”" if found else ""
            scored.add(0, f"Line {line.number} {'has its signature' if is_own else 'is in its log too'}{quote}.")
    if points:
        scored.add(max(points) + 1.0 * (len(points) - 1))
    elif case["signatures"]:
        scored.add(-1.5 if case["likelihood"] == "usual" else -2.5, "The log lacks this case's own signature.")
    return bool(points)


def _score_errors(scored: Scored, clues: Clues) -> bool:
    errors = scored.case["errors"]
    first = [error for error in errors if error in clues.first_errors]
    later = [error for error in errors if error in clues.later_errors]
    implied = [error for error in errors if error in clues.implied_errors]
    twins = [error for error in errors if (error, scored.case["cause"]) in clues.twin_errors]
    if first:
        scored.add(5.0 if first[0] == errors[0] else 3.5, f"{error_label(first[0])} is the log's first fault.")
        scored.add(0.5 * (len(first) + len(later) - 1))
    elif twins:
        scored.add(1.5, f"The log's first fault is another library's form of {error_label(twins[0])}.")
    elif later:
        scored.add(1.0, f"{error_label(later[0])} is in the log, but follows an earlier fault.")
    elif errors and not implied:
        scored.add(-1.5 if clues.first_errors else -0.5)
    if implied:
        scored.add(4.0, f"The versions in use lead to {error_label(implied[0])}.")
    return bool(first or twins or later or implied)


def _score_text(scored: Scored, own: frozenset[str], clues: Clues) -> float:
    telling = own - clues.error_words
    similarity = _similarity(telling, clues.telling_words, clues.telling_weight, clues)
    scored.add(6.0 * similarity)
    if similarity >= _LOOSELY_SIMILAR and (rarest := _rarest_first(telling & clues.logged_words, clues)[:4]):
        scored.add(0, f"Its log is worded like yours: {', '.join(rarest)}.")
    is_internal = scored.case["visibility"] == "internal"
    if is_internal and (whole := _similarity(own, clues.fault_words, clues.fault_weight, clues)) > 0.5:
        scored.add(7.0 * whole, "Your team has seen this before.")
    return similarity


def _similarity(own: frozenset[str], faults: frozenset[str], faults_weight: float, clues: Clues) -> float:
    """How alike a case's log and the user's are, from 0 to 1, by their rarer words."""
    if not (shared := own & faults):
        return 0.0
    total = clues.weights.total
    share_of_own = total(own & clues.words) / (total(own) + _CHANCE_WEIGHT)
    return math.sqrt(share_of_own * (total(shared) / (faults_weight + _CHANCE_WEIGHT)))


def _rarest_first(words: Iterable[str], clues: Clues) -> list[str]:
    return sorted(sorted(words), key=clues.weights.__getitem__, reverse=True)
