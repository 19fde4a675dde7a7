"""`gpukb diagnose` on large logs, against ripgrep looking for the catalogue's spellings."""

import shutil
from functools import partial
from pathlib import Path
from statistics import median

import orjson

from benchmarks.data.logs import write_large_log
from benchmarks.processes import Cost, timed
from benchmarks.report import duration, ratio, table, verdict
from benchmarks.workspace import Workspace, kept, read_once
from kb.catalog.errors import all_errors

# The share of lines that are errors, the log's style, and the target.
_LOGS = {
    "sparse": (1e-5, "repetitive", 2),
    "dense": (0.5, "repetitive", 1),
    "sparse-varied": (1e-5, "varied", 2),
    "sparse-json": (1e-5, "json", 2),
}
_RUNS, _SECONDS = 3, 30


def run(workspace: Workspace) -> None:
    workspace.shipped.prepare()
    with workspace.scratch() as scratch:
        rows = [[name, *_measure(workspace, scratch, name)] for name in _LOGS]
    headings = ["Log", "gpukb", "Peak memory", "Errors counted", "rg", "Lines matched", "Ratio"]
    table(f"Diagnosing a log of {workspace.log_megabytes:,} MB, with the shipped cases", headings, rows)


def _measure(workspace: Workspace, scratch: Path, name: str) -> list[str]:
    (share, style, target), size = _LOGS[name], workspace.log_megabytes
    write = partial(write_large_log, library=workspace.library, megabytes=size, error_share=share, style=style)
    log = kept(workspace.folder / f"{name}-{size}.log", write)
    spellings = {text for error in all_errors().values() for text in (*error["symbols"], *error["messages"])}
    patterns, answer, matches = scratch / "spellings", scratch / "answer", scratch / "matches"
    # The driver prints an Xid by number, never by its symbol.
    patterns.write_text("\n".join(["NVRM: Xid", *sorted(spellings)]))
    ours: list[Cost] = []
    theirs = []
    while len(ours) < _RUNS and sum(cost.seconds for cost in ours) < _SECONDS:
        read_once(log)
        ours.append(workspace.shipped.run("diagnose", "--json", log, output=answer))
        if shutil.which("rg"):
            command = ["rg", "--no-config", "-i", "-F", "-f", patterns, log]
            theirs.append(timed(command, output=matches, exits=(0, 1)).seconds)
    seconds = median(cost.seconds for cost in ours)
    peak = max(workspace.shipped.megabytes("diagnose", "--json", log), *(cost.megabytes for cost in ours))
    counted = sum(error["count"] for error in orjson.loads(answer.read_bytes())["errors"])
    cells = [duration(seconds), f"{peak:.0f} MB {verdict(peak < 250, '< 250 MB')}", f"{counted:,}"]
    if not theirs:
        return [*cells, "not run: `rg` is not installed", "", ""]
    rg = median(theirs)
    return [*cells, duration(rg), f"{_count_lines(matches):,}", ratio(rg / seconds, least=target)]


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
