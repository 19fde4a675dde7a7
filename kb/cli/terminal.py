"""Writing to the terminal. Text from logs and cases must never act as control codes."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import BarColumn, DownloadColumn, Progress

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print what the API returns.")


def plain(text: str) -> str:
    return _CONTROLS.sub("", text)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str = "", indent: int = 0, **style: Any) -> None:
    """Wraps Markdown's prose on a terminal, and leaves its code as it is."""
    width = min(shutil.get_terminal_size().columns, 110)
    in_code = False
    for line in plain(text).split("\n"):
        margin = " " * indent
        if line.lstrip().startswith("```"):
            in_code = not in_code
        elif in_code:
            click.secho(f"{margin}    {line}", fg="cyan")
        elif sys.stdout.isatty():
            options: dict[str, Any] = {"initial_indent": margin, "subsequent_indent": margin, "break_long_words": False}
            click.secho(textwrap.fill(line, width, break_on_hyphens=False, **options), **style)
        else:
            click.echo(f"{margin}{line}".rstrip())


def verbatim(line: str, **style: Any) -> None:
    click.secho(f"  {plain(line)}", **style)


def section(heading: str, text: str) -> None:
    if text:
        say(f"\n{heading}", bold=True)
        say(text, indent=2)


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[int], None] | None]:
    """For a terminal and for work that may be long; `total` is None where its size is unknown."""
    if not sys.stderr.isatty() or (total is not None and total < 50 * 2**20):
        yield None
        return
    with Progress(label, BarColumn(), DownloadColumn(), console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=total)
        yield lambda done: progress.advance(task, done)
