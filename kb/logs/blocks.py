"""Turns a stream of any size, compression and encoding into blocks of clean UTF-8 rows."""

import gzip
import io
import sys
import time
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import BinaryIO, Protocol, cast

import webencodings
lazy import numpy

from kb.logs.cleaning import ROW_BREAK, clean
from kb.logs.report import LogTooLarge, UnreadableLog

BLOCK_SIZE = 2**20
MOST_LIMITED_SECONDS = 20  # of processor time, where the size is limited too
_SHORT_TO_COUNT = 2**13
_OVERLAP = 300  # repeated where an endless line is cut, so that a message across the cut is seen
_OTHER_ARCHIVES = {b"PK\x03\x04": "zip", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh9": "bzip2"}
GZIP_MAGIC = b"\x1f\x8b"

Numbering = Callable[[int], int]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass
class Block:
    """Whole lines. A line has several rows where it held carriage returns or escaped line ends."""

    file: str | None
    first_number: int
    data: bytes  # ends in a newline; rows within a line are apart by ROW_BREAK
    number_in_file: Numbering  # lines may have been skipped
    previous: Block | None = field(default=None, repr=False)
    following: Block | None = field(default=None, repr=False)

    @cached_property
    def flat(self) -> bytes:
        return self.data.replace(ROW_BREAK, b"\n")

    @cached_property
    def rows(self) -> list[bytes]:
        return split_rows(self.flat)

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(line.count(ROW_BREAK) + 1 for line in self.data.split(b"\n")))

    def only(self, indexes: list[int]) -> bytes:
        return b"".join([self.rows[index] for index in indexes])

    def number(self, index: int) -> int:
        line = index if self.flat is self.data else bisect_right(self._line_ends, index)
        return self.number_in_file(self.first_number + line)

    def locate(self, index: int) -> tuple[Block, int] | None:
        """The block and position of a row that may lie just outside this block."""
        if index < 0:
            return self.previous.locate(index + len(self.previous.rows)) if self.previous else None
        if index >= len(self.rows):
            return self.following.locate(index - len(self.rows)) if self.following else None
        return self, index


@dataclass
class Meter:
    """Counts what has been read of all the files of one request."""

    max_bytes: int | None = None
    progress: Callable[[int], None] | None = None
    unpacked: int = 0
    lines: int = 0
    started: float = field(default_factory=time.thread_time)

    def check_effort(self) -> None:
        """A log made of nothing but different errors is slow for its size, and a server must not be held by one."""
        if self.max_bytes is not None and time.thread_time() - self.started > MOST_LIMITED_SECONDS:
            raise LogTooLarge(f"The log has too many different lines to read in {MOST_LIMITED_SECONDS} seconds.")

    def add_unpacked(self, size: int) -> None:
        self.check_effort()
        self.unpacked += size
        if self.max_bytes is not None and self.unpacked > self.max_bytes:
            raise LogTooLarge(f"The log is larger than {self.max_bytes:,} bytes.")


class _Source:
    """Fills each read, however little a pipe gives at a time, and shows its first bytes without seeking."""

    def __init__(self, stream: Readable, progress: Callable[[int], None] | None) -> None:
        self._stream, self._progress, self._unread = stream, progress, b""
        self.magic = self._unread = self.read(4)

    def read(self, size: int) -> bytes:
        pieces, self._unread = [self._unread[:size]], self._unread[size:]
        size -= len(pieces[0])
        while size > 0 and (piece := self._stream.read(size)):
            pieces.append(piece)
            size -= len(piece)
            if self._progress:
                self._progress(len(piece))
        return b"".join(filter(None, pieces))


def split_rows(data: bytes) -> list[bytes]:
    """With their newlines. This is twice as fast as `bytes.split`."""
    return io.BytesIO(data).readlines()


def count_lines(data: bytes) -> int:
    # NumPy is faster, but not worth importing for a short log.
    if len(data) < (_SHORT_TO_COUNT if "numpy" in sys.modules else BLOCK_SIZE // 2):
        return data.count(b"\n")
    return int(numpy.count_nonzero(numpy.frombuffer(data, numpy.uint8) == ord("\n")))


def is_plain(magic: bytes) -> bool:
    """Whether a file that opens with these four bytes is read as it lies."""
    return (
        not magic.startswith((GZIP_MAGIC, *_OTHER_ARCHIVES)) and webencodings.decode(magic, "utf-8")[1].name == "utf-8"
    )


def read_blocks(file: str | None, stream: Readable, meter: Meter, number_in_file: Numbering = int) -> Iterator[Block]:
    number, rest = 1, b""
    for text in webencodings.iter_decode(_chunks(file, stream, meter), "utf-8")[0]:
        data = rest + text.encode()
        if len(data) < BLOCK_SIZE // 4:  # so a short log is one block, however it ends
            rest = data
        elif end := data.rfind(b"\n") + 1:
            block = Block(file, number, clean(data[:end]), number_in_file)
            number, rest = number + count_lines(block.data), data[end:]
            yield block
        elif len(data) > max(BLOCK_SIZE, 4 * _OVERLAP):
            end = data.rfind(b"\r", -_OVERLAP, -1) + 1
            rest = data[end or -_OVERLAP :]
            yield Block(file, number, clean(data[: end or None] + b"\n"), number_in_file)
        else:
            rest = data
    if rest:
        block = Block(file, number, clean(rest.removesuffix(b"\n") + b"\n"), number_in_file)
        number += count_lines(block.data)
        yield block
    meter.lines += number_in_file(number) - 1


def _chunks(file: str | None, stream: Readable, meter: Meter) -> Iterator[bytes]:
    name = file or "The log"
    source = _Source(stream, meter.progress)
    if kind := _OTHER_ARCHIVES.get(source.magic):
        raise UnreadableLog(f"{name} is a {kind} archive. Unpack it first: only gzip is read directly.")
    is_gzip = source.magic.startswith(GZIP_MAGIC)
    read = gzip.GzipFile(fileobj=cast(BinaryIO, source), mode="rb").read if is_gzip else source.read
    try:
        while chunk := read(BLOCK_SIZE):
            meter.add_unpacked(len(chunk))
            yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnreadableLog(f"{name} is a damaged gzip file: {error}.") from None
