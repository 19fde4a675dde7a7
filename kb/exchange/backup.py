"""Backups: one gzipped JSON Lines file that either database can read."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction

from kb.accounts.actors import LIBRARY
from kb.accounts.models import StoredValue, Token, User
from kb.cases.ledger import locked_counter
from kb.cases.models import Case, Counter, Draft, Revision, Slug
from kb.faults import Fault, InvalidInput

BACKUP_FORMAT = 1
_TABLES: dict[str, type[models.Model]] = {
    "users": User,
    "tokens": Token,
    "cases": Case,
    "revisions": Revision,
    "slugs": Slug,
    "drafts": Draft,
}
_LONGEST_ROW = 2**26


def write_backup(path: Path) -> dict[str, int]:
    counts = dict.fromkeys(_TABLES, 0)
    # Readable by the owner alone, and in place only once whole, so that a failure keeps the last backup.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".gpukb-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with gzip.open(file, "wb", compresslevel=1) as lines, _snapshot():
                lines.write(orjson.dumps({"gpukb_backup": BACKUP_FORMAT}) + b"\n")
                for name, model in _TABLES.items():
                    for row in model._default_manager.order_by("pk").values().iterator():
                        lines.write(orjson.dumps([name, row]) + b"\n")
                        counts[name] += 1
                lines.write(orjson.dumps(["end", counts]) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return counts


def restore_backup(path: Path, *, replace: bool = False) -> dict[str, int]:
    try:
        with gzip.open(path) as file:
            lines = map(orjson.loads, iter(lambda: file.readline(_LONGEST_ROW), b""))
            if (version := next(lines)["gpukb_backup"]) > BACKUP_FORMAT:
                cause = f"version {version} is newer than this gpukb reads (version {BACKUP_FORMAT}); upgrade gpukb"
                raise InvalidInput(Fault("format", cause, str(path)))
            with transaction.atomic():
                locked_counter()
                if not replace and _holds_team_work():
                    raise InvalidInput(Fault("", "This store holds a team's work. Back it up, then add --replace."))
                return _replace_store(lines)
    except (
        EOFError,
        gzip.BadGzipFile,
        zlib.error,
        StopIteration,
        LookupError,
        TypeError,
        ValueError,
        ValidationError,
        IntegrityError,
        DataError,
    ):
        raise InvalidInput(Fault("", "is damaged, or is not a gpukb backup. Nothing was changed.", str(path))) from None


def _holds_team_work() -> bool:
    return User.objects.exists() or Draft.objects.exists() or Revision.objects.exclude(author=LIBRARY.name).exists()


def _replace_store(lines: Iterator[Any]) -> dict[str, int]:
    User.objects.all().delete()
    with connection.cursor() as cursor:
        for emptied in (Draft, Slug, Revision, Case):
            cursor.execute(f"DELETE FROM {emptied._meta.db_table}")
    counts, stated = dict.fromkeys(_TABLES, 0), None
    for name, rows in groupby(lines, key=lambda line: line[0]):
        if name == "end":
            [(_, stated)] = rows
            continue
        model = _TABLES[name]
        for batch in batched(rows, 500, strict=False):
            counts[name] += len(model._default_manager.bulk_create(model(**row) for _, row in batch))
    if counts != stated:
        raise ValueError
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [User, Token]):
            cursor.execute(statement)
    Counter.objects.update(last_number=Revision.objects.aggregate(last=models.Max("number"))["last"] or 0)
    # The backup may be of an older release, so the shipped cases must be compared afresh.
    StoredValue.objects.filter(name="release").delete()
    return counts


@contextmanager
def _snapshot() -> Iterator[None]:
    """One moment's view of every table, which holds up no writer."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
