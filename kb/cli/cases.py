"""`import`, `export` and `check`."""

import sys
from pathlib import Path
from typing import BinaryIO

import click

from kb.cli import exits
from kb.cli.search_options import search_command, search_request
from kb.cli.startup import open_store
from kb.cli.terminal import json_option, print_json, say
lazy from kb.accounts.actors import COMMAND_LINE
lazy from kb.cases.drafts import describe_draft
lazy from kb.exchange.checking import check_files
lazy from kb.exchange.exporting import MEDIA_TYPES, export_chunks
lazy from kb.exchange.files import files_under
lazy from kb.exchange.importing import import_files
lazy from kb.exchange.issue_draft import draft_from_issue
lazy from kb.search.parameters import parse_parameters
lazy from kb.search.results import select_cases

_column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADING=FIELD",
    help="Read a CSV column as this field; with no field, leave it out.",
)


@click.command("import")
@click.argument("sources", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@_column_option
@json_option
def import_(sources: tuple[str, ...], dry_run: bool, columns: tuple[str, ...], as_json: bool) -> None:
    """Import Markdown, JSON, JSON Lines or CSV, all or nothing; or draft a case from a GitHub issue."""
    open_store()
    urls = [source for source in sources if "://" in source]
    paths = [Path(source) for source in sources if source not in urls]
    if urls and paths:
        raise click.UsageError("Import files and issues in separate commands.")
    if paths:
        outcome = import_files(COMMAND_LINE, files_under(paths), dry_run=dry_run, columns=columns)
        counts = ", ".join(f"{len(outcome[result]):,} {result}" for result in ("created", "updated", "unchanged"))
        if skipped := outcome["skipped"]:
            counts += f", {len(skipped):,} skipped as changed here since ({', '.join(skipped[:10])})"
        print_json(outcome) if as_json else say(f"Dry run, nothing stored: {counts}." if dry_run else f"{counts}.")
    for url in urls:
        draft = describe_draft(draft_from_issue(COMMAND_LINE, url, dry_run=dry_run))
        where = "Dry run, nothing stored." if dry_run else f"An editor can finish it at /drafts/{draft['id']}/edit/"
        print_json(draft) if as_json else say(f"Drafted “{draft['case']['title']}”. {where}")


@search_command
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "json", "csv"]),
    help="By default the output file's, or jsonl.",
)
@click.option("--output", type=click.File("wb", lazy=True), default="-", help="A file; by default standard output.")
@click.option("--public", is_flag=True, help="Only what outsiders see. Otherwise internal cases are included.")
def export(
    query: tuple[str, ...], file_format: str | None, output: BinaryIO, public: bool, **filters: tuple[str, ...]
) -> None:
    """Export every case, or those that a search selects."""
    open_store()
    suffix = str(getattr(output, "name", "")).rpartition(".")[2].lower()
    revisions, cursor = select_cases("public" if public else "team", parse_parameters(search_request(query, filters)))
    output.writelines(export_chunks(revisions, file_format or (suffix if suffix in MEDIA_TYPES else "jsonl")))
    click.echo(f"{len(revisions):,} cases. Change feed cursor: {cursor}", err=True)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_column_option
def check(paths: tuple[Path, ...], columns: tuple[str, ...]) -> None:
    """Validate case files, and look for unknown GPUs, near-duplicates and personal details. Writes nothing."""
    count, faults = check_files(files_under(paths), columns)
    for fault in faults:
        say(str(fault))
    say(f"{count:,} case{'s' * (count != 1)} read, {len(faults):,} fault{'s' * (len(faults) != 1)}.")
    sys.exit(exits.FAILED if faults else exits.OK)
