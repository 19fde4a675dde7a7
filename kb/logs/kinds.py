"""Sorts the rows of a long log into kinds, so that only one row of each kind is ever searched or read.

A shape splits into forms by the digits that could complete an anchor, and a form that holds an anchor splits into
kinds by the digits that say which error, device or rank it is. Shape and form 0 are for rows with no anchor.
"""

from array import array

import numpy as np

from kb.logs.hashing import Memo, Numbers, Survey
from kb.logs.probes import Probes
from kb.logs.scanner import Scanner
from kb.logs.shapes import SHAPE, SeenShapes
from kb.logs.telling import Telling, named_numbers

_MOST_HASHES = _MOST_PROBES = 100_000
_MOST_SHAPE_BYTES = 2**23
# Learning a shape costs as if it were this much longer, and each so many bytes cost as a new hash does.
_SHAPE_OVERHEAD, _SHAPE_BYTES_PER_EFFORT = 200, 20
# Finding out whether a log repeats itself may cost this effort, and then one for so many bytes.
_FIRST_EFFORT, _BYTES_PER_EFFORT = 40_000, 10_000
_SAMPLE, _BYTES_PER_SAMPLE = 2**17, 2**24
_DEPENDS = -1


class Kinds:
    def __init__(self, scanner: Scanner, earlier_effort: int = 0) -> None:
        self._scanner, self._teller, self._earlier_effort = scanner, scanner.teller, earlier_effort
        self._shapes, self._forms, self._kinds = Memo(), Memo(), Memo()
        self._shape_probes, self._form_probes = Probes(), Probes()
        self._shape_numbers: dict[bytes, int] = {}
        self._sole_forms = array("q", [0])  # by shape
        self._shape_bytes = self._next_sample = 0
        self._seen, self._repeats = SeenShapes(), False

    @property
    def effort(self) -> int:
        """What learning has cost, counted in new hashes."""
        return self._earlier_effort + self._hashes + self._shape_bytes // _SHAPE_BYTES_PER_EFFORT

    def pays_off(self, rows: bytes, bytes_read: int) -> bool:
        """Whether the log repeats itself enough here for sorting its rows to be quicker than searching them."""
        if bytes_read >= self._next_sample:
            self._repeats, self._next_sample = self._seen.repeat_in(rows[:_SAMPLE]), bytes_read + _BYTES_PER_SAMPLE
        return self._repeats and self.effort < _FIRST_EFFORT + bytes_read // _BYTES_PER_EFFORT

    @property
    def is_full(self) -> bool:
        probes = len(self._shape_probes) + len(self._form_probes)
        return self._hashes > _MOST_HASHES or probes > _MOST_PROBES or self._shape_bytes > _MOST_SHAPE_BYTES

    @property
    def _hashes(self) -> int:
        return len(self._shapes.known) + len(self._forms.known) + len(self._kinds.known)

    def anchored(self, survey: Survey) -> tuple[Numbers, Numbers]:
        """The positions of the rows that hold an anchor, and their forms."""
        shapes = self._shapes.look_up(survey.shapes, lambda new: list(map(self._learn_shape, survey.rows(new))))
        forms = np.frombuffer(self._sole_forms, np.int64).take(shapes)
        if len(unsure := (forms == _DEPENDS).nonzero()[0]):
            hashes = self._shape_probes.hashes(survey, unsure, shapes.take(unsure))
            forms[unsure] = self._forms.look_up(hashes, lambda new: self._learn_forms(survey.rows(unsure.take(new))))
        positions = (forms != 0).nonzero()[0]
        return positions, forms.take(positions)

    def of(self, survey: Survey, positions: Numbers, forms: Numbers) -> Numbers:
        hashes = self._form_probes.hashes(survey, positions, forms)
        known = len(self._kinds.known)
        return self._kinds.look_up(hashes, lambda new: range(known, known + len(new)))

    def _learn_shape(self, row: bytes) -> int:
        if (shape := row.translate(SHAPE)) not in self._shape_numbers:
            self._shape_numbers[shape] = 0
            if (telling := self._telling(row)) is not None:
                self._shape_numbers[shape] = self._shape_probes.add_group(row, telling)
                self._sole_forms.append(_DEPENDS if any(telling) else self._learn_forms([row])[0])
            self._shape_bytes += len(row) + _SHAPE_OVERHEAD
        return self._shape_numbers[shape]

    def _learn_forms(self, rows: list[bytes]) -> list[int]:
        forms = [0] * len(rows)
        for place in self._holding_anchors(b"".join(rows)):
            forms[place] = self._form_probes.add_group(rows[place], Telling(list(named_numbers(rows[place]))))
        return forms

    def _telling(self, row: bytes) -> Telling | None:
        return self._teller.of(row)

    def _holding_anchors(self, rows: bytes) -> list[int]:
        return self._scanner.rows_to_read(rows)
