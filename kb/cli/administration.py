"""`backup`, `restore` and `purge`."""

from pathlib import Path

import click

from kb.cli.startup import open_store
from kb.cli.terminal import say
lazy from kb.accounts.actors import COMMAND_LINE
lazy from kb.cases.preparation import prepare_store
lazy from kb.cases.purge import purge_secret
lazy from kb.exchange.backup import restore_backup, write_backup
lazy from kb.search.index import with_view


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if name != "slugs")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write cases, history, drafts, users and tokens to one file. The site may keep running."""
    if not file.parent.is_dir():
        raise click.UsageError(f"There is no folder {click.format_filename(file.parent)}.")
    open_store()
    say(f"Backed up {_counted(write_backup(file))}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace a store that holds a team's work.")
def restore(file: Path, replace: bool) -> None:
    """Read a backup into this store, whole or not at all."""
    open_store(whole_site=True)
    counts = restore_backup(file, replace=replace)
    prepare_store()
    say(f"Restored {_counted(counts)}.")


@click.command()
@click.option("--secret", prompt="The text to remove", hide_input=True, help="Asked for, unless given here.")
def purge(secret: str) -> None:
    """Remove a leaked secret from every revision and draft. This cannot be undone."""
    open_store()
    say(f"Purged from {_counted(purge_secret(COMMAND_LINE, secret))}. Backups and mirrors may still hold it.")
    # Each index is rebuilt on its next use; using it now takes the secret off this host's disk.
    with_view("team", id)
    with_view("public", id)
