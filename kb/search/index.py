"""Keeping each audience's index level with the database. Writes never touch it: the next search catches up."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tantivy
from django.conf import settings
lazy from filelock import FileLock

from kb.accounts.actors import Audience
from kb.cases.changes import START, Cursor, delta, head, is_known
from kb.cases.reads import documents_of
from kb.faults import IndexUnavailable
from kb.search.bitmaps import Bitmaps
from kb.search.records import Records
from kb.search.storage import StoredIndex
from kb.search.watch import Watch

_SAVE_BITMAPS_EVERY = 200


@dataclass(frozen=True)
class View:
    """An audience's cases at one moment."""

    cursor: Cursor
    folder: Path
    searcher: tantivy.Searcher
    bitmaps: Bitmaps
    records: Records
    watch: Watch


_views: dict[Audience, View] = {}
_level_at: dict[Audience, float] = {}
_thread_locks = {"public": threading.Lock(), "team": threading.Lock()}


def with_view[T](audience: Audience, work: Callable[[View], T]) -> T:
    """Runs `work` on the present index, and once more on a rebuilt one if that index turns out damaged."""
    try:
        return work(_current(audience) or _caught_up(audience))
    except BaseException as error:
        if not _is_index_fault(error):
            raise
    try:
        view = _caught_up(audience, rebuild=True)
    except BaseException as error:
        if not _is_index_fault(error):
            raise
        raise IndexUnavailable(f"The search index cannot be written: {error}") from error
    return work(view)


def _is_index_fault(error: BaseException) -> bool:
    # tantivy raises plain ValueErrors, and panics that are not Exceptions.
    return type(error) is ValueError or isinstance(error, OSError) or type(error).__name__ == "PanicException"


def _current(audience: Audience) -> View | None:
    view = _views.get(audience)
    return view if view and view.cursor == head(audience) and not view.watch.sees_damage(trust_seconds=1) else None


def _caught_up(audience: Audience, *, rebuild: bool = False) -> View:
    root = settings.DATA_DIR / "index" / audience
    arrived = time.monotonic()
    with _thread_locks[audience]:
        # One catching up serves all who waited for it. Under steady edits each would otherwise make its own.
        if not rebuild and _level_at.get(audience, arrived) > arrived:
            return _views[audience]
        if not rebuild and (view := _current(audience)):
            return view
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "lock").acquire(poll_interval=0.005):
            began, target = time.monotonic(), head(audience)
            stored = None if rebuild else StoredIndex.current(root)
            advanced = _advanced(audience, stored, target) if stored else None
            _views[audience] = advanced or _rebuilt(audience, root, target)
            _level_at[audience] = began
            return _views[audience]


def _advanced(audience: Audience, stored: StoredIndex, target: Cursor) -> View | None:
    """None where the stored index cannot be trusted, or still holds a secret that was purged."""
    manifest = stored.manifest
    if not is_known(manifest.cursor):
        return None
    if (view := _views.get(audience)) and view.folder == stored.folder and not view.watch.sees_damage():
        bitmaps, bitmaps_cursor = view.bitmaps, view.cursor
    elif stored.is_intact():
        bitmaps, bitmaps_cursor = stored.load_bitmaps(), manifest.bitmaps_cursor
    else:
        return None

    if bitmaps_cursor != manifest.cursor:
        missed = delta(audience, bitmaps_cursor, manifest.cursor)
        bitmaps = bitmaps.updated(documents_of(missed.added), missed.superseded)
    if manifest.cursor != target:
        new = delta(audience, manifest.cursor, target)
        if new.purged:
            return None
        bitmaps = bitmaps.updated(stored.write_text(documents_of(new.added), new.superseded), new.superseded)
        if target.number - manifest.bitmaps_cursor.number > _SAVE_BITMAPS_EVERY:
            bitmaps = stored.save_bitmaps(bitmaps, target)
        stored.commit(target)
    view = _view_of(stored, bitmaps)
    # They differ after a writer was killed between the text's commit and the manifest's, or a file was deleted.
    return view if view.searcher.num_docs == len(bitmaps.live) else None


def _rebuilt(audience: Audience, root: Path, target: Cursor) -> View:
    stored = StoredIndex.empty(root)
    cases = documents_of(delta(audience, START, target).added)
    bitmaps = Bitmaps().updated(stored.write_text(cases, []), [])
    bitmaps = stored.save_bitmaps(bitmaps, target)
    stored.commit(target)
    return _view_of(stored, bitmaps)


def _view_of(stored: StoredIndex, bitmaps: Bitmaps) -> View:
    return View(
        stored.manifest.cursor,
        stored.folder,
        stored.searcher(),
        bitmaps,
        Records(stored.folder),
        Watch(stored.folder),
    )
