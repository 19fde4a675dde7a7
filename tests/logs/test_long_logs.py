"""A long log is read once for each kind of row, which must never change what is found in it."""

import gc
import re
from base64 import b64encode
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.logs import blocks, kinds, reader, shapes
from kb.logs.hashing import Memo, survey
from kb.logs.scanner import Scanner
from kb.logs.shapes import SHAPE
from tests.logs.reading import read, xid

SIGNATURES = ["lease 0x8007000e lost", "/pump [7-9] is dry/"]
# In each, other digits make another error, or none.
LINES = [
    "present failed, hr=0x887A0006",
    "child ended with 3221225477",
    "Process finished with exit code -1073741819 (0xC0000005)",
    "[rank3]: CUDA error 700 at 0x7f3a9c00",
    "clFinish: -5",
    xid(79).strip(),
    *SIGNATURES[:1],
    "pump 8 is dry",
    "Killed",
    "step 120 | loss 2.5",
    "",
]


def mixed_log(seed):
    random = Random(seed)

    def look_alike(line):
        stamp, rest = line[: 15 * line.startswith("Mar")], line[15 * line.startswith("Mar") :]
        return stamp + re.sub(r"\d(?!x)", lambda digit: random.choice([digit[0]] * 8 + ["0", "1"]), rest)

    zeroed = [
        re.sub(r"(?<=0x)\w+|\d", lambda digits: "0" * len(digits[0]), line) for line in LINES if "Mar" not in line
    ]
    return "\n".join([*zeroed, *(look_alike(random.choice(LINES)) for _ in range(120)), *LINES])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("singly", [0, 500])
@pytest.mark.parametrize("effort", [0, 100, 10**6], ids=["searched", "both", "surveyed"])
@pytest.mark.parametrize("most_hashes", [20, 10**6], ids=["forgetful", "roomy"])
def test_every_way_of_reading_agrees_with_reading_row_by_row(seed, singly, effort, most_hashes):
    log = mixed_log(seed)
    expected = read(log, SIGNATURES)
    with (
        patch.object(blocks, "BLOCK_SIZE", 700),
        patch.multiple(reader, ROWS_READ_SINGLY=singly, _LONG_LOG=1400, _DENSE_BYTES_PER_ROW=0),
        patch.multiple(kinds, _MOST_HASHES=most_hashes, _FIRST_EFFORT=effort),
        patch.object(shapes, "_MOST_NEW", 0.9 if seed % 2 else 2),
    ):
        report = read(log, SIGNATURES)
    assert {"dxgi:DXGI_ERROR_DEVICE_HUNG", "xid:79"} <= {error.id for error in report.errors}
    assert report.signatures.keys() == set(SIGNATURES)
    assert (report.errors, report.signatures, report.lines) == (expected.errors, expected.signatures, expected.lines)


@pytest.mark.parametrize(
    ("signature", "look_alike"),
    [("(rev ff)", "(rev ab)"), ("0xFFFFFFFF", "0x0012abcd"), ("32210", "12345"), ("ret=0x6a", "ret=0x00")],
)
def test_a_signature_that_is_mostly_digits_is_found_after_a_look_alike(signature, look_alike):
    log = f"reg {look_alike} set\n" * 300 + f"reg {signature} set\n"
    with patch.object(blocks, "BLOCK_SIZE", 700), patch.object(reader, "_LONG_LOG", 0):
        assert read(log, [signature]).signatures[signature].number == 301


def test_such_a_signature_does_not_make_each_address_a_kind_of_its_own():
    rows = survey("".join(f"CUDA error 700 at 0x7f{number * 7919:010x}\n" for number in range(2000)).encode())
    assert len(set(kinds.Kinds(Scanner(["0xffffffff"])).anchored(rows)[1].tolist())) == 1


def test_a_flood_from_a_thousand_pods_is_folded():
    pods = ["".join(Random(pod).choices("ghjklmnpqrstvwxz", k=5)) for pod in range(1024)]
    log = "".join(f"[pod/train-{pod}/main] RuntimeError: CUDA error: out of memory. {'z' * 99}\n" for pod in pods) * 20
    with patch.object(Scanner, "read", autospec=True, side_effect=Scanner.read) as reads:
        assert sum(error.count for error in read(log).errors) == 20 * 1024
    assert reads.call_count < 3 * 1024


def test_a_flood_leaves_no_tables_for_the_collector():
    gc.collect()
    gc.disable()
    try:
        read(xid(79) * 600)
        assert not any(type(one) is Memo for one in gc.get_objects())
    finally:
        gc.enable()


def test_long_lines_that_never_repeat_soon_use_up_the_effort_allowed():
    learner, random = kinds.Kinds(Scanner([])), Random(0)
    learner.anchored(survey(b"".join(b64encode(random.randbytes(150_000)) + b"\n" for _ in range(5))))
    assert learner.effort > kinds._FIRST_EFFORT


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.text("09aFgG :-é", max_size=20), min_size=1, max_size=60))
def test_rows_share_a_hash_only_when_they_share_a_shape(texts):
    rows = [f"{text}\n".encode() for text in texts]
    seen = {}
    for row, hashed in zip(rows, survey(b"".join(rows)).shapes.tolist(), strict=True):
        assert seen.setdefault(hashed, row.translate(SHAPE)) == row.translate(SHAPE)


def test_one_shape_has_at_most_eight_hashes():
    rows = (f"{'z' * (number % 13)}\nstep {number:05} at 0x{number * 7919:08x}\n" for number in range(3000))
    assert len(set(survey("".join(rows).encode()).shapes[1::2].tolist())) <= 8
