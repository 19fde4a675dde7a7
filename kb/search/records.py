"""The index's files of excerpts. Reading whole cases instead would be a third of a search or a diagnosis."""

import mmap
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from kb.cases.reads import documents_of
from kb.search.excerpts import EXCERPTS, Json

RECORDS = "records"
# Of each revision's record: its offset, its length, and a checksum seeded with the revision's number.
_PLACE = struct.Struct("<QII")


def write_records(folder: Path, cases: Iterable[Json]) -> Iterator[Json]:
    """Hands each case on."""
    for kind in EXCERPTS:
        cases = _written(folder, kind, cases)
    return iter(cases)


def _written(folder: Path, kind: str, cases: Iterable[Json]) -> Iterator[Json]:
    places_path, records_path = _paths(folder, kind)
    places_path.touch()
    with places_path.open("r+b") as places, records_path.open("ab") as records:
        for case in cases:
            packed, number = orjson.dumps(EXCERPTS[kind](case)), case["revision"]
            places.seek(number * _PLACE.size)
            places.write(_PLACE.pack(records.tell(), len(packed), zlib.crc32(packed, number)))
            records.write(packed)
            yield case


class Records:
    def __init__(self, folder: Path) -> None:
        self._files = {kind: list(map(_mapped, _paths(folder, kind))) for kind in EXCERPTS}

    def of(self, kind: str, numbers: Iterable[int]) -> dict[int, Any]:
        """By revision, in the order asked for. A damaged one comes from the database."""
        # Touching a mapping beyond the end of a file that was cut short would kill the process.
        places, records = [one if one and one.size() >= len(one) else b"" for one in self._files[kind]]
        found, known = {}, len(places) // _PLACE.size
        for number in numbers:
            start, length, checksum = _PLACE.unpack_from(places, number * _PLACE.size) if number < known else (0, 0, 0)
            packed = records[start : start + length]
            found[number] = orjson.loads(packed) if packed and zlib.crc32(packed, number) == checksum else None
        if None not in found.values():
            return found
        missing = documents_of(number for number, one in found.items() if one is None)
        found |= {case["revision"]: EXCERPTS[kind](case) for case in missing}
        return {number: one for number, one in found.items() if one is not None}


def _paths(folder: Path, kind: str) -> tuple[Path, Path]:
    return folder / f"{RECORDS}-{kind}.places", folder / f"{RECORDS}-{kind}"


def _mapped(path: Path) -> mmap.mmap | None:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.seek(0, 2) else None
