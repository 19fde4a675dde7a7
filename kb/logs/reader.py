"""Reads logs of any size into a report."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, islice, pairwise
from typing import BinaryIO

from kb.logs.blocks import Block, Meter, read_blocks
from kb.logs.facts import Facts
from kb.logs.floods import Floods
from kb.logs.incidents import Fault
from kb.logs.report import LogTooLarge, Report, UnreadableLog
from kb.logs.rows import Row
from kb.logs.scanner import Scanner, Signatures, scanner_for
from kb.logs.summary import summarise
from kb.logs.timeline import Timeline

__all__ = ["LogTooLarge", "UnreadableLog", "read_logs"]

ROWS_READ_SINGLY = 500  # after this many, repeats are folded
_DENSE_BYTES_PER_ROW = 1500  # with a row to read this often, folding every row is quicker than searching first
_FEW_FILES = 8
_THREADS = 2
_BLOCKS_WITHOUT_THREADS = 4
_BLOCKS_AHEAD = 16
_GPU_WORDS = (
    b"cuda",
    b"gpu",
    b"nvidia",
    b"nvrm",
    b"nccl",
    b"cudnn",
    b"cublas",
    b"rocm",
    b"vulkan",
    b"opencl",
    b"tensorrt",
    b"radeon",
)
_BLOCKS_SEARCHED_FOR_GPU_WORDS = 4
_NOT_ABOUT_GPUS = ("signal:", "ntstatus:", "mpi:", "ibv:")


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
        self._floods: Floods
        self._files: dict[str | None, int] = {}
        self._rows_read = 0
        self._is_dense = self._mentions_gpus = self._has_full_scanner = False

    def read_file(self, file: str | None, blocks: Iterator[Block]) -> None:
        self._files.setdefault(file, len(self._files))
        if not (first := next(blocks, None)):
            return
        # Among many files, one scanner for all is quicker.
        is_whole = not first.following and len(self._files) <= _FEW_FILES
        if is_whole or not self._has_full_scanner:
            self._scanner = scanner_for(self._signatures, first.flat if is_whole else None)
            self._floods = Floods(self._scanner, self._timeline, self._take)
            self._has_full_scanner = not is_whole
        self._is_dense, self._rows_read = False, 0
        for count, (block, indexes) in enumerate(self._searched(chain([first], blocks))):
            if count < _BLOCKS_SEARCHED_FOR_GPU_WORDS or not block.following:
                self._mentions_gpus = self._mentions_gpus or any(map(block.data.lower().__contains__, _GPU_WORDS))
            self._read_block(block, indexes)
            block.previous = block.following = None  # or the whole chain would stay in memory
        self._floods.settle()
        self._timeline.close_file()

    def report(self) -> Report:
        report = summarise(self._timeline, self._facts, self._files)
        has_gpu_error = any(not error.id.startswith(_NOT_ABOUT_GPUS) for error in report.errors)
        names_gpus = report.failure_lines or report.environment.gpus or report.environment.driver
        report.gpu_context = self._mentions_gpus or has_gpu_error or bool(names_gpus)
        return report

    def _read_block(self, block: Block, indexes: list[int] | None) -> None:
        self._rows_read += ROWS_READ_SINGLY + 1 if indexes is None else len(indexes)
        if self._rows_read > ROWS_READ_SINGLY and indexes != []:
            self._is_dense = self._floods.read(block, indexes) * _DENSE_BYTES_PER_ROW > len(block.data)
            return
        for index in indexes or ():
            for row in self._scanner.read(block, index):
                if self._timeline.starts_incident(row):
                    self._timeline.close_incident()
                self._take(row)

    def _take(self, row: Row) -> list[Fault]:
        self._meter.check_effort()
        self._facts.add(row)
        return self._timeline.add(row)

    def _searched(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, list[int] | None]]:
        """Each block with the rows to read in it; None where they are too many to be worth searching for."""
        for block in islice(blocks, _BLOCKS_WITHOUT_THREADS):
            yield block, self._scanner.rows_to_read(block.flat)
        if later := next(blocks, None):
            yield from self._searched_in_threads(chain([later], blocks))

    def _searched_in_threads(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, list[int] | None]]:
        from concurrent.futures import Future, ThreadPoolExecutor  # slow to import, and a short log has no use for it

        ahead: deque[tuple[Block, Future[list[int]] | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for block in chain(blocks, [None]):
                if block:
                    search = None if self._is_dense else pool.submit(self._scanner.rows_to_read, block.flat, bulk=True)
                    ahead.append((block, search))
                while len(ahead) > (_BLOCKS_AHEAD if block and not self._is_dense else 0):
                    oldest, search = ahead.popleft()
                    yield oldest, search.result() if search else None


def _linked(blocks: Iterator[Block]) -> Iterator[Block]:
    """Lets each block see the rows on either side of it."""
    for block, following in pairwise(chain(blocks, [None])):
        assert block
        block.following = following
        if following:
            following.previous = block
        yield block
