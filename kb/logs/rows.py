"""One row of a log while rules look at it, and what they found in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from kb.logs.blocks import Block
from kb.logs.cleaning import printable
from kb.logs.prefixes import Stamp, body_of, stamp_of
from kb.logs.report import Finding, Line

LONGEST_ROW = 1000
REACH = 16  # how many rows away a neighbour may be; lines further from every anchor may go unread


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, since a short log needs few of the patterns and the command line starts cold."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


class Fact(NamedTuple):
    """Something that the log says of its environment. Of two values for one name, the weightier wins."""

    name: str
    value: str
    weight: int = 1


@dataclass
class Row:
    block: Block
    index: int
    text: str
    errors: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    is_failure: bool = False  # a GPU failure, whether or not it has a catalogue error
    is_watchdog: bool = False
    is_boot: bool = False
    is_about_ranks: bool = False
    support: list[Line] = field(default_factory=list)  # the neighbours without which it would read differently

    @cached_property
    def line(self) -> Line:
        return Line(self.block.file, self.block.number(self.index), self.text)

    @cached_property
    def body(self) -> str:
        return body_of(self.text)

    @cached_property
    def stamp(self) -> Stamp | None:
        return stamp_of(self.text)

    @property
    def shows_trouble(self) -> bool:
        return bool(self.errors or self.is_failure or self.signatures)

    @property
    def is_warning(self) -> bool:
        """NCCL calls even its fatal errors warnings."""
        return bool(self.has(r"(?<!NCCL )(?-i:\bWARN(?:ING)?\b|Warning: |: W |\[W[:\d ]|level=warn)"))

    def has(self, pattern: str) -> re.Match[str] | None:
        return regex(pattern).search(self.text)

    def add_error(self, error_id: str) -> None:
        if error_id not in self.errors:
            self.errors.append(error_id)

    def neighbours(self, offsets: Iterable[int]) -> Iterator[Line]:
        for offset in offsets:
            assert abs(offset) <= REACH
            if place := self.block.locate(self.index + offset):
                block, index = place
                yield Line(block.file, block.number(index), printable(block.rows[index][:LONGEST_ROW]))

    def near(self, pattern: str, offsets: Iterable[int]) -> re.Match[str] | None:
        """The first match among the neighbours. The reading then depends on that line, so it is kept."""
        for line in self.neighbours(offsets):
            if match := regex(pattern).search(line.text):
                self.support.append(line)
                return match
        return None


def above(count: int) -> range:
    return range(-1, -count - 1, -1)


Reading = Callable[[re.Match[str], Row], None]


class Rule(NamedTuple):
    pattern: str
    read: Reading


class Rules(list[Rule]):
    def on(self, *patterns: str) -> Callable[[Reading], Reading]:
        def register(read: Reading) -> Reading:
            self.extend(Rule(pattern, read) for pattern in patterns)
            return read

        return register
