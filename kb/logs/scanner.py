"""Finds the few rows of a log that matter, and reads each with only the rules that could match it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice

from ahocorasick_rs import BytesAhoCorasick, Implementation

from kb.logs import codes, collectives, environment, failures, health, paraphrases, processes, targets, xids
from kb.logs.anchors import cue_of, cues_in, pattern_anchors, phrase_anchor, signature_anchors, squeeze
from kb.logs.blocks import Block
from kb.logs.cleaning import printable
from kb.logs.harmless import is_harmless
from kb.logs.rows import LONGEST_ROW, Row, Rule, regex
from kb.logs.signatures import BadSignature, signature_matches
from kb.logs.spellings import Spelling, catalogue_spellings, read_spellings

# In this order, since a number or paraphrase gives way to an error that the row has already named.
_RULES = [
    rule
    for module in (codes, xids, paraphrases, processes, failures, health, collectives, environment, targets)
    for rule in module.RULES
]
_LONGEST_ANCHOR = 24
_LARGEST_FAST_AUTOMATON = 300_000  # bytes of anchors; it takes about 250 times as much memory
_SHORT_LOG = 2**14
_WINDOW_STEP = 600
_MOST_MATCHES = 16  # of one rule in one row

Target = int | Spelling | str  # the position of a rule, a spelling from the catalogue, or a signature


Cues = set[bytes] | None
# Given cues, at least the signatures that are filed under them; given None, all.
Signatures = Callable[[Cues], Iterable[str]]


def scanner_for(signatures: Signatures, whole_log: bytes | None) -> "Scanner":
    """A short log gets a scanner of its own, since building one for every anchor takes far longer than reading it."""
    if whole_log is None or len(whole_log) > _SHORT_LOG:
        return _full_scanner(frozenset(signatures(None)))
    cues = cues_in(whole_log)
    return Scanner(cues, signatures(cues))


@lru_cache(maxsize=2)  # one for each audience
def _full_scanner(signatures: frozenset[str]) -> "Scanner":
    return Scanner(None, signatures)


class Scanner:
    """Safe to share between threads."""

    def __init__(self, cues: Cues, signatures: Iterable[str]) -> None:
        built_in = _built_in_anchors()
        anchors = [
            pair for cue in (built_in if cues is None else sorted(built_in.keys() & cues)) for pair in built_in[cue]
        ]
        anchors += [(anchor, signature) for signature in sorted(signatures) for anchor in signature_anchors(signature)]
        targets: dict[bytes, list[Target]] = defaultdict(list)
        for anchor, target in anchors:
            targets[anchor[-_LONGEST_ANCHOR:]].append(target)
        self._anchors, self._targets = list(targets), list(targets.values())
        self._automaton = BytesAhoCorasick(self._anchors, implementation=Implementation.ContiguousNFA)

    @cached_property
    def _bulk_automaton(self) -> BytesAhoCorasick:
        """Half as fast again, but too slow to build for a short log."""
        if sum(map(len, self._anchors)) > _LARGEST_FAST_AUTOMATON:
            return self._automaton
        return BytesAhoCorasick(self._anchors, implementation=Implementation.DFA)

    def rows_to_read(self, rows: bytes, *, bulk: bool = False) -> list[int]:
        """The positions of the rows that hold an anchor."""
        squeezed = squeeze(rows)
        found, index, row_start = [], -1, 0
        for _, start, _ in (self._bulk_automaton if bulk else self._automaton).find_matches_as_indexes(squeezed):
            if start >= row_start:
                index += squeezed.count(b"\n", row_start, start) + 1
                row_start = squeezed.index(b"\n", start) + 1
                found.append(index)
        return found

    def read(self, block: Block, index: int) -> Iterator[Row]:
        """Reads a row; a long one in overlapping windows, each error counting once."""
        raw = block.rows[index]
        seen: set[str] = set()
        windows: set[bytes] = set()
        for start in range(0, max(len(raw) - LONGEST_ROW, 0) + _WINDOW_STEP, _WINDOW_STEP):
            window = raw[start : start + LONGEST_ROW]
            squeezed = squeeze(window) + b"\n"
            if squeezed in windows:
                continue
            windows.add(squeezed)
            if found := self._automaton.find_matches_as_indexes(squeezed, overlapping=True):
                targets = dict.fromkeys(target for anchor, _, _ in found for target in self._targets[anchor])
                text = _whole_words(printable(window), start > 0, start + LONGEST_ROW < len(raw))
                row = _apply(list(targets), Row(block, index, text))
                row.errors = [error for error in row.errors if error not in seen]
                seen.update(row.errors)
                yield row


def _whole_words(text: str, cut_before: bool, cut_after: bool) -> str:
    """Half a number or symbol would be another error."""
    if cut_before:
        text = regex(r"^[\w.]{1,80}").sub("", text)
    return text[:-80] + regex(r"[\w.]+$").sub("", text[-80:]) if cut_after else text


def _apply(targets: list[Target], row: Row) -> Row:
    read_spellings([target for target in targets if isinstance(target, Spelling)], row)
    for position in sorted(target for target in targets if isinstance(target, int)):
        rule: Rule = _RULES[position]
        for match in islice(regex(rule.pattern).finditer(row.text), _MOST_MATCHES):
            rule.read(match, row)
    if (row.errors or row.is_failure) and is_harmless(row):
        row.errors, row.is_failure, row.is_watchdog = [], False, False
    row.signatures = [target for target in targets if isinstance(target, str) and _matches(target, row)]
    return row


def _matches(signature: str, row: Row) -> bool:
    try:
        return signature_matches(signature, row.text) or ("^" in signature and signature_matches(signature, row.body))
    except BadSignature:
        return False


@cache
def _built_in_anchors() -> dict[bytes, list[tuple[bytes, Target]]]:
    """By their cues."""
    by_cue: dict[bytes, list[tuple[bytes, Target]]] = defaultdict(list)
    for position, rule in enumerate(_RULES):
        for anchor in pattern_anchors(rule.pattern):
            by_cue[cue_of(anchor)].append((anchor, position))
    for spelling in catalogue_spellings():
        by_cue[cue_of(anchor := phrase_anchor(spelling.text))].append((anchor, spelling))
    return dict(by_cue)
