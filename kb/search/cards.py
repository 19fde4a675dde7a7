"""Cases as lists show them. The index keeps these ready, since reading whole cases would be a third of a search."""

import mmap
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from kb.cases.reads import documents_of
from kb.search.keys import failing_environments

Json = dict[str, Any]

CARDS_FILE = "cards"
_FIELDS = (
    "id",
    "slug",
    "title",
    "summary",
    "errors",
    "action",
    "evidence",
    "status",
    "kind",
    "cause",
    "visibility",
    "revision",
    "updated",
)
# Each revision has a slot at a fixed place: a checksum seeded with its number, a length, and the card's JSON.
_SLOT = 1024
_HEADER = struct.Struct("<IH")


def card(case: Json) -> Json:
    gpus = dict.fromkeys(environment["gpu"] for environment in failing_environments(case) if "gpu" in environment)
    return {name: case[name] for name in _FIELDS} | {"gpus": list(gpus)}


def write_cards(path: Path, cases: Iterable[Json]) -> Iterator[Json]:
    """Hands each case on."""
    path.touch()
    with path.open("r+b") as file:
        for case in cases:
            packed = orjson.dumps(card(case))
            packed = packed if len(packed) <= _SLOT - _HEADER.size else b""
            file.seek(case["revision"] * _SLOT)
            file.write(_HEADER.pack(zlib.crc32(packed, case["revision"]), len(packed)) + packed)
            yield case


class Cards:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._slots = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.seek(0, 2) else None

    def of(self, numbers: Iterable[int]) -> list[Json]:
        """A card that was too long for its slot, or is damaged, comes from the database."""
        # Touching the mapping beyond the end of a file that was cut short would kill the process.
        slots = self._slots if self._slots and self._slots.size() >= len(self._slots) else b""
        found = {number: _unpacked(slots[number * _SLOT : (number + 1) * _SLOT], number) for number in numbers}
        if missing := [number for number, one in found.items() if not one]:
            found |= {case["revision"]: card(case) for case in documents_of(missing)}
        return list(filter(None, found.values()))


def _unpacked(slot: bytes, number: int) -> Json | None:
    checksum, length = _HEADER.unpack_from(slot) if len(slot) > _HEADER.size else (0, 0)
    packed = slot[_HEADER.size : _HEADER.size + length]
    return orjson.loads(packed) if packed and zlib.crc32(packed, number) == checksum else None
