"""For maintainers: runs the reproducers of case files and writes the results into those files."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kb.cases.casefile import parse_case_file, render_case_file
from kb.cases.format import validate_case
from kb.faults import InvalidInput
from kb.reproduce.runner import PROGRAMS, CannotRun, Run, differences, missing_requirements, run_reproducer


def record(path: Path) -> list[str] | None:
    """Why the file was left alone; empty once its run is written, and None if it has no reproducer."""
    given = parse_case_file(path.read_text())
    if not (reproducer := validate_case(given)["reproducer"]):
        return None
    if missing := missing_requirements(reproducer):
        return missing
    run = run_reproducer(reproducer)
    if found := differences(reproducer, run):
        return [*found, *(f"The {name} program printed:\n{run[name]['output']}" for name in PROGRAMS)]
    others = [earlier for earlier in reproducer["runs"] if _setting(earlier) != _setting(run)]
    case = validate_case(given | {"reproducer": reproducer | {"runs": [*others, run]}})
    # Only the fields that the file gave: a default such as `visibility` would change its meaning.
    path.write_text(render_case_file({name: case[name] for name in given}))
    return []


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m kb.reproduce.record", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="case files, or folders of them; their code will be run")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run at once (default 1)")
    options = parser.parse_args(arguments)
    files = [file for path in options.paths for file in (sorted(path.rglob("*.md")) if path.is_dir() else [path])]
    recorded = refused = 0
    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        for file, reasons in zip(files, pool.map(_record_or_explain, files), strict=True):
            if reasons:
                refused += 1
                print(f"{file}: not recorded", *reasons, sep="\n", flush=True)
            elif reasons is not None:
                recorded += 1
                print(f"{file}: recorded", flush=True)
    print(f"{recorded} recorded, {refused} not recorded")
    return 1 if refused or not recorded else 0


def _record_or_explain(path: Path) -> list[str] | None:
    try:
        return record(path)
    except (InvalidInput, CannotRun, OSError, ValueError) as error:
        return [str(error)]


def _setting(run: Run) -> list[object]:
    return [run.get(name) for name in ("gpu", "driver", "cuda", "software")]


if __name__ == "__main__":
    sys.exit(main())
