"""What reading a log gives. `dataclasses.asdict` of every part of a report is JSON-ready."""

from dataclasses import dataclass, field
from typing import Literal


class UnreadableLog(ValueError):
    pass


class LogTooLarge(ValueError):
    pass


@dataclass(frozen=True)
class Line:
    file: str | None
    number: int
    text: str


@dataclass
class ErrorEntry:
    """Every report of one error from one device, folded together."""

    id: str
    role: Literal["first", "follow_on"]
    file: str | None
    line: int
    count: int
    host: str | None
    rank: int | None
    device: str | None
    first_time: str | None
    last_time: str | None
    text: str
    incident: int  # 0 is the latest


@dataclass
class Environment:
    gpus: list[str] = field(default_factory=list)
    driver: str | None = None
    cuda: str | None = None
    driver_cuda: str | None = None
    os: str | None = None
    software: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    code: str
    text: str
    action: str | None = None  # None when it only informs


@dataclass
class Report:
    errors: list[ErrorEntry] = field(default_factory=list)  # the latest incident first, and its first fault first
    environment: Environment = field(default_factory=Environment)
    findings: list[Finding] = field(default_factory=list)
    signatures: dict[str, Line] = field(default_factory=dict)  # the first line in the latest incident that has it
    stale_signatures: set[str] = field(default_factory=set)  # matched only in earlier incidents
    echo_signatures: set[str] = field(default_factory=set)  # matched only on lines of follow-on errors
    failure_lines: list[Line] = field(default_factory=list)  # GPU failures that carry no catalogue error
    watchdog_only: bool = False  # a collective timed out, with no first fault beside it
    excerpt: list[Line] = field(default_factory=list)
    key_lines: list[Line] = field(default_factory=list)  # reading these alone gives the same answer
    build_targets: list[str] = field(default_factory=list)  # sm_50, compute_90, gfx906
    device_targets: list[str] = field(default_factory=list)  # 8.6, gfx1031
    rejected_targets: list[str] = field(default_factory=list)  # 8.9, from a compiler that refused compute_89
    lines: int = 0
