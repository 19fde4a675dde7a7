"""Reads logs of any size into a report."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from io import BufferedReader
from itertools import chain, pairwise
from typing import BinaryIO

from kb.logs.abridging import Abridged
from kb.logs.blocks import Block, Meter, is_plain, read_blocks
from kb.logs.facts import Facts
from kb.logs.incidents import Fault
from kb.logs.report import Report
from kb.logs.rows import Row
from kb.logs.scanner import Scanner, Signatures, scanner_for
from kb.logs.shapes import SeenShapes
from kb.logs.summary import summarise
from kb.logs.timeline import Timeline
lazy from kb.logs.floods import Floods
lazy from kb.logs.skimming import gaps_in

ROWS_READ_SINGLY = 500  # after this many, repeats are folded
_DENSE_BYTES_PER_ROW = 1500  # with a row to read this often, surveying every row is quicker than searching first
_LONG_LOG = 2**22  # bytes, up to which no quicker search repays its preparation
_LARGE_FILE = 2**26
_FEW_FILES = 8


def read_logs(
    logs: Iterable[tuple[str | None, BinaryIO]],
    signatures: Signatures,
    *,
    since: datetime | None = None,
    max_bytes: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """`progress` is told the size of each read from a stream.

    `max_bytes` limits all the logs together, unpacked. A server must give it: without it, reading may fork, and is not
    safe in several threads at once.
    """
    meter = Meter(max_bytes, progress)
    reading = _Reading(signatures, since, meter)
    for file, stream in logs:
        with _blocks_of(file, stream, meter, signatures) as blocks:
            reading.read_file(file, _linked(blocks))
    report = reading.report()
    report.lines = meter.lines
    return report


@contextmanager
def _blocks_of(file: str | None, stream: BinaryIO, meter: Meter, signatures: Signatures) -> Iterator[Iterator[Block]]:
    # Only on Linux is it safe to fork once NumPy is loaded.
    if meter.max_bytes is None and sys.platform == "linux" and _is_large_and_plain(stream):
        with gaps_in(stream.fileno(), scanner_for(signatures, None)) as gaps:
            abridged = Abridged(stream, gaps, meter.progress)
            yield read_blocks(file, abridged, meter, abridged.number_in_file)
    else:
        yield read_blocks(file, stream, meter)


def _is_large_and_plain(stream: BinaryIO) -> bool:
    return (
        isinstance(stream, BufferedReader)
        and os.fstat(stream.fileno()).st_size >= _LARGE_FILE
        and stream.tell() == 0
        and is_plain(os.pread(stream.fileno(), 4, 0))
    )


class _Reading:
    def __init__(self, signatures: Signatures, since: datetime | None, meter: Meter) -> None:
        self._meter = meter
        self._signatures, self._timeline, self._facts = signatures, Timeline(since), Facts()
        # Not a method: floods would then hold this object, and their tables would wait for the collector.
        self._take = partial(_take, meter, self._facts, self._timeline)
        self._scanner: Scanner
        self._floods: Floods | None = None
        self._files: dict[str | None, int] = {}
        self._seen, self._rows_read = SeenShapes(), 0
        self._is_dense = self._has_full_scanner = False

    def read_file(self, file: str | None, blocks: Iterator[Block]) -> None:
        self._files.setdefault(file, len(self._files))
        if not (first := next(blocks, None)):
            return
        self._choose_scanner(first)
        self._is_dense, self._rows_read = False, 0
        for block in chain([first], blocks):
            self._read_block(block)
            block.previous = block.following = None  # or the whole chain would stay in memory
        if self._floods:
            self._floods.settle()
        self._timeline.close_file()

    def report(self) -> Report:
        return summarise(self._timeline, self._facts, self._files)

    def _choose_scanner(self, first: Block) -> None:
        # Among many files, one scanner for all is quicker.
        is_whole = not first.following and len(self._files) <= _FEW_FILES
        if is_whole or not self._has_full_scanner:
            self._scanner = scanner_for(self._signatures, first.flat if is_whole else None)
            self._floods, self._has_full_scanner = None, not is_whole

    def _read_block(self, block: Block) -> None:
        found = self._searched(block)
        batch = self._flooded().batch(block, None) if found is None else None
        indexes = batch.indexes if batch else found or []
        self._rows_read += len(indexes)
        self._is_dense = False
        if self._rows_read > ROWS_READ_SINGLY and (batch or self._seen.repeat_in(block.only(found or []))):
            self._is_dense = len(indexes) * _DENSE_BYTES_PER_ROW > len(block.data)
            self._flooded().read(batch or self._flooded().batch(block, found))
        elif len(indexes):
            self._read_singly(block, map(int, indexes))

    def _read_singly(self, block: Block, indexes: Iterable[int]) -> None:
        if self._floods:
            self._floods.settle()
        for index in indexes:
            for row in self._scanner.read(block, index):
                if self._timeline.starts_incident(row):
                    self._timeline.close_incident()
                self._take(row)

    def _flooded(self) -> Floods:
        self._floods = self._floods or Floods(self._scanner, self._timeline, self._take)
        return self._floods

    def _searched(self, block: Block) -> list[int] | None:
        """The rows that hold an anchor, or None where a survey of all will be quicker than a search."""
        is_long = self._has_full_scanner and self._meter.unpacked > _LONG_LOG
        if self._is_dense or (is_long and self._flooded().pays_off(block, self._meter.unpacked)):
            return None
        return self._scanner.rows_to_read(block.flat, bulk=is_long and self._meter.max_bytes is None)


def _take(meter: Meter, facts: Facts, timeline: Timeline, row: Row) -> list[Fault]:
    meter.check_effort()
    facts.add(row)
    return timeline.add(row)


def _linked(blocks: Iterator[Block]) -> Iterator[Block]:
    """Lets each block see the rows on either side of it."""
    for block, following in pairwise(chain(blocks, [None])):
        assert block
        block.following = following
        if following:
            following.previous = block
        yield block
