"""`reproduce`."""

import sys

import click

from kb.cli import exits
from kb.cli.terminal import say, section, verbatim
lazy from kb.cases.casefile import parse_case_file
lazy from kb.cases.format import validate_case
lazy from kb.cases.wording import environment_text
lazy from kb.faults import NotFound
lazy from kb.paths import SHIPPED_CASES
lazy from kb.reproduce.runner import differences, missing_requirements, run_reproducer


@click.command()
@click.argument("slug")
def reproduce(slug: str) -> None:
    """Run a shipped case's broken and fixed programs on your GPU.

    Exits with 0 if both behaved as recorded, 1 if not, and 2 if they cannot run here.
    """
    # Straight from the installed files: what is in a store, anyone on the team may have written.
    path = next((path for path in SHIPPED_CASES.glob("*/*.md") if path.stem == slug), None)
    if not path:
        raise NotFound(f"{slug} is not a shipped case. Programs in other cases are never run.")
    if not (reproducer := validate_case(parse_case_file(path.read_text()))["reproducer"]):
        raise NotFound(f"{slug} has no reproducer. `gpukb search --evidence reproduced` lists cases that do.")
    if missing := missing_requirements(reproducer):
        section("Cannot run here", "\n".join(missing))
        sys.exit(exits.MISUSE)
    say(f"Running: {reproducer['command']}")
    run = run_reproducer(reproducer)
    for program in ("broken", "fixed"):
        say(f"\nThe {program} program exited with {run[program]['exit_code']}", bold=True)
        for line in run[program]["output"].split("\n"):
            verbatim(line)
    departures = differences(reproducer, run)
    section(
        "Not as recorded" if departures else "As recorded", "\n".join([*departures, f"On {environment_text(run)}."])
    )
    sys.exit(exits.FAILED if departures else exits.OK)
