"""A file without the lines that need not be read."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import BinaryIO

from kb.logs.blocks import count_lines

Gap = tuple[int, int, int]  # the offsets at which it starts and ends, and how many lines it holds


class Abridged:
    def __init__(self, stream: BinaryIO, gaps: Iterator[Gap], progress: Callable[[int], None] | None) -> None:
        self._stream, self._gaps, self._progress = stream, gaps, progress
        self._gap = next(gaps, None)
        self._offset = self._lines = 0
        # After each gap: the number of the next line here, and how far that is behind its number in the file.
        self._resumptions, self._lags = array("q", [0]), array("q", [0])

    def read(self, size: int) -> bytes:
        if self._gap and self._gap[0] == self._offset:
            start, self._offset, lines = self._gap
            self._stream.seek(self._offset)
            self._resumptions.append(self._lines + 1)
            self._lags.append(self._lags[-1] + lines)
            self._gap = next(self._gaps, None)
            if self._progress:
                self._progress(self._offset - start)
        if not self._gap:
            return self._stream.read(size)
        data = self._stream.read(min(size, self._gap[0] - self._offset))
        self._offset += len(data)
        self._lines += count_lines(data)
        return data

    def number_in_file(self, number: int) -> int:
        return number + self._lags[bisect_right(self._resumptions, number) - 1]
