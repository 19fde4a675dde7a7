"""`serve`."""

import gc
import multiprocessing
import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

import click
lazy from django.conf import settings
lazy from django.db import DatabaseError, connection
lazy from granian import Granian
lazy from granian.constants import Interfaces
lazy from granian.log import LogLevels

from kb.cli.startup import open_store
lazy from kb.accounts.models import User
lazy from kb.search.index import with_view
lazy from kb.web.gate import THREADS
lazy from kb.wsgi import application


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(1, 64), default=2, show_default=True, help="Worker processes.")
def serve(host: str, port: int, workers: int) -> None:
    """Migrate, load the shipped cases, and serve the site."""
    address = _free_address(host, port)
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    if address in ("0.0.0.0", "::"):
        url = f"http://127.0.0.1:{port}"
    os.environ["GPUKB_URL"] = os.environ.get("GPUKB_URL") or url
    open_store(whole_site=True)

    count = with_view("public", lambda view: len(view.bitmaps.live))
    store = "PostgreSQL, and an index in " if connection.vendor == "postgresql" else ""
    lines = [f"gpukb is serving {count:,} public cases at {settings.PUBLIC_URL}/", f"Data: {store}{settings.DATA_DIR}"]
    if not User.objects.filter(is_superuser=True).exists():
        lines.append(
            f"To write your own cases, make the first administrator: {_command()} user add NAME --role administrator"
        )
    connection.close()

    # A forked worker would inherit the database pool and the index without their threads.
    multiprocessing.set_start_method("spawn", force=True)
    server = Granian(
        "kb.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=THREADS,
        websockets=False,
        respawn_failed_workers=True,
        respawn_interval=1,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    server.on_startup(lambda: click.echo("\n".join(lines)))
    server.serve(target_loader=_load_site, wrap_loader=False)


def _load_site() -> Any:
    site = application  # Its first use starts Django.
    # Every page needs the key. Read now, it lets the editor hand back typed text while the database is down.
    with suppress(DatabaseError):
        str(settings.SECRET_KEY)
    connection.close()

    gc.freeze()  # What is loaded stays for good, and the collector need not visit it.

    def leave_with_parent() -> None:
        # An orphan of a killed server would keep the port from its successor.
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    return site


def _command() -> str:
    """In full: `make run` has gpukb on its PATH, and the user's shell doesn't."""
    return f"{sys.executable} -m kb" if sys.argv[0].endswith(".py") else sys.argv[0]


def _free_address(host: str, port: int) -> str:
    """granian shares a taken port without a word, so it is tried here first."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server(address, family=family).close()
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise click.ClickException(
            f"Cannot listen on {host}:{port} ({reason}). Choose another with --port or --host."
        ) from None
    return str(address[0])
