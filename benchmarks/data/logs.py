"""Seeded synthetic logs, in which times, ranks, addresses and figures differ from line to line."""

import json
from base64 import b32encode
from pathlib import Path
from random import Random

from benchmarks.data.library import Json, Library, Zipf
from kb.catalog.errors import all_errors

_ORDINARY = (
    "INFO trainer.py:412 step {0} | loss 2.{1} | lr 3.{2}e-04 | grad norm 0.{1} | {2} tokens/s per GPU",
    "INFO loader.py:88 read shard /data/train/part-{0}.parquet with {1} rows in {2} ms",
    "NCCL INFO Channel {2}/0 : 3[3] -> 4[4] via P2P/IPC comm 0x{0:x}",
    "DEBUG allocator.py:57 cuda:0 reserved {1} MiB, allocated {2} MiB, block 0x{0:x}",
    "INFO checkpoint.py:203 saved model state to /scratch/run/step-{0} after {2} ms",
    "WARNING scheduler.py:131 request {0:x} waited {1} ms in a queue of {2}",
)

_VOWELS = str.maketrans("234567", "aeiouy")


def ordinary_line(random: Random) -> str:
    return random.choice(_ORDINARY).format(random.getrandbits(28), random.getrandbits(14), random.getrandbits(9))


def error_line(random: Random, error_id: str) -> str:
    error, address = all_errors()[error_id], f"0x7f{random.getrandbits(40):010x}"
    if error["family"] == "xid":
        bus, pid = random.getrandbits(3) * 16 + 11, random.getrandbits(16)
        return f"NVRM: Xid (PCI:0000:{bus:02x}:00): {error['key']}, pid={pid}, name=python, at {address}"
    if error["family"] == "cuda" and error["messages"]:
        return f"RuntimeError: CUDA error: {error['messages'][0]} at {address}"
    return f"ERROR call failed with {next(iter(error['symbols']), error_id)} at {address}"


def _stamped(random: Random, milliseconds: int, line: str) -> str:
    seconds = milliseconds // 1000
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"
    return f"2026-03-{1 + seconds // 86400:02} {clock} [rank{random.getrandbits(6)}]: {line}\n"


def short_log(random: Random, case: Json) -> str:
    """Thirty lines that end in the case's failure."""
    failure, start = case["log"].splitlines(), random.getrandbits(30)
    lines = [*(ordinary_line(random) for _ in range(30 - len(failure))), *failure]
    return "".join(_stamped(random, start + 40 * place, line) for place, line in enumerate(lines))


def write_large_log(path: Path, library: Library, megabytes: int, error_share: float, style: str) -> None:
    """`repetitive` as a training run is, `varied` so that no two lines are alike, or repetitive in Docker's `json`."""
    random, errors = Random(2), Zipf((library.values["error"][:12], 1))
    written = milliseconds = 0
    with path.open("w") as file:
        while written < megabytes * 1e6:
            milliseconds += 1 + random.getrandbits(3)
            is_error = random.random() < error_share
            line = error_line(random, errors.draw(random)[0]) if is_error else ordinary_line(random)
            if style == "varied" and not is_error:
                line += f" path=/data/{b32encode(random.randbytes(10)).decode().translate(_VOWELS)}"
            line = _stamped(random, milliseconds, line)
            if style == "json":
                line = json.dumps({"log": line[24:], "stream": "stderr", "time": f"{line[:10]}T{line[11:23]}Z"}) + "\n"
            written += file.write(line)
