"""What a read log offers to rank cases by."""

import math
from functools import lru_cache

from tantivy import Searcher

from kb.catalog.errors import get_error
from kb.diagnosis.compatibility import IMPLIED_ERRORS
from kb.diagnosis.responsibility import is_damage
from kb.diagnosis.twins import twins_of
from kb.logs.anchors import signature_cues
from kb.logs.report import Finding, Report
from kb.search.index import View
from kb.search.signatures import cases_by_signature
from kb.search.text import words_of

_MOST_LINES = 40
_RARE = math.log(35)  # In fewer than one case's log in 35.


class Clues:
    def __init__(self, report: Report, findings: list[Finding], view: View) -> None:
        self.report = report
        latest = [error for error in report.errors if error.incident == 0]
        # A lost GPU needs explaining even where something else went wrong first.
        leading = (error.id for error in latest if error.role == "first" or is_damage(get_error(error.id) or {}))
        self.first_errors = list(dict.fromkeys(leading))
        self.later_errors = {error.id for error in latest} - set(self.first_errors)
        self.twin_errors = {twin for error in self.first_errors for twin in twins_of(error)}
        self.implied_errors = {IMPLIED_ERRORS[finding.code] for finding in findings if finding.code in IMPLIED_ERRORS}
        current = report.signatures.keys() - report.stale_signatures
        cues = {cue for signature in current for cue in signature_cues(signature)}
        filed = cases_by_signature(view.bitmaps.shelf, view.bitmaps.live, cues)
        self.signatures = {signature: filed[signature] for signature in sorted(current & filed.keys())}
        faults = [error.text for error in latest if error.role == "first"]
        faults += [
            line.text
            for line in (
                *report.failure_lines,
                *(report.signatures[one] for one in self.signatures.keys() - report.echo_signatures),
            )
        ]
        context = [line.text for line in (*report.excerpt, *report.key_lines)]
        # Findings lead to cases too, but are in our own words.
        self.logged_words = words_of([*faults[:_MOST_LINES], *context])
        faults += [finding.text for finding in report.findings if finding.action]
        self.fault_words = words_of(faults[:_MOST_LINES])
        self.words = self.fault_words | self.logged_words
        known = filter(None, map(get_error, self.first_errors))
        self.error_words = words_of(text for error in known for text in (*error["symbols"], *error["messages"]))
        environment = report.environment
        self.software_words = self.words | words_of([*environment.software, environment.os or ""])
        # The error's own message is scored apart, and would favour whichever case has the shortest log.
        self.telling_words = self.fault_words - self.error_words
        self.weights = _weights_in(view.searcher)
        self.fault_weight, self.telling_weight = (
            self.weights.total(self.fault_words),
            self.weights.total(self.telling_words),
        )

    def shares_a_rare_word(self, words: frozenset[str]) -> bool:
        return any(self.weights[word] > _RARE for word in words & self.telling_words & self.logged_words)


class _Weights(dict[str, float]):
    """The fewer cases' logs hold a word, the more it says. Only words that some case holds are kept."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._cases = searcher, searcher.num_docs

    def __missing__(self, word: str) -> float:
        holding = min(self._searcher.doc_freq("log", word), self._cases)
        weight = math.log((self._cases + 2) / (holding + 1))
        return self.setdefault(word, weight) if holding else weight

    def held(self, words: frozenset[str]) -> list[str]:
        return [word for word in words if word in self or self._searcher.doc_freq("log", word)]

    def total(self, words: frozenset[str]) -> float:
        return sum(map(self.__getitem__, words))


_weights_in = lru_cache(maxsize=2)(_Weights)  # one for each audience
