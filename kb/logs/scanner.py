"""Finds the few rows of a log that matter, and reads each with only the rules that could match it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain, islice

from ahocorasick_rs import BytesAhoCorasick, Implementation

from kb.logs import codes, collectives, environment, failures, health, paraphrases, processes, targets, xids
from kb.logs.anchors import cues_in, pattern_anchors, phrase_anchor, signature_anchors, squeeze, squeeze_keeping_case
from kb.logs.blocks import Block, count_lines
from kb.logs.cleaning import printable
from kb.logs.harmless import is_harmless
from kb.logs.rows import LONGEST_ROW, Row, Rule, regex
from kb.logs.signatures import BadSignature, signature_matches
from kb.logs.spellings import Spelling, catalogue_spellings, read_spellings
lazy from kb.logs.bulk import BulkFinder
lazy from kb.logs.telling import Teller

# In this order, since a number or paraphrase gives way to an error that the row has already named.
_RULES = [
    rule
    for module in (codes, xids, paraphrases, processes, failures, health, collectives, environment, targets)
    for rule in module.RULES
]
_LONGEST_ANCHOR = 24
_SHORT_LOG = 2**14
_MOST_BULK_ANCHORS = 10_000  # Hyperscan takes about 3 KB to compile each
_WINDOW_STEP = 600
_MOST_MATCHES = 16  # of one rule in one row

Target = int | Spelling | str  # the position of a rule, a spelling from the catalogue, or a signature


Cues = list[int] | None
# Given cues, at least the signatures that are filed under them; given None, all.
Signatures = Callable[[Cues], Iterable[str]]


def scanner_for(signatures: Signatures, whole_log: bytes | None) -> Scanner:
    """A short log gets a scanner of its own, since building one for every signature would take far longer."""
    if whole_log is None or len(whole_log) > _SHORT_LOG:
        return _full_scanner(frozenset(signatures(None)))
    return Scanner(signatures(cues_in(whole_log)))


@lru_cache(maxsize=2)  # one for each audience
def _full_scanner(signatures: frozenset[str]) -> Scanner:
    return Scanner(signatures)


class _Finder:
    def __init__(self, anchors: Iterable[tuple[bytes, Target]]) -> None:
        self.targets: dict[bytes, list[Target]] = defaultdict(list)
        for anchor, target in anchors:
            self.targets[anchor[-_LONGEST_ANCHOR:]].append(target)
        self._by_number = list(self.targets.values())
        self.automaton = BytesAhoCorasick(list(self.targets), implementation=Implementation.ContiguousNFA)

    def targets_in(self, squeezed: bytes) -> list[Target]:
        found = self.automaton.find_matches_as_indexes(squeezed, overlapping=True)
        return [target for anchor, _, _ in found for target in self._by_number[anchor]]


class Scanner:
    """Safe to share between threads."""

    def __init__(self, signatures: Iterable[str]) -> None:
        own = _Finder(
            (anchor, signature) for signature in sorted(signatures) for anchor in signature_anchors(signature)
        )
        self._finders = [_built_in_finder(), own]

    @cached_property
    def teller(self) -> Teller:
        return Teller(*(finder.targets for finder in self._finders))

    @cached_property
    def _bulk_finder(self) -> BulkFinder | None:
        anchors = {anchor for finder in self._finders for anchor in finder.targets}
        return BulkFinder(anchors) if len(anchors) <= _MOST_BULK_ANCHORS else None

    def rows_to_read(self, rows: bytes, *, bulk: bool = False) -> list[int]:
        """The positions of the rows that hold an anchor. `bulk` is not for threads: see `BulkFinder`."""
        if bulk and self._bulk_finder:
            squeezed = squeeze_keeping_case(rows)
            ends = self._bulk_finder.ends_in(squeezed)
        else:
            squeezed = squeeze(rows)
            ends = [end for finder in self._finders for _, _, end in finder.automaton.find_matches_as_indexes(squeezed)]
        found, index, row_start = [], -1, 0
        for end in sorted(ends):
            if end > row_start:
                index += count_lines(squeezed[row_start : end - 1]) + 1
                row_start = squeezed.index(b"\n", end - 1) + 1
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
            if targets := dict.fromkeys(target for finder in self._finders for target in finder.targets_in(squeezed)):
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
def _built_in_finder() -> _Finder:
    rules = ((anchor, position) for position, rule in enumerate(_RULES) for anchor in pattern_anchors(rule.pattern))
    return _Finder(chain(rules, ((phrase_anchor(spelling.text), spelling) for spelling in catalogue_spellings())))
