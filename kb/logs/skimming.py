"""Sends helper processes ahead through a large file. Threads gain little: NumPy's short steps need Python's lock."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from multiprocessing.connection import Connection

from kb.logs.abridging import Gap
from kb.logs.scanner import Scanner
from kb.logs.sieve import Sieve

_STRETCH = 2**24  # bytes that a helper takes at a time
_MOST_HELPERS = 4  # each takes about 20 MB


@contextmanager
def gaps_in(descriptor: int, scanner: Scanner) -> Iterator[Iterator[Gap]]:
    """In the file's order."""
    sieve, starts = Sieve(descriptor, scanner), range(0, os.fstat(descriptor).st_size, _STRETCH)
    count = min(len(os.sched_getaffinity(0)), _MOST_HELPERS)
    with ExitStack() as stack:
        pipes = [stack.enter_context(_helper(sieve, starts[place::count])) for place in range(count)]
        yield (gap for pipe in islice(cycle(pipes), len(starts)) for gap in _received(pipe))


@contextmanager
def _helper(sieve: Sieve, starts: range) -> Iterator[Connection]:
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def skim() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        receiver.close()  # or, were the reader killed, a full pipe would block for ever
        with suppress(OSError):
            for start in starts:
                sender.send(sieve.gaps(start, start + _STRETCH))

    process = multiprocessing.get_context("fork").Process(target=skim)
    with sender, suppress(OSError):  # one that may not start is like one that died
        process.start()
    with receiver:
        try:
            yield receiver
        finally:
            if process.pid:
                process.kill()
                process.join()


def _received(pipe: Connection) -> list[Gap]:
    """What a helper that died has left is simply read in full."""
    try:
        return list(pipe.recv())
    except EOFError, OSError:
        return []
