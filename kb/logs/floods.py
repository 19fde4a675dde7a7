"""Reads a flood of errors once for each kind of row, and only counts the repeats."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kb.logs.blocks import Block
from kb.logs.cleaning import printable
from kb.logs.hashing import HEAD, Numbers, Survey, survey
from kb.logs.incidents import Fault
from kb.logs.kinds import Kinds
from kb.logs.prefixes import Stamp, stamp_of
from kb.logs.rows import LONGEST_ROW, Row
from kb.logs.scanner import Scanner
from kb.logs.timeline import Timeline, is_on_timeline

# Traits of a form. A timed one is a fault in a system log, where a pause ends the incident.
_KNOWN, _DATED, _TIMED, _BOOT = 1, 2, 4, 8


@dataclass
class Batch:
    """The rows of a block that hold an anchor."""

    block: Block
    survey: Survey
    indexes: Numbers  # in the block
    positions: Numbers  # in the survey, which may cover only some rows of the block
    forms: Numbers

    def part(self, start: int, end: int) -> Batch:
        return Batch(self.block, self.survey, self.indexes[start:end], self.positions[start:end], self.forms[start:end])

    def stamp(self, place: int) -> Stamp | None:
        return _stamp(self.survey.rows(self.positions[place : place + 1])[0])


class Floods:
    def __init__(self, scanner: Scanner, timeline: Timeline, take: Callable[[Row], list[Fault]]) -> None:
        self._scanner, self._timeline, self._take = scanner, timeline, take
        self._was_too_old = False
        self._faults: dict[int, list[Fault]] = {}  # by kind
        self._read_ahead: dict[int, list[Row]] = {}  # by index in the present block
        self._surveyor = ThreadPoolExecutor(1)
        self._ahead: tuple[bytes, Future[Survey]] = b"", Future()
        self._start_afresh(0)

    def pays_off(self, block: Block, bytes_read: int) -> bool:
        return self._kinds.pays_off(block.flat, bytes_read)

    def batch(self, block: Block, indexes: list[int] | None) -> Batch:
        """Out of these rows, or out of all."""
        if self._kinds.is_full:
            self.settle()
            self._start_afresh(self._kinds.effort)
        surveyed = self._survey_of(block) if indexes is None else survey(block.only(indexes))
        positions, forms = self._kinds.anchored(surveyed)
        return Batch(block, surveyed, positions if indexes is None else np.take(indexes, positions), positions, forms)

    def read(self, batch: Batch) -> None:
        if not len(batch.forms):
            return
        traits = self._traits_of(batch)
        endings = set(self._incident_endings(batch, traits))
        cuts = sorted({0, *endings, *self._crossings_of_since(batch, traits), len(traits)})
        for start, end in pairwise(cuts):
            if start or start in endings:
                self.settle()
            if start in endings:
                self._timeline.close_incident()
            self._count(batch.part(start, end), traits[start:end])

    def settle(self) -> None:
        """Adds the repeats that were only counted to their faults."""
        for kind, faults in self._faults.items():
            if faults and (repeats := int(self._counts[kind]) - 1):
                last = _stamp(self._last_heads[kind])
                for fault in faults:
                    fault.repeat(repeats, [last])
        self._counts[list(self._faults)] = 0
        self._faults = {}

    def _survey_of(self, block: Block) -> Survey:
        """Meanwhile another thread surveys the next block."""
        data, ahead = self._ahead
        if block.following:
            self._ahead = block.following.flat, self._surveyor.submit(survey, block.following.flat)
        return ahead.result() if data is block.flat else survey(block.flat)

    def _start_afresh(self, effort: int) -> None:
        self._kinds = Kinds(self._scanner, effort)
        self._traits = np.zeros(0, np.uint8)  # by form
        self._counts, self._last_heads = np.zeros(0, np.intp), np.zeros(0, HEAD)  # by kind

    def _traits_of(self, batch: Batch) -> NDArray[np.uint8]:
        self._traits, self._read_ahead = _with_room(self._traits, batch.forms), {}
        for form, place in _firsts(batch.forms, self._traits.take(batch.forms) == 0):
            rows = self._read_ahead[batch.indexes[place]] = self._read(batch, place)
            is_timed, is_boot = any(map(is_on_timeline, rows)), any(row.is_boot for row in rows)
            self._traits[form] = _KNOWN | _DATED * bool(batch.stamp(place)) | _TIMED * is_timed | _BOOT * is_boot
        return np.take(self._traits, batch.forms)

    def _read(self, batch: Batch, place: int) -> list[Row]:
        return list(self._scanner.read(batch.block, int(batch.indexes[place])))

    def _incident_endings(self, batch: Batch, traits: NDArray[np.uint8]) -> Iterator[int]:
        yield from _having(traits, _BOOT).tolist()
        if len(timed := _having(traits, _TIMED)):
            if self._timeline.is_after_pause(batch.stamp(timed[0])):
                yield int(timed[0])
            yield from _changes(batch, timed, self._timeline.separates)

    def _crossings_of_since(self, batch: Batch, traits: NDArray[np.uint8]) -> Iterator[int]:
        is_too_old = self._timeline.is_too_old
        if self._timeline.has_since and len(dated := _having(traits, _DATED)):
            if is_too_old(batch.stamp(dated[0])) != self._was_too_old:
                self.settle()
            self._was_too_old = is_too_old(batch.stamp(dated[-1]))
            yield from _changes(batch, dated, lambda earlier, later: is_too_old(earlier) != is_too_old(later))

    def _count(self, batch: Batch, traits: NDArray[np.uint8]) -> None:
        kinds = self._kinds.of(batch.survey, batch.positions, batch.forms)
        self._counts, self._last_heads = _with_room(self._counts, kinds), _with_room(self._last_heads, kinds)
        for kind, place in _firsts(kinds, self._counts.take(kinds) == 0):
            rows = self._read_ahead.get(batch.indexes[place]) or self._read(batch, place)
            self._faults[kind] = [fault for row in rows for fault in self._take(row)]
        np.add.at(self._counts, kinds, 1)
        lasts = np.empty(len(self._counts), np.intp)
        lasts[kinds] = batch.positions  # of a repeated index, the last value stays
        places = (lasts.take(kinds) == batch.positions).nonzero()[0]
        self._last_heads[kinds.take(places)] = batch.survey.heads(batch.positions.take(places))
        if len(timed := _having(traits, _TIMED)) and (last := batch.stamp(timed[-1])):
            self._timeline.extend_to(last)


def _with_room[Item: np.generic](table: NDArray[Item], indexes: Numbers) -> NDArray[Item]:
    highest = indexes.max()
    return table if highest < len(table) else np.concatenate([table, np.zeros(highest + 1, table.dtype)])


def _having(traits: NDArray[np.uint8], trait: int) -> Numbers:
    return np.flatnonzero(traits & trait != 0)


def _firsts(kinds: Numbers, among: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Each kind with the place of its first row, in the log's order."""
    firsts: dict[int, int] = {}
    places = among.nonzero()[0]
    for kind, place in zip(kinds.take(places).tolist(), places.tolist(), strict=True):
        firsts.setdefault(kind, place)
    return iter(firsts.items())


def _changes(batch: Batch, places: Numbers, differ: Callable[[Stamp | None, Stamp | None], bool]) -> Iterator[int]:
    """The places whose time differs so from the one before, found by halving."""
    pending = [(0, len(places) - 1)]
    while pending:
        low, high = pending.pop()
        if high > low and differ(batch.stamp(places[low]), batch.stamp(places[high])):
            if high == low + 1:
                yield int(places[high])
            else:
                pending += [(low, (low + high) // 2), ((low + high) // 2, high)]


def _stamp(head: bytes) -> Stamp | None:
    return stamp_of(printable(head[:LONGEST_ROW].partition(b"\n")[0]))
