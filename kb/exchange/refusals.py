"""What to tell the user about each expected failure, whichever interface they came through."""

from dataclasses import asdict
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError

from kb.faults import (
    CursorVoided,
    Fault,
    Forbidden,
    IndexUnavailable,
    InvalidInput,
    NotFound,
    StaleEdit,
    TooManyRequests,
)
from kb.logs.report import LogTooLarge, UnreadableLog

TOO_LARGE = "The server reads up to 64 MB. For a larger log, run `gpukb diagnose FILE`, which streams any size."
_STATUSES = {
    UnreadableLog: 400,
    Forbidden: 403,
    NotFound: 404,
    CursorVoided: 410,
    TooManyRequests: 429,
}
_CAUSES = {
    "full": "its disk is full",
    "no space": "its disk is full",
    "disk i/o": "its disk cannot be written",
    "file too large": "its disk cannot be written",
    "locked": "another write has held it for too long",
    "readonly": "its file cannot be written",
    "unable to open": "its file cannot be opened",
}


class Refusal(NamedTuple):
    status: int
    detail: str
    faults: tuple[Fault, ...] = ()

    def body(self) -> dict[str, Any]:
        return {"detail": self.detail, "faults": [asdict(fault) for fault in self.faults]}

    def headers(self) -> dict[str, str]:
        return {"Retry-After": "60" if self.status == 429 else "5"} if self.status in (429, 503) else {}


UNEXPECTED = Refusal(500, "gpukb failed. Its log says where.")


def refusal_for(error: BaseException | None) -> Refusal | None:
    """None for a failure that we did not expect, which is a bug."""
    if isinstance(error, InvalidInput):
        return Refusal(400, str(error), error.faults)
    if isinstance(error, StaleEdit):
        return Refusal(412, "This was changed by someone else after you read it. Nothing was saved.")
    if isinstance(error, LogTooLarge):
        return Refusal(413, TOO_LARGE)
    if isinstance(error, OperationalError | InterfaceError):
        return _unavailable("database", error, "it cannot be reached")
    if isinstance(error, IndexUnavailable):
        return _unavailable("search index", error, "it cannot be written")
    return next((Refusal(status, str(error)) for kind, status in _STATUSES.items() if isinstance(error, kind)), None)


def _unavailable(part: str, error: BaseException, otherwise: str) -> Refusal:
    """Never the library's own words, which name hosts, users and paths."""
    cause = next((cause for word, cause in _CAUSES.items() if word in str(error).lower()), otherwise)
    return Refusal(503, f"The {part} is unavailable: {cause}. Try again shortly.")
