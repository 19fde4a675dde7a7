"""An audience's index on disk. Callers hold its lock. Nothing here is worth keeping: doubt means rebuild."""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import tantivy
import xxhash

from kb.cases.changes import START, Cursor
from kb.paths import CATALOG, PACKAGE
from kb.search.bitmaps import Bitmaps
from kb.search.records import RECORDS, write_records
from kb.search.text import numbers_query, open_text_index, text_document

_INDEXING_CODE = (
    "search/keys",
    "search/text",
    "search/bitmaps",
    "search/signatures",
    "search/shelf",
    "search/records",
    "search/excerpts",
    "search/mentions",
    "search/storage",
    "logs/anchors",
)


@cache
def _recipe() -> int:
    """Changes with the code and the catalogue that an index is derived through."""
    paths = [*(PACKAGE / f"{name}.py" for name in _INDEXING_CODE), *sorted(CATALOG.rglob("*.json"))]
    return _checksum(*paths, start=tantivy.tantivy.__version__.encode())


@dataclass
class Manifest:
    folder: str = field(default_factory=lambda: secrets.token_hex(8))
    recipe: int = field(default_factory=_recipe)
    cursor: Cursor = START
    # The bitmaps are saved only now and then; each process catches its own copy up from the database.
    bitmaps_cursor: Cursor = START
    checksums: dict[str, int] = field(default_factory=dict)


class StoredIndex:
    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.root, self.manifest = root, manifest
        self.folder = root / manifest.folder

    @classmethod
    def current(cls, root: Path) -> StoredIndex | None:
        try:
            manifest = Manifest(**orjson.loads((root / "manifest.json").read_bytes()))
            manifest.cursor, manifest.bitmaps_cursor = Cursor(*manifest.cursor), Cursor(*manifest.bitmaps_cursor)
        except FileNotFoundError, ValueError, TypeError:
            return None
        return cls(root, manifest) if manifest.recipe == _recipe() else None

    @classmethod
    def empty(cls, root: Path) -> StoredIndex:
        (root / "manifest.json").unlink(missing_ok=True)
        for old in root.glob("*/"):
            shutil.rmtree(old, ignore_errors=True)
        stored = cls(root, Manifest())
        stored.folder.mkdir()
        return stored

    def is_intact(self) -> bool:
        """A damaged index would otherwise give wrong results without any error."""
        try:
            return all(_checksum(self.folder / name) == known for name, known in self.manifest.checksums.items())
        except OSError:
            return False

    def load_bitmaps(self) -> Bitmaps:
        return Bitmaps.load(self._bitmaps_file)

    def save_bitmaps(self, bitmaps: Bitmaps, cursor: Cursor) -> Bitmaps:
        self.manifest.bitmaps_cursor = cursor
        return bitmaps.with_common_words(self.searcher()).save(self._bitmaps_file)

    @property
    def _bitmaps_file(self) -> Path:
        """A new file each time, since other processes go on reading the one that they opened."""
        return self.folder / f"bitmaps-{self.manifest.bitmaps_cursor.number}.zip"

    def write_text(self, added: Iterable[dict[str, Any]], superseded: list[int]) -> Iterator[dict[str, Any]]:
        """Hands each case on, so that a rebuild reads the database once for both text and bitmaps."""
        writer = open_text_index(self.folder).writer(100_000_000, 1)
        if superseded:
            writer.delete_documents_by_query(numbers_query(superseded))
        for case in write_records(self.folder, added):
            writer.add_document(text_document(case))
            yield case
        writer.commit()
        writer.wait_merging_threads()

    def commit(self, cursor: Cursor) -> None:
        # Segment files never change, so only new ones and the index's own table of contents are read.
        known = {name: checksum for name, checksum in self.manifest.checksums.items() if name != "meta.json"}
        # The bitmaps and records carry their own checksums.
        names = [path.name for path in self.folder.iterdir() if not path.name.startswith((".", "bitmaps-", RECORDS))]
        self.manifest.checksums = {name: known.get(name) or _checksum(self.folder / name) for name in names}
        self.manifest.cursor = cursor
        draft = self.root / "manifest.tmp"
        draft.write_bytes(orjson.dumps(asdict(self.manifest), default=list))
        draft.replace(self.root / "manifest.json")
        for old in set(self.folder.glob("bitmaps-*")) - {self._bitmaps_file}:
            with suppress(PermissionError):  # Windows keeps a file that is open; a later commit removes it.
                old.unlink()

    def searcher(self) -> tantivy.Searcher:
        return open_text_index(self.folder).searcher()


def _checksum(*paths: Path, start: bytes = b"") -> int:
    checksum = xxhash.xxh3_64(start)
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: checksum)
    return checksum.intdigest()
