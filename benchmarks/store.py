"""A gpukb as users run it: the real command and the real server, on SQLite."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from benchmarks.client import Client, serving
from benchmarks.processes import Cost, free_port, megabytes_with_helpers, timed
from kb.cli.exits import BY_FAULT

_COMMAND = (sys.executable, "-m", "kb")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {"GPUKB_DATA_DIR": str(folder)}

    def run(self, *arguments: object, **options: Any) -> Cost:
        return timed([*_COMMAND, *arguments], exits=BY_FAULT.values(), **options, **self.variables)

    def megabytes(self, *arguments: object) -> float:
        return megabytes_with_helpers([*_COMMAND, *arguments], **self.variables)

    def prepare(self) -> Cost:
        """Brings the tables, the shipped cases and the command line's index up to date."""
        return self.run("search", "memory")

    def serving(self) -> AbstractContextManager[Client]:
        # One connection keeps one worker busy, and a reconnection must not land on a cold second one.
        port = free_port()
        return serving([*_COMMAND, "serve", "--port", port, "--workers", 1], port, "/healthz", variables=self.variables)
