"""The folder of generated data and loaded stores. Each is made when first needed, and then kept."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import orjson

from benchmarks.data.cases import generate_cases
from benchmarks.data.library import Json, Library
from benchmarks.data.rows import flatten
from benchmarks.processes import Cost
from benchmarks.report import progress
from benchmarks.store import Store


def kept(path: Path, make: Callable[[Path], object]) -> Path:
    """Made under another name, so that an interrupted run leaves nothing that looks finished."""
    if not path.exists():
        progress(f"making {path.parent.name}/{path.name}")
        draft = path.with_name(f"draft-{path.name}")
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        make(draft)
        draft.rename(path)
    return path


def read_once(*paths: Path) -> None:
    """Files and folders alike, so that no program pays for the disk."""
    for file in (file for path in paths for file in (path, *path.rglob("*")) if file.is_file()):
        with suppress(FileNotFoundError), file.open("rb") as content:  # A running peer may tidy up.
            while content.read(1 << 20):
                pass


def _read(path: Path) -> Iterator[Json]:
    with path.open("rb") as file:
        yield from map(orjson.loads, file)


def _write(path: Path, values: Iterable[Json]) -> None:
    with path.open("wb") as file:
        file.writelines(orjson.dumps(value) + b"\n" for value in values)


@dataclass
class Dataset:
    """`size` generated cases, beside the shipped ones."""

    folder: Path
    size: int
    library: Library

    @property
    def file(self) -> Path:
        return kept(self.folder / "cases.jsonl", lambda path: _write(path, generate_cases(self.library, self.size)))

    def cases(self) -> Iterator[Json]:
        return _read(self.file)

    def store(self) -> Store:
        return Store(kept(self.folder / "gpukb", self._import))

    def import_afresh(self) -> Cost:
        costs: list[Cost] = []
        shutil.rmtree(self.folder / "gpukb", ignore_errors=True)
        kept(self.folder / "gpukb", lambda folder: costs.append(self._import(folder)))
        return costs[0]

    def rows(self) -> Iterator[Json]:
        """The store's own export, in the shape that peers load."""
        return _read(kept(self.folder / "rows.jsonl", self._export_rows))

    def _export_rows(self, path: Path) -> None:
        with NamedTemporaryFile(dir=self.folder) as export:
            self.store().run("export", "--output", export.name)
            _write(path, map(flatten, count(1), _read(Path(export.name))))

    def _import(self, folder: Path) -> Cost:
        Store(folder).prepare()
        return Store(folder).run("import", self.file)


@dataclass
class Workspace:
    folder: Path
    sizes: list[int]
    log_megabytes: int

    @cached_property
    def library(self) -> Library:
        path = kept(self.folder / "shipped.jsonl", lambda path: self.shipped.run("export", "--output", path))
        return Library(list(_read(path)))

    @property
    def shipped(self) -> Store:
        """A store with the shipped cases alone."""
        return Store(self.folder / "shipped")

    def datasets(self) -> list[Dataset]:
        return [Dataset(self.folder / str(size), size, self.library) for size in self.sizes]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder)
