"""Incidents: the faults that belong together, and which of them came first."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from kb.logs.collectives import Collectives
from kb.logs.prefixes import Stamp, device_of, host_of, rank_of
from kb.logs.report import Finding, Line
from kb.logs.rows import Row, regex

WATCHDOG = "watchdog"  # stands in for an error id on the line of a timeout
MOST_FAILURE_LINES = 20
_MOST_PLACES = 200  # beyond this, an error is counted without its host, rank and device
_MOST_FAULTS = 1000
_MOST_FINDINGS = 20
_CONSEQUENCES = {
    "xid:45", "xid:154", "cuda:4", "hip:4", "cuda:901", "hip:901", "nccl:ncclRemoteError", "ibv:IBV_WC_WR_FLUSH_ERR",
}  # fmt: skip
# These say only that something beneath them failed.
_WRAPPERS = {"xid:43", "nccl:ncclUnhandledCudaError", "nccl:ncclSystemError", "nccl:ncclInternalError"}
_ENDINGS = {"signal:SIGABRT", "signal:SIGTERM"}


class Standing(IntEnum):
    """How good a candidate for the first fault something is. Order in time decides only between equals."""

    FAULT = 0
    WRAPPER = 1
    WARNING = 2
    DEATH = 3
    CONSEQUENCE = 4
    ENDING = 5


@dataclass
class Sighting:
    """A line that may be quoted in the report, with what is needed to show and reread it."""

    line: Line
    order: int
    stamp: Stamp | None
    support: list[Line]
    excerpt: list[Line]

    @classmethod
    def of(cls, row: Row, order: int, *, with_excerpt: bool) -> Sighting:
        excerpt = (
            [*row.neighbours(range(-6, 0)), row.line, *row.neighbours(range(1, 7))] if with_excerpt else [row.line]
        )
        return cls(row.line, order, row.stamp, row.support, excerpt)


Place = tuple[str | None, int | None, str | None]  # host, rank, device


@dataclass
class Fault:
    id: str
    place: Place
    first: Sighting
    standing: Standing
    count: int = 0
    earliest: Stamp | None = None
    latest: Stamp | None = None

    def repeat(self, count: int, stamps: Iterable[Stamp | None]) -> None:
        self.count += count
        if known := [stamp for stamp in (self.earliest, self.latest, *stamps) if stamp]:
            self.earliest = min(known, key=lambda stamp: stamp.seconds)
            self.latest = max(known, key=lambda stamp: stamp.seconds)


@dataclass(eq=False)
class Incident:
    faults: dict[tuple[str, Place], Fault] = field(default_factory=dict)
    failures: dict[str, Sighting] = field(default_factory=dict)  # by their text without its numbers
    watchdog: Sighting | None = None
    signatures: dict[str, Sighting] = field(default_factory=dict)
    signature_errors: dict[str, set[str | None]] = field(default_factory=dict)  # the errors on their lines
    findings: dict[Finding, list[Line]] = field(default_factory=dict)
    collectives: Collectives = field(default_factory=Collectives)
    start: Stamp | None = None
    end: Stamp | None = None

    def __bool__(self) -> bool:
        return bool(self.faults or self.failures or self.signatures or self.findings)

    def add(self, row: Row, order: int) -> list[Fault]:
        """Takes in a row, and returns the faults to which any repeats of it count."""
        place = place_of(row) if row.errors or row.is_watchdog or row.is_about_ranks else (None, None, None)
        faults = [self._fault(error_id, place, row, order) for error_id in row.errors]
        if row.is_watchdog or row.is_about_ranks:
            self.collectives.add(row, place[1])
        if row.is_watchdog and not row.errors:
            self.watchdog = self.watchdog or Sighting.of(row, order, with_excerpt=True)
        if row.is_failure and not row.errors and len(self.failures) < MOST_FAILURE_LINES:
            kind = ("watchdog " if row.is_watchdog else "") + regex(r"\w*\d\w*").sub("", row.body)
            if kind not in self.failures:
                self.failures[kind] = Sighting.of(row, order, with_excerpt=True)
        for signature in row.signatures:
            if signature not in self.signatures:
                self.signatures[signature] = Sighting.of(row, order, with_excerpt=not self.signatures)
            self.signature_errors.setdefault(signature, set()).update(
                row.errors or [WATCHDOG if row.is_watchdog else None]
            )
        for finding in row.findings:
            if len(self.findings) < _MOST_FINDINGS:
                self.findings.setdefault(finding, [row.line, *row.support])
        return [fault for fault in faults if fault]

    def _fault(self, error_id: str, place: Place, row: Row, order: int) -> Fault | None:
        if (error_id, place) not in self.faults and len(self.faults) >= _MOST_PLACES:
            place = None, None, None
        standing = _standing(error_id, row)
        if not (fault := self.faults.get((error_id, place))):
            if len(self.faults) >= _MOST_FAULTS:
                return None
            first = Sighting.of(row, order, with_excerpt=len(self.faults) < _MOST_PLACES)
            fault = self.faults[error_id, place] = Fault(error_id, place, first, standing)
        elif standing < fault.standing:
            fault.first, fault.standing = Sighting.of(row, order, with_excerpt=True), standing
        fault.repeat(1, [row.stamp])
        return fault

    def absorb(self, other: Incident) -> None:
        for key, fault in other.faults.items():
            if (known := self.faults.setdefault(key, fault)) is not fault:
                known.repeat(fault.count, [fault.earliest, fault.latest])
        self.failures = other.failures | self.failures
        self.signatures = other.signatures | self.signatures
        self.findings = other.findings | self.findings
        self.watchdog = self.watchdog or other.watchdog
        if other.collectives.waiting or other.collectives.enqueued:
            self.collectives = other.collectives
        for signature, errors in other.signature_errors.items():
            self.signature_errors.setdefault(signature, set()).update(errors)


def place_of(row: Row) -> Place:
    rank = rank_of(row.text)
    if rank is None and (named := regex(r"rank[_-]?(\d{1,6})(?!\d)").search(row.block.file or "")):
        rank = int(named[1])
    return host_of(row.text), rank, device_of(row.text)


def _standing(error_id: str, row: Row) -> Standing:
    if error_id in _ENDINGS:
        return Standing.ENDING
    if error_id in _CONSEQUENCES or (row.has("caused by previous") and error_id == row.errors[0]):
        return Standing.CONSEQUENCE
    if error_id.startswith(("signal:", "ntstatus:")):
        return Standing.DEATH
    if error_id in _WRAPPERS:
        return Standing.WRAPPER
    return Standing.WARNING if row.is_warning else Standing.FAULT
