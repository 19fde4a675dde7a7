"""An index's tables, each read from disk only when first needed, so that a command starts quickly at any size."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from pyroaring import BitMap

Table = dict[Any, Any]
_CONTENTS = "contents"


@dataclass(frozen=True)
class Shelf:
    """Tables only grow. One that was handed out never changes, so threads need no lock."""

    _archive: ZipFile | None = None
    _saved: frozenset[str] = frozenset()
    _unsaved: dict[str, Table] = field(default_factory=dict)
    _ready: dict[str, Table] = field(default_factory=dict)

    @classmethod
    def open(cls, path: Path) -> tuple[Shelf, Any]:
        """Also returns the note that was saved with it."""
        try:
            archive = ZipFile(path)
        except Exception as error:
            raise ValueError(f"{path.name} is damaged") from error
        names, note = pickle.loads(_checked(archive, _CONTENTS))
        return cls(archive, names), note

    def __getitem__(self, name: str) -> Table:
        if name not in self._ready:
            self._ready[name] = self._read(name)
        return self._ready[name]

    def extended(self, additions: Mapping[str, Table]) -> Shelf:
        ready = {name: _joined(table, additions.get(name)) for name, table in self._ready.copy().items()}
        return Shelf(self._archive, self._saved, _joined(self._unsaved, additions), ready)

    def save(self, path: Path, note: Any) -> Shelf:
        names = self._saved.union(self._unsaved)
        with ZipFile(path, "w") as archive:
            archive.writestr(_CONTENTS, pickle.dumps((names, note)))
            for name in names:
                is_changed = name in self._unsaved
                archive.writestr(name, pickle.dumps(self._read(name)) if is_changed else _checked(self._archive, name))
        return Shelf(ZipFile(path), names, {}, self._ready.copy())

    def _read(self, name: str) -> Table:
        saved = pickle.loads(_checked(self._archive, name)) if name in self._saved else {}
        table: Table = _joined(saved, self._unsaved.get(name))
        return table


def _checked(archive: ZipFile | None, name: str) -> bytes:
    """zipfile verifies each entry's checksum, but reports damage by a dozen kinds of exception."""
    assert archive
    try:
        return archive.read(name)
    except Exception as error:
        raise ValueError(f"The index's table {name!r} is damaged") from error


def _joined(old: Any, new: Any) -> Any:
    if not old or not new:
        return old if new is None else old or new
    if isinstance(old, dict):
        return old | {key: _joined(old.get(key), value) for key, value in new.items()}
    return old | new if isinstance(old, BitMap) else old + new
