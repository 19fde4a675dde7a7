import gzip
import io
import json
import unicodedata
from dataclasses import asdict
from datetime import datetime, timedelta
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.logs import blocks, reader, shapes
from kb.logs.reader import read_logs
from kb.logs.report import LogTooLarge, UnreadableLog
from tests.logs.reading import ENCODINGS, WRAPPINGS, ids, read, xid

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

LINES = [
    "step 12 loss 0.5 größe",
    "RuntimeError: CUDA error: out of memory",
    "copy: CUDA error 77",
    'gemm failed: "CUBLAS_STATUS_EXECUTION_FAILED"',
    "NVRM: Xid (PCI:0000:17:00): 31, pid=4",
    "Killed",
    "    raise RuntimeError('cudaErrorNoDevice')",
    "Driver Version: 550.54.15",
    "Device 0: NVIDIA A10G",
    "ImportError: libcuda.so.1: cannot open shared object file",
]
logs = st.lists(st.sampled_from(LINES), max_size=10)


def answer(report):
    errors = sorted((error.id, error.line, error.count) for error in report.errors)
    return errors, report.environment, [line.number for line in report.failure_lines]


class Pipe:
    def __init__(self, data):
        self._stream = io.BytesIO(data)

    def read(self, size):
        return self._stream.read(min(size, 3))


@seeded
@given(logs, st.sampled_from(sorted(WRAPPINGS)), st.sampled_from(sorted(ENCODINGS)))
def test_prefixes_and_encodings_never_change_the_answer(lines, wrapping, encoding):
    changed = ENCODINGS[encoding]("\n".join(map(WRAPPINGS[wrapping], lines)))
    assert answer(read(changed)) == answer(read("\n".join(lines)))


@seeded
@given(logs, st.integers(1, 200))
def test_block_boundaries_never_change_the_answer(lines, size):
    log = "\n".join(lines).encode()
    with patch.object(blocks, "BLOCK_SIZE", size):
        cut = read_logs([(None, Pipe(log))], lambda cues: ())
    assert answer(cut) == answer(read(log))


@seeded
@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 60, 1000, 5000]), st.integers(0, 5), st.integers(0, 2)), max_size=60),
    st.integers(200, 3000),
    st.sampled_from([None, datetime(2025, 3, 4, 1)]),
)
def test_folding_a_flood_never_changes_the_errors(events, size, since):
    moment, log = datetime(2025, 3, 4), ""
    for step, (pause, kind, place) in enumerate(events):
        moment += timedelta(seconds=pause)
        time = moment.isoformat()
        log += [
            xid(13, time, f"1{place}", f"pid={step}, at 0x7f{step * 7919:08x}"),
            xid(31, time, f"1{place}", f"pid={step}, at 0x7f{step * 7919:08x}"),
            f"{time} [rank{place}] step {step}: CUDA error 700\n",
            f"{time} [rank{place}] step {step}: CUDA error 719\n",
            f"{time} step {step}\n",
            "-- Reboot --\n" if place == 0 else "\n",
        ][kind]
    with (
        patch.object(blocks, "BLOCK_SIZE", size),
        patch.object(reader, "ROWS_READ_SINGLY", 0),
        patch.object(shapes, "_MOST_NEW", 0.9 if size % 2 else 2),
    ):
        folded = read(log, since=since)
    assert folded.errors == read(log, since=since).errors


@seeded
@given(st.lists(st.binary(max_size=20) | st.sampled_from([line.encode() for line in [*LINES, "\n", '{"log":']])))
def test_any_bytes_give_a_printable_report(pieces):
    report = read(b"." + b"".join(pieces))
    shown = "".join(line.text for line in report.excerpt + report.key_lines)
    assert {character for character in shown if unicodedata.category(character) == "Cc"} <= {"\t"}
    json.dumps(asdict(report), default=sorted)


def test_an_endless_line_is_read_in_pieces():
    report = read("x " * 700_000 + "CUDA error: misaligned address; " + "y " * 700_000)
    [error] = report.errors
    assert (error.id, error.line, error.count, report.lines) == ("cuda:716", 1, 1, 1)
    assert "misaligned address" in error.text
    assert len(error.text) <= 1000


def test_an_endless_last_line_counts_however_it_ends():
    assert read("first\n" + "x\r" * blocks.BLOCK_SIZE * 2).lines == 2
    assert read("x\r" * blocks.BLOCK_SIZE).lines == 1


def test_countless_ranks_are_still_all_counted():
    report = read("".join(f"[rank{rank}]: CUDA error 700\n" for rank in range(1500)))
    assert len(report.errors) <= 201
    assert sum(error.count for error in report.errors) == 1500
    assert len(report.key_lines) <= 60


def test_the_limit_applies_after_unpacking_and_across_files():
    with pytest.raises(LogTooLarge):
        read(gzip.compress(b"\n" * 5000), max_bytes=4000)
    with pytest.raises(LogTooLarge):
        read({"a": "x" * 3000, "b": "x" * 3000}, max_bytes=4000)


@pytest.mark.parametrize(
    "data", [gzip.compress(b"some words" * 50)[:-12], b"\x1f\x8bnonsense, really", b"PK\x03\x04.."]
)
def test_unreadable_files_are_named(data):
    with pytest.raises(UnreadableLog, match=r"job\.log"):
        read({"job.log": data})


def test_a_limited_read_is_limited_in_time_too():
    with patch.object(blocks, "MOST_LIMITED_SECONDS", -1):
        assert ids(read("CUDA error 700")) == ["cuda:700"]
        with pytest.raises(LogTooLarge, match="too many different lines"):
            read("CUDA error 700", max_bytes=4000)


def test_progress_adds_up_to_the_size_of_the_file():
    data, steps = gzip.compress(b"CUDA error 700\n" * 10), []
    assert ids(read(data, progress=steps.append)) == ["cuda:700"]
    assert sum(steps) == len(data)
