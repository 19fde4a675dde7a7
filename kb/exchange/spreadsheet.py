"""Cases as CSV: flattening them for export, and reading them as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import charset_normalizer
import orjson
from dateutil import parser as dates

from kb.cases.format import Case
from kb.cases.vocabulary import choice_spelled
from kb.catalog.versions import packages_in
from kb.faults import Fault, InvalidInput

Fields = dict[str, Any]

COLUMNS = tuple(Case.model_fields)
_STRUCTURED = ("environments", "versions", "hypotheses", "sources", "reproducer")
_ENVIRONMENT = ("gpu", "gpu_count", "driver", "cuda", "os", "software")
_FACTS = (*_ENVIRONMENT, "errors", "sources", "updated")
_NOT_KNOWN = ("-", "?", "n/a", "#n/a", "na", "nan", "none", "unknown")
# Each column's field, and the other heading that people give it.
_HEADINGS = {name: name for name in (*COLUMNS, *_ENVIRONMENT)} | {
    "errors": "error",
    "signatures": "signature",
    "sources": "source",
    "symptom": "symptoms",
    "updated": "date",
}
# A cell that a spreadsheet would run, or one already escaped, so that escaping can be undone.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_HEADER_SEARCH_ROWS = 30

csv.field_size_limit(2**24)


def csv_lines(cases: Iterable[Fields]) -> Iterator[str]:
    yield "\ufeff" + _line(COLUMNS)  # Excel reads UTF-8 only after a byte order mark.
    for case in cases:
        yield _line(_cell(name, case[name]) for name in COLUMNS)


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def _cell(name: str, value: Any) -> str:
    if not value:
        return ""
    text = (
        orjson.dumps(value).decode()
        if name in _STRUCTURED
        else "\n".join(value)
        if isinstance(value, list)
        else str(value)
    )
    return f"'{text}" if _FORMULA.match(text) else text


def read_csv(content: bytes, columns: Sequence[str]) -> Iterator[tuple[str, Fields | InvalidInput]]:
    """Each row's place and its fields. Each of `columns` is `HEADING=FIELD`, or `HEADING=` to leave it out."""
    text = str(charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    renamed = {heading.strip().lower(): field for heading, _, field in (column.rpartition("=") for column in columns)}
    header, rows = _table(text, renamed)
    fields = [_field(heading, renamed) for heading in header]
    _check_header(header, fields)
    day_first = _day_comes_first(
        cells[place] for _, cells in rows for place in range(len(cells)) if fields[place : place + 1] == ["updated"]
    )
    for number, cells in rows:
        try:
            if any(cell.strip() and not (header[place:] and header[place].strip()) for place, cell in enumerate(cells)):
                raise InvalidInput(Fault("", "has a cell under no heading; is a separator missing its quotes?"))
            given = {
                field: _unescaped(cell) for field, cell in zip(fields, cells, strict=False) if field and cell.strip()
            }
            yield f"row {number}", _nested(given, day_first)
        except InvalidInput as error:
            yield f"row {number}", error


def _table(text: str, renamed: Mapping[str, str]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row that names a title column and another; that also settles the separator."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        found = False
        try:
            for number, header in zip(range(1, _HEADER_SEARCH_ROWS), reader, strict=False):
                if found := len(header) > 1 and "title" in (_field(heading, renamed) for heading in header):
                    rows = enumerate(reader, number + 1)
                    return header, [
                        (place, cells) for place, cells in rows if "".join(cells).strip() and cells != header
                    ]
        except csv.Error as error:
            if found:
                raise InvalidInput(
                    Fault("", f"line {reader.line_num}: {error}; is a quotation mark unclosed?")
                ) from None
    raise InvalidInput(Fault("", "no header row with Title and Symptom columns was found; name them with --column"))


def _field(heading: str, renamed: Mapping[str, str]) -> str | None:
    heading = renamed.get(heading.strip().lower(), heading)
    return choice_spelled(heading, _HEADINGS) if heading.strip() else ""


def _check_header(header: list[str], fields: list[str | None]) -> None:
    faults = [
        Fault(
            heading,
            f"is not a case field; rename it, map it (--column '{heading}=FIELD') or skip it (--column '{heading}=')",
        )
        for heading, field in zip(header, fields, strict=True)
        if field is None
    ]
    faults += [Fault(field, "has two columns") for field in set(fields) if field and fields.count(field) > 1]
    if faults:
        raise InvalidInput(*faults)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _nested(cells: dict[str, str], day_first: bool | None) -> Fields:
    cells = {name: cell for name, cell in cells.items() if name not in _FACTS or cell.strip().lower() not in _NOT_KNOWN}
    fields: Fields = dict(cells)
    for name, cell in cells.items():
        if name == "sources" and not cell.lstrip().startswith("["):
            fields[name] = [{"url": url.rstrip(",;")} for url in cell.split()]
        elif name in _STRUCTURED:
            try:
                fields[name] = orjson.loads(cell)
            except orjson.JSONDecodeError as error:
                raise InvalidInput(Fault(name, f"must be JSON: {error.msg}")) from None
        elif name in ("errors", "signatures"):
            separators = r"[\r\n]" if name == "signatures" else r"[,;|\r\n]"
            fields[name] = [item for item in re.split(separators, cell) if item.strip()]
        elif name in ("driver", "cuda"):
            fields[name] = re.sub(r"^(\d+),(\d+)$", r"\1.\2", cell.strip())  # A decimal comma.
        elif name == "software":
            fields[name] = packages_in(cell)
        elif name == "updated":
            fields[name] = _date(cell, day_first)
    if environment := {name: fields.pop(name) for name in _ENVIRONMENT if name in fields}:
        others = fields.get("environments", [])
        fields["environments"] = [environment, *others] if isinstance(others, list) else others
    return fields


_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([./-])(\d\d?)\2\d{2,4}")


def _day_comes_first(cells: Iterable[str]) -> bool | None:
    """One date such as 25/03/2026 settles the order for its whole column, and so do dots."""
    parts = [(int(match[1]), match[2], int(match[3])) for match in map(_DAY_AND_MONTH.match, cells) if match]
    orders = {first > 12 or mark == "." for first, mark, second in parts if max(first, second) > 12 or mark == "."}
    return orders.pop() if len(orders) == 1 else None


def _date(cell: str, day_first: bool | None) -> datetime:
    numeric = _DAY_AND_MONTH.match(cell)
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise InvalidInput(Fault("date", f"{cell!r} could be day or month first; write dates as 2026-03-25"))
    try:
        # Parsing against two defaults shows whether the cell really gave a day, month and year.
        one, other = (
            dates.parse(cell, default=datetime(year, part, part), dayfirst=bool(numeric and day_first))
            for year, part in ((2000, 1), (2004, 2))
        )
        if one == other:
            return one
    except ValueError, OverflowError:
        pass
    raise InvalidInput(Fault("date", f"{cell!r} is not a whole date; write it as 2026-03-25"))
