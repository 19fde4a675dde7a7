"""Rows have the same shape when they differ only in digits, hexadecimal ones included."""

from kb.logs.blocks import split_rows

SHAPE = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)

_MOST_NEW = 0.9
_MOST_REMEMBERED = 100_000


class SeenShapes:
    """Where shapes don't repeat, learning one costs more than it will ever save."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def repeat_in(self, rows: bytes) -> bool:
        """Among themselves, or after earlier calls: a thousand ranks taking turns repeat only from afar."""
        if len(self._hashes) > _MOST_REMEMBERED:
            self._hashes.clear()
        shapes, known = split_rows(rows.translate(SHAPE)), len(self._hashes)
        self._hashes.update(map(hash, shapes))
        return len(self._hashes) - known < len(shapes) * _MOST_NEW
