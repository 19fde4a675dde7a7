"""The part of a diagnosis that comes from the log alone."""

from typing import Any

from kb.catalog.errors import error_label, get_error
from kb.logs.report import ErrorEntry, Report

Json = dict[str, Any]


def what_was_read(report: Report) -> Json:
    return {
        "errors": [_described(error) for error in report.errors],
        "excerpt": [dict(vars(line)) for line in report.excerpt],
        "key_lines": [line.text for line in report.key_lines],
        "lines": report.lines,
    }


def _described(entry: ErrorEntry) -> Json:
    error = get_error(entry.id) or {}
    return vars(entry) | {
        "label": error_label(entry.id),
        "title": error.get("title"),
        "meaning": error.get("meaning"),
    }
