"""Reads logs of any size into a report."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from itertools import chain, pairwise
from typing import TYPE_CHECKING, BinaryIO

from kb.logs.blocks import Block, Meter, read_blocks
from kb.logs.facts import Facts
from kb.logs.incidents import Fault
from kb.logs.report import LogTooLarge, Report, UnreadableLog
from kb.logs.rows import Row
from kb.logs.scanner import Scanner, Signatures, scanner_for
from kb.logs.summary import summarise
from kb.logs.timeline import Timeline

if TYPE_CHECKING:
    from kb.logs.floods import Floods

__all__ = ["LogTooLarge", "UnreadableLog", "read_logs"]

ROWS_READ_SINGLY = 500  # after this many, repeats are folded
_DENSE_BYTES_PER_ROW = 1500  # with a row to read this often, surveying every row is quicker than searching first
# It is quicker too while the log repeats itself. Finding out may cost this effort, and then one for so many bytes.
_FIRST_EFFORT, _BYTES_PER_EFFORT = 40_000, 10_000
_FEW_FILES = 8
_THREADS = 2
_BLOCKS_AHEAD = 8


def read_logs(
    logs: Iterable[tuple[str | None, BinaryIO]],
    signatures: Signatures,
    *,
    since: datetime | None = None,
    max_bytes: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """`max_bytes` limits all the logs together, unpacked. `progress` is told the size of each read from a stream."""
    meter = Meter(max_bytes, progress)
    reading = _Reading(signatures, since, meter)
    for file, stream in logs:
        reading.read_file(file, _linked(read_blocks(file, stream, meter)))
    report = reading.report()
    report.lines = meter.lines
    return report


class _Reading:
    def __init__(self, signatures: Signatures, since: datetime | None, meter: Meter) -> None:
        self._meter = meter
        self._signatures, self._timeline, self._facts = signatures, Timeline(since), Facts()
        self._scanner: Scanner
        self._floods: Floods | None = None
        self._files: dict[str | None, int] = {}
        self._rows_read = 0
        self._is_dense = self._has_full_scanner = False

    def read_file(self, file: str | None, blocks: Iterator[Block]) -> None:
        self._files.setdefault(file, len(self._files))
        if not (first := next(blocks, None)):
            return
        self._choose_scanner(first)
        self._is_dense, self._rows_read = False, 0
        for block, found in self._searched(first, blocks):
            self._read_block(block, found)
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

    def _read_block(self, block: Block, found: list[int] | None) -> None:
        batch = self._flooded().batch(block, None) if found is None else None
        indexes = batch.indexes if batch else found or []
        self._rows_read += len(indexes)
        self._is_dense = len(indexes) * _DENSE_BYTES_PER_ROW > len(block.data)
        if len(indexes) and self._rows_read > ROWS_READ_SINGLY:
            self._flooded().read(batch or self._flooded().batch(block, found))
            return
        for index in map(int, indexes):
            for row in self._scanner.read(block, index):
                if self._timeline.starts_incident(row):
                    self._timeline.close_incident()
                self._take(row)

    def _flooded(self) -> "Floods":
        from kb.logs.floods import Floods  # NumPy is slow to import, and a short log has no use for it

        self._floods = self._floods or Floods(self._scanner, self._timeline, self._take)
        return self._floods

    def _take(self, row: Row) -> list[Fault]:
        self._meter.check_effort()
        self._facts.add(row)
        return self._timeline.add(row)

    def _searched(self, first: Block, blocks: Iterator[Block]) -> Iterator[tuple[Block, list[int] | None]]:
        """Each block with the rows that a search found in it, or with None where a survey of all will be quicker."""
        if not first.following:
            yield first, self._scanner.rows_to_read(first.flat)
            return
        ahead: deque[tuple[Block, Future[list[int]]]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for block in chain([first], blocks, [None]):
                # Threads speed up a search. A survey takes too many short steps, each of which needs Python's lock.
                is_searched = block and not self._is_repetitive()
                if block and is_searched:
                    ahead.append((block, pool.submit(self._scanner.rows_to_read, block.flat, bulk=True)))
                while len(ahead) > (_BLOCKS_AHEAD if is_searched else 0):
                    oldest, search = ahead.popleft()
                    yield oldest, search.result()
                if block and not is_searched:
                    yield block, None

    def _is_repetitive(self) -> bool:
        allowed = _FIRST_EFFORT + self._meter.unpacked // _BYTES_PER_EFFORT
        return self._is_dense or self._flooded().effort < allowed


def _linked(blocks: Iterator[Block]) -> Iterator[Block]:
    """Lets each block see the rows on either side of it."""
    for block, following in pairwise(chain(blocks, [None])):
        assert block
        block.following = following
        if following:
            following.previous = block
        yield block
