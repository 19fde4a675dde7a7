"""Timing commands, and running servers on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any, NamedTuple

import psutil

HOST = "127.0.0.1"
# Without the caller's own settings, so that no benchmark can touch a real store, and with bytecode, as when installed.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("GPUKB_", "DJANGO_", "DATABASE_URL", "MEILI_", "PG", "GRANIAN_", "PYTHONDONTWRITEBYTECODE"))
} | {"PYTHONPATH": str(Path(__file__).parents[1])}


class NotInstalled(Exception):
    """Names a peer's missing program."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(
    command: Sequence[object],
    *,
    output: Path | None = None,
    stdin: bytes = b"",
    exits: Container[int] = (0,),
    **variables: str,
) -> Cost:
    # Output always goes to a file, since a program may skip work when it sees /dev/null.
    with NamedTemporaryFile("r") as figures, output.open("wb") if output else TemporaryFile() as out:
        launch = [sys.executable, "-IS", Path(__file__).with_name("launcher.py"), figures.name, *command]
        done = subprocess.run(
            list(map(str, launch)), env=ENVIRONMENT | variables, input=stdin, stdout=out, stderr=subprocess.PIPE
        )
        if done.returncode not in exits:
            raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr.decode()[-2000:]}")
        return Cost(*map(float, figures.read().split()))


def megabytes_with_helpers(command: Sequence[object], **variables: str) -> float:
    """The peak of all its processes together, shared pages counting once. Sampling is slow, so this run is untimed."""
    peak = 0
    with psutil.Popen(list(map(str, command)), env=ENVIRONMENT | variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [one.memory_full_info() for one in (process, *process.children())]
                peak = max(peak, sum(getattr(size, "pss", size.uss) for size in sizes))
    return peak / 1e6


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(
    command: Sequence[object], is_ready: Callable[[], bool], variables: dict[str, str] | None = None, **options: Any
) -> Iterator[None]:
    with TemporaryFile("w+") as log:
        environment = ENVIRONMENT | (variables or {})
        server = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 600
            while not is_ready():
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command} did not start:\n{log.read()[-2000:]}")
                time.sleep(0.02)
            yield
        finally:
            # On SIGTERM, PostgreSQL would wait for its clients.
            server.send_signal(signal.SIGINT)
            try:
                server.wait(30)
            except subprocess.TimeoutExpired:
                server.kill()
