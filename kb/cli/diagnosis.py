"""`diagnose`."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import click

from kb.cli import exits
from kb.cli.answers import grade
from kb.cli.remote import ask, server_options
from kb.cli.startup import open_store
from kb.cli.terminal import json_option, plain, print_json, progress_bar, say, section, verbatim
lazy from kb.cases.wording import environment_text
lazy from kb.catalog.gpus import gpu_named
lazy from kb.diagnosis import wording
lazy from kb.diagnosis.answer import diagnose as diagnose_here
lazy from kb.diagnosis.corrections import corrected_environment, overlaid, parse_since
lazy from kb.diagnosis.reading import what_was_read
lazy from kb.logs.reader import read_logs
lazy from kb.logs.redaction import Redactor
lazy from kb.logs.report import Environment

Json = dict[str, Any]
Logs = Iterator[tuple[str | None, BinaryIO]]


@click.command()
@click.argument(
    "paths", metavar="[FILE_OR_FOLDER]...", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)
@click.option("--since", default="", help="Skip what is older than a time (2026-03-25T14:00) or an age (2h).")
@click.option("--gpu", multiple=True, help="The GPU, where the log doesn't say or is wrong.")
@click.option("--driver", multiple=True, help="The driver version.")
@click.option("--cuda", multiple=True, help="The CUDA toolkit version.")
@click.option("--os", multiple=True, help="The operating system.")
@click.option("--software", multiple=True, metavar="NAME:VERSION", help="A package in use.")
@click.option("--markdown", is_flag=True, help="Print Markdown for a ticket.")
@json_option
@server_options
def diagnose(
    paths: tuple[Path, ...],
    since: str,
    markdown: bool,
    as_json: bool,
    server: str | None,
    token: str | None,
    **environment: tuple[str, ...],
) -> None:
    """Find the cause in logs of one incident, or in standard input.

    Exits with 0 for nothing recognised, 10 for the job's fault, 20 for the node's, 30 for a failure of unclear
    fault, 2 for misuse and 1 if gpukb itself failed.
    """
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a log, or pipe one in: dmesg | gpukb diagnose")
    files = [file for path in paths for file in _files_in(path)] or [Path("-")]
    corrections, start = corrected_environment(environment), parse_since(since)
    size = sum(file.stat().st_size for file in files) if all(file.is_file() for file in files) else None
    with progress_bar("Reading", size) as progress:
        if server:
            answer = _ask_server(server, token, _opened(files), corrections, start, progress)
        else:
            open_store()
            answer = diagnose_here(
                "team", _opened(files), corrections=corrections, since=start, max_bytes=None, progress=progress
            )
    if as_json:
        print_json(answer)
    elif markdown:
        click.echo(plain(wording.ticket_markdown(answer, server or "")), nl=False)
    else:
        _print_diagnosis(answer)
    sys.exit(exits.BY_FAULT[answer["fault"]])


def _files_in(path: Path) -> list[Path]:
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    if not files:
        raise click.UsageError(f"{plain(str(path))} holds no files.")
    return files


def _opened(files: list[Path]) -> Logs:
    for file in files:
        if str(file) == "-":
            yield None, sys.stdin.buffer
        else:
            with file.open("rb") as stream:
                yield click.format_filename(file), stream


def _ask_server(
    server: str,
    token: str | None,
    logs: Logs,
    corrections: Environment,
    since: datetime | None,
    progress: Callable[[int], None] | None,
) -> Json:
    """The log stays here. The server sees its key lines, redacted, and ranks the cases."""
    signatures = ask(server, token, "signatures/")["results"]
    report = read_logs(logs, lambda cues: signatures, since=since, progress=progress)
    lines = "\n".join(line.text for line in report.key_lines) or "(no key lines)"
    environment = overlaid(report.environment, corrections)
    body = {
        "log": Redactor([lines]).redact(lines),
        "gpu": list(filter(gpu_named, environment.gpus)),
        "software": environment.software,
    }
    body |= {name: getattr(environment, name) or "" for name in ("driver", "cuda", "os")}
    answer: Json = ask(server, token, "diagnose/", body=body)
    findings = [
        *map(asdict, report.findings),
        *(one for one in answer["findings"] if one["code"] not in {own.code for own in report.findings}),
    ]
    return answer | what_was_read(report) | {"findings": findings}


def _print_diagnosis(answer: Json) -> None:
    say(wording.headline(answer), bold=True)
    say(wording.verdict_sentence(answer))
    errors = [
        f"{error['label']}: {error['title']} ({wording.error_role(error)}; {wording.error_whereabouts(error)})"
        for error in answer["errors"]
    ]
    section("Errors", "\n".join(errors[:12] + [f"and {len(errors) - 12:,} more (see --json)"] * (len(errors) > 12)))
    section("Environment", environment_text(answer["environment"]))
    section("Findings", "\n".join(f"- {finding['text']}" for finding in answer["findings"]))
    if answer["excerpt"]:
        say("\nAround the first fault", bold=True)
        for line in answer["excerpt"]:
            verbatim(f"{line['number']:>6}  {line['text'][:200]}", dim=True)
    for place, match in enumerate(answer["matches"], 1):
        is_the_cause = place == 1 and answer["verdict"] == "match"
        say(f"\n{'Cause:' if is_the_cause else f'{place}.'} {match['title']}", bold=True)
        say(match["root_cause"] if is_the_cause else match["summary"], indent=2)
        for name in ("check", "fix") if is_the_cause else ("check",) * (place <= 3 and answer["verdict"] != "match"):
            say(
                f"{name.title()}: {match[name]}" if match[name][:3] != "```" else f"{name.title()}:\n{match[name]}",
                indent=2,
            )
        say(" ".join(match["reasons"]), indent=2, dim=True)
        say(f"{grade(match)} · gpukb show {match['slug']}", indent=2, dim=True)
    section("Next", "\n".join(f"- {step}" for step in answer["next_steps"]))
