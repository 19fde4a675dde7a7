"""Commands from a cold process, against `manage.py check` of an empty Django project; and the server's start."""

import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.data.logs import short_log
from benchmarks.processes import timed
from benchmarks.report import by_size, duration, ratio, table
from benchmarks.store import Store
from benchmarks.workspace import Dataset, Workspace, read_once

_RUNS = 7
_TARGETS = {"explain": 2, "diagnose": 2, "search": 0}


def run(workspace: Workspace) -> None:
    with workspace.scratch() as scratch:
        timed([sys.executable, "-m", "django", "startproject", "empty", scratch])
        columns = {dataset.size: _measure(dataset, scratch / "manage.py") for dataset in workspace.datasets()}
        by_size("From a cold process", columns)
        rows = [
            ["`gpukb serve`, to its first search", duration(_start(Store(scratch / "served")))],
            ["`gpukb search`", duration(Store(scratch / "searched").prepare().seconds)],
        ]
        table("First start, with no data folder", ["", "Time"], rows)


def _measure(dataset: Dataset, manage: Path) -> dict[str, str]:
    store, random = dataset.store(), Random(6)
    store.prepare()
    read_once(store.folder)
    times = defaultdict(list)
    for case in islice((case for case in dataset.cases() if case["errors"]), _RUNS):
        times["check"].append(timed([sys.executable, manage, "check"]).seconds)
        times["explain"].append(store.run("explain", case["errors"][0]).seconds)
        times["diagnose"].append(store.run("diagnose", stdin=short_log(random, case).encode()).seconds)
        times["search"].append(store.run("search", random.choice(dataset.library.phrases[:100])).seconds)
    check, column = median(times["check"]), {}
    for name, target in _TARGETS.items():
        column[f"`gpukb {name}`"] = (
            f"{duration(median(times[name]))}, {ratio(median(times[name]) / check, most=target)}"
        )
    # The first start may have to build the public index, which is no part of a restart.
    _start(store)
    return {
        "`manage.py check`": duration(check),
        **column,
        "`gpukb serve`, to its first search": duration(_start(store)),
    }


def _start(store: Store) -> float:
    start = time.perf_counter()
    with store.serving() as client:
        client.send("/api/v1/cases/")
        return time.perf_counter() - start
