"""Helper processes let most of a large file go unread, which must never change what is found in it."""

import io
import multiprocessing
import os
import sys
from random import Random
from string import ascii_lowercase
from unittest.mock import patch

import pytest

from kb.logs import blocks, reader, scanner, sieve, skimming
from kb.logs.reader import read_logs
from tests.logs.reading import ENCODINGS, WRAPPINGS, read, xid

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="helpers run only on Linux")

SIGNATURES = ["lease 0x8007000e lost", "/pump [7-9] is dry/", "the pump is dead"]
# What is found, and the same with digits that make it nothing.
LOOK_ALIKES = {
    "present hr=0x887A0006": "present hr=0x12340006",
    "lease 0x8007000e lost": "lease 0x8007000f lost",
    "pump 8 is dry": "pump 2 is dry",
    "the pump is dead": "the pump is deaf",
    "card: Arc A770 here": "card: Arc A170 here",
}
PASSAGES = [
    *LOOK_ALIKES,
    xid(79).strip(),
    "RuntimeError: CUDA error: out of memory",
    "cudaMemcpy(a, b) went wrong\n\ninvalid argument",
]


class Counted(io.BufferedReader):
    given = 0

    def read(self, size):
        data = super().read(size)
        self.given += len(data)
        return data


@pytest.fixture(autouse=True)
def small_is_large():
    with (
        patch.object(reader, "_LARGE_FILE", 1000),
        patch.object(blocks, "BLOCK_SIZE", 2**15),
        patch.object(sieve, "_PIECE", 2**15),
        patch.object(skimming, "_STRETCH", 100_003),
        patch.object(sieve, "_SHORTEST_GAP", 1),
    ):
        yield


def sparse_lines(seed, *, varied=False):
    random, lines = Random(seed), []
    for passage in random.sample(PASSAGES * 2, 2 * len(PASSAGES)):
        for step in range(random.choice([10, 33, 34, 700, 1500])):
            word = "".join(random.choices(ascii_lowercase[6:12], k=9)) if varied else "loss"
            lines.append(f"step {step:04} {word}" if step % 150 else random.choice([*LOOK_ALIKES.values()]))
        lines += passage.split("\n")
    return lines


def skimmed(path, data, **options):
    """The report, and the share of the file that was read for it."""
    path.write_bytes(data)
    with Counted(io.FileIO(path)) as stream:
        return read_logs([(None, stream)], lambda cues: SIGNATURES, **options), stream.given / len(data)


@pytest.mark.parametrize("varied", [False, True], ids=["repetitive", "varied"])
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_skipping_changes_nothing_in_the_report(tmp_path, wrapping, varied):
    data = "\n".join(map(WRAPPINGS[wrapping], sparse_lines(wrapping, varied=varied))).encode()
    report, share = skimmed(tmp_path / "log", data)
    assert report == read(data, SIGNATURES)
    assert {"xid:79", "cuda:2", "dxgi:DXGI_ERROR_DEVICE_HUNG"} <= {error.id for error in report.errors}
    assert report.signatures.keys() == set(SIGNATURES)
    assert share < 0.7


@pytest.mark.parametrize("encode", [*ENCODINGS.values(), lambda text: text.encode("utf-16-le")])
def test_every_encoding_gives_the_same_errors(tmp_path, encode):
    text = "\n".join(sparse_lines(1))
    found, expected = (
        [(error.id, error.line, error.count) for error in report.errors]
        for report in (skimmed(tmp_path / "log", encode(text))[0], read(text))
    )
    assert found == expected


def test_signatures_too_many_for_hyperscan_are_still_found(tmp_path):
    data, signatures = "\n".join(sparse_lines(4, varied=True)).encode(), [*SIGNATURES, "no scanner has this one yet"]
    (path := tmp_path / "log").write_bytes(data)
    with patch.object(scanner, "_MOST_BULK_ANCHORS", 0), path.open("rb") as stream:
        assert read_logs([(None, stream)], lambda cues: signatures) == read(data, SIGNATURES)


def test_lines_longer_than_a_block_are_read(tmp_path):
    quiet = b"all is well\n" * 9000
    data = quiet + b"x " * 90_000 + b"CUDA error 700 " + b"y " * 90_000 + b"\n" + quiet + b"CUDA error 719"
    report, _ = skimmed(tmp_path / "log", data)
    assert ([error.line for error in report.errors], report.lines) == ([9001, 18002], 18002)


def test_progress_counts_what_is_skipped(tmp_path):
    data, steps = "\n".join(sparse_lines(2)).encode(), []
    skimmed(tmp_path / "log", data, progress=steps.append)
    assert sum(steps) == len(data)


@pytest.mark.parametrize(
    "mishap",
    [patch.object(sieve.Sieve, "gaps", lambda *_: os._exit(1)), patch("os.fork", side_effect=BlockingIOError)],
    ids=["died", "never started"],
)
def test_what_helpers_leave_is_read_in_full(tmp_path, mishap):
    data = "\n".join(sparse_lines(3)).encode()
    with mishap:
        assert skimmed(tmp_path / "log", data) == (read(data, SIGNATURES), 1)


def test_helpers_end_with_a_read_that_is_interrupted(tmp_path):
    def interrupt(size):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        skimmed(tmp_path / "log", b"all is well\n" * 400_000, progress=interrupt)
    assert multiprocessing.active_children() == []


def test_a_server_never_forks(tmp_path):
    assert skimmed(tmp_path / "log", b"all is well\n" * 40_000, max_bytes=10**7)[1] == 1
