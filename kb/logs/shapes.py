"""Rows have the same shape when they differ only in digits, hexadecimal ones included."""

from kb.logs.blocks import split_rows

SHAPE = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)

_SAMPLE = 2**17  # bytes
_MOST_DISTINCT = 0.9


def shapes_repeat(rows: bytes) -> bool:
    """Judged by the first ones. Where they don't, learning a shape costs more than it will ever save."""
    shapes = split_rows(rows[:_SAMPLE].translate(SHAPE))
    return len(set(shapes)) < len(shapes) * _MOST_DISTINCT
