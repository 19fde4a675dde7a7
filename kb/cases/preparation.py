"""Making a store ready for use: its tables and the shipped cases."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
lazy from filelock import FileLock

from kb.accounts.models import StoredValue
from kb.paths import PACKAGE, SHIPPED_CASES
lazy from kb.cases.shipped import load_shipped

_ADVISORY_LOCK = 0x6770756B62


def prepare_store(*, always_migrate: bool = False) -> None:
    """Quick when there is nothing to do, since every command starts with it."""
    files = sorted(SHIPPED_CASES.glob("*/*.md"), key=str)
    checksum = 0
    for path in [*sorted((PACKAGE / "migrations").glob("0*.py")), *files]:
        checksum = zlib.crc32(path.name.encode() + path.read_bytes(), checksum)
    release = f"{len(files)}:{checksum}"
    if not always_migrate and not _is_new_file() and _loaded_release() == release:
        return

    with _alone():
        call_command("migrate", verbosity=0, skip_checks=True)
        if _loaded_release() != release:
            load_shipped(files)
            StoredValue.objects.update_or_create(name="release", defaults={"value": release})


def _is_new_file() -> bool:
    """SQLite fails, without waiting, when two processes switch a new file to WAL, so only the lock's holder may."""
    file = Path(connection.settings_dict["NAME"])
    return connection.vendor == "sqlite" and not (file.exists() and file.stat().st_size)


def _loaded_release() -> str | None:
    connection.ensure_connection()
    try:
        return StoredValue.objects.filter(name="release").values_list("value", flat=True).first()
    except DatabaseError:
        return None  # No tables yet.


@contextmanager
def _alone() -> Iterator[None]:
    """Hosts that share PostgreSQL share no folder, so there the lock must be the database's."""
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_DIR / "prepare.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
