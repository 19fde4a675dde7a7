"""The `gpukb` command. Commands import lazily, which keeps every start quick."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from kb.cli import accounts, administration, answers, cases, diagnosis, exits, reproduce, serve
from kb.cli.terminal import plain


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.ClickException, click.exceptions.Exit, click.Abort:
            raise
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # The reader, such as `head`, has enough.
            raise click.exceptions.Exit(exits.OK) from None
        except Exception as error:
            code, message = exits.explained(error)
            click.echo(plain(message), err=True)
            raise click.exceptions.Exit(code) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gpukb")
def main() -> None:
    """A knowledge base of GPU failures: paste the log, get the cause, with sources."""
    # NumPy would start a thread for each core, for algebra that gpukb never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A command mostly loads modules, which are no garbage, and what is left at its end need not be collected.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


for _command in (
    serve.serve,
    diagnosis.diagnose,
    answers.search,
    answers.show,
    answers.explain,
    reproduce.reproduce,
    cases.import_,
    cases.export,
    cases.check,
    administration.backup,
    administration.restore,
    administration.purge,
    accounts.user,
):
    main.add_command(_command)
