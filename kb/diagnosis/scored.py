from dataclasses import dataclass, field
from typing import Any

from kb.catalog.ranges import Standing


@dataclass
class Scored:
    """A case's standing against one log, and why."""

    case: dict[str, Any]  # while it is ranked, only its `traits`
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)
    # Whether more than a loose likeness of wording ties the case to the log.
    fits: bool = False
    # Whether the log holds a signature of this case and of no other.
    particular: bool = False
    standings: dict[str, Standing] = field(default_factory=dict)

    def add(self, points: float, reason: str = "") -> None:
        self.score += points
        if reason:
            self.reasons.append(reason)
