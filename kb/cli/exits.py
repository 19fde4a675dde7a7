"""Exit codes. A scheduler acts on these, so they never change meaning."""

lazy from django.core.exceptions import ImproperlyConfigured

lazy from kb.exchange.refusals import refusal_for

OK = 0
FAILED = 1
MISUSE = 2
BY_FAULT = {None: OK, "job": 10, "node": 20, "unknown": 30}


def explained(error: Exception) -> tuple[int, str]:
    """The exit code and message for an expected failure. Anything else is a bug, and is raised again."""
    if refusal := refusal_for(error):
        hint = " Check DATABASE_URL, or the folder in GPUKB_DATA_DIR." if refusal.status == 503 else ""
        return FAILED if refusal.status == 503 else MISUSE, refusal.detail + hint
    if isinstance(error, ImproperlyConfigured):
        return MISUSE, str(error)
    if isinstance(error, OSError):
        return FAILED, f"{error.filename}: {error.strerror}" if error.filename else str(error)
    raise error
