"""Runs one program in a folder of its own, within a time limit."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Any

from kb.reproduce.machine import program_environment
from kb.reproduce.output import publishable

TIMED_OUT = 124
MAX_BYTES_READ = 4_000_000


def run_program(file: str, source: str, command: str, seconds: float) -> dict[str, Any]:
    """Its exit code, and its standard output and error in the order written."""
    if Path(file).name != file or file in ("", ".."):
        raise ValueError(f"A reproducer's file must be a plain file name, not {file!r}.")
    with tempfile.TemporaryDirectory(prefix="gpukb-") as name, tempfile.TemporaryFile() as printed:
        folder = Path(name).resolve()
        (folder / file).write_text(f"{source}\n")
        exit_code = _run(command, folder, printed, seconds)
        return {"exit_code": exit_code, "output": publishable(_read(printed), folder)}


def _run(command: str, folder: Path, printed: IO[bytes], seconds: float) -> int:
    process = subprocess.Popen(
        # The closing `exit` keeps the shell alive to report a signal, as it would at a prompt.
        ["/bin/sh", "-c", f"ulimit -c 0\n{command}\nexit $?"],
        cwd=folder,
        env=program_environment() | {"TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=printed,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return TIMED_OUT
    finally:
        # Also after Ctrl-C, or a clean exit: a leftover child would keep its GPU memory.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _read(printed: IO[bytes]) -> str:
    size = printed.seek(0, os.SEEK_END)
    printed.seek(0)
    if size <= MAX_BYTES_READ:
        return printed.read().decode(errors="replace")
    head = printed.read(MAX_BYTES_READ // 2)
    printed.seek(-MAX_BYTES_READ // 2, os.SEEK_END)
    return (head + f"\n[{size - MAX_BYTES_READ} bytes left out]\n".encode() + printed.read()).decode(errors="replace")
