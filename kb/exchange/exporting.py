"""Exports, streamed in constant memory."""

from collections.abc import Iterable, Iterator
from itertools import batched

from kb.cases.reads import documents_of, snapshots_of
lazy from kb.exchange.spreadsheet import csv_lines

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "json": "application/json", "csv": "text/csv; charset=utf-8"}


def export_chunks(revisions: Iterable[int], file_format: str) -> Iterator[bytes]:
    return ("".join(pieces).encode() for pieces in batched(_pieces(revisions, file_format), 100, strict=False))


def _pieces(revisions: Iterable[int], file_format: str) -> Iterator[str]:
    if file_format == "csv":
        yield from csv_lines(documents_of(revisions))
    elif file_format == "jsonl":
        yield from (f"{snapshot}\n" for snapshot in snapshots_of(revisions))
    else:
        yield "["
        yield from (f"{',' * bool(place)}\n{snapshot}" for place, snapshot in enumerate(snapshots_of(revisions)))
        yield "\n]\n"
