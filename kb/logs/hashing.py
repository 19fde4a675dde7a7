"""Hashes every row of a block at once, in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]
Words = NDArray[np.uint64]

_PADDING = 256
HEAD = f"S{_PADDING}"  # enough of a row to hold its time
_WORD = 8
_BASE = 0x9E3779B97F4A7C15
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_WORD)], np.uint64)
_SLOTS = 2**19  # also above any number in a memo
_HIGH_BITS = np.uint64(2**64 - _SLOTS)

# Until glibc has freed one large buffer, it hands each block's arrays back to the system, which triples their cost.
np.empty(2**22, np.uint8)


@dataclass
class Survey:
    data: bytes
    padded: NDArray[np.uint8]
    bounds: Numbers  # where each row starts, and where the last one ends
    shapes: Words  # hashed

    def rows(self, positions: Numbers) -> list[bytes]:
        ends = self.bounds.take(positions + 1).tolist()
        return [self.data[start:end] for start, end in zip(self.bounds.take(positions).tolist(), ends, strict=True)]

    def words_at(self, offsets: Numbers) -> Words:
        words: Words = self._at_every_byte("V8")[offsets].view("<u8")
        return words

    def heads(self, positions: Numbers) -> NDArray[np.bytes_]:
        """From the start of each row on, whether or not it is that long."""
        heads: NDArray[np.bytes_] = self._at_every_byte(HEAD)[self.bounds.take(positions)]
        return heads

    def _at_every_byte(self, dtype: str) -> NDArray[Any]:
        return np.ndarray((len(self.data),), dtype, self.padded, strides=(1,))


def survey(data: bytes) -> Survey:
    """The hash is over aligned words, so one shape has up to eight hashes, one for each alignment."""
    padded = np.empty((len(data) + _PADDING) // _WORD * _WORD + _WORD, np.uint8)
    padded[: len(data)], padded[len(data) :] = np.frombuffer(data, np.uint8), 0
    bounds = row_bounds(padded)
    return Survey(data, padded, bounds, _row_hashes(_without_digits(padded).view("<u8"), bounds))


def row_bounds(text: NDArray[np.uint8]) -> Numbers:
    return np.concatenate([[0], _where(text == ord("\n")) + 1])


def _without_digits(text: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Also zeroes the backtick, the at sign and ten control characters, which would take another pass to spare."""
    lowered = text | np.uint8(0x20)
    rank = lowered - ord("0")
    np.minimum(rank, lowered - (ord("a") - 4), out=rank)  # digits land on 0 to 9, and `a` to `f` on 4 to 9
    np.multiply(text, (rank > 9).view(np.uint8), out=lowered)
    return lowered


def _row_hashes(words: Words, bounds: Numbers) -> Words:
    """Overwrites `words` with the terms of a polynomial.

    A row's hash is the sum of its terms, corrected for the words that it shares with its neighbours, and divided by
    the power at which it starts.
    """
    places = bounds >> 3
    powers, inverses = _powers(len(words).bit_length())
    shared, at_bounds = words.take(places), powers.take(places)
    before = shared & _LOW_BYTES.take(bounds & 7)
    mixed(words)
    words *= powers[: len(words)]
    # For a row within one word, `reduceat` gives a term instead of nothing.
    later_terms = np.add.reduceat(words, places + 1)[:-1] * (places[1:] != places[:-1])
    endings = (mixed(before.copy()) - mixed(shared.copy())) * at_bounds
    openings = mixed(shared ^ before) * at_bounds
    sums = openings[:-1] + later_terms + endings[1:]
    hashes: Words = sums * inverses.take(places[:-1]) + np.diff(bounds).view(np.uint64)
    return hashes * np.uint64(_BASE)


def _where(flags: NDArray[np.bool_]) -> Numbers:
    """Twice as fast as `nonzero` when few are set."""
    packed = np.packbits(flags)
    hit = (packed != 0).nonzero()[0]
    bits = np.unpackbits(packed.take(hit)).view(np.bool_).nonzero()[0]
    places: Numbers = hit.take(bits >> 3) << 3 | bits & 7
    return places


def mixed(words: Words) -> Words:
    """In place. Multiplying carries a change only upwards, so the high bytes are first brought down."""
    words ^= words >> 32
    return words


@cache
def _powers(bits: int) -> tuple[Words, Words]:
    def of(base: int) -> Words:
        return np.concatenate([np.ones(1, np.uint64), np.full(1 << bits, base, np.uint64).cumprod()])

    return of(_BASE), of(pow(_BASE, -1, 2**64))


class Memo:
    """A number for each hash. The latest ones are also in a table that answers a whole array at once."""

    def __init__(self) -> None:
        self.known: dict[int, int] = {}
        # A slot holds a hash's high bits above its number. Its low bits are known from the slot's place.
        self._slots = np.zeros(_SLOTS, np.uint64)

    def look_up(self, hashes: Words, learn: Callable[[Numbers], Sequence[int]]) -> Numbers:
        """`learn` gets the position at which each unknown hash first occurs."""
        slots = mixed(hashes.copy()) & _SLOTS - 1
        stamps = hashes & _HIGH_BITS
        numbers = self._slots.take(slots.view(np.intp)) ^ stamps
        if len(missed := (numbers >= _SLOTS).nonzero()[0]):
            keys = hashes.take(missed).tolist()
            if not all(map(self.known.__contains__, keys)):
                firsts = dict(zip(reversed(keys), reversed(missed.tolist()), strict=True))
                new = {key: position for key, position in firsts.items() if key not in self.known}
                self.known.update(zip(new, learn(np.array(list(new.values()))), strict=True))
            numbers[missed] = found = np.array(list(map(self.known.__getitem__, keys)), np.uint64)
            self._slots[slots.take(missed)] = stamps.take(missed) | found
        return numbers.view(np.intp)
