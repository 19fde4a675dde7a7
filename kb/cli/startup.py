"""Starting Django for a command."""

import atexit
import os
import tempfile

import click
lazy import django
lazy from django.conf import settings
lazy from django.db import connections

lazy from kb import settings as ours
lazy from kb.cases.preparation import prepare_store


def open_store(*, whole_site: bool = False) -> None:
    """Migrates and loads the shipped cases if need be. Only `whole_site` loads the web's apps, which are slow to."""
    try:
        ours.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=ours.DATA_DIR).close()
    except OSError as error:
        message = (
            f"Cannot write to {ours.DATA_DIR} ({error.strerror}). Set GPUKB_DATA_DIR to a folder that you can write."
        )
        raise click.ClickException(message) from None
    if whole_site:
        os.environ["DJANGO_SETTINGS_MODULE"] = "kb.settings"
    elif not settings.configured:
        values = {name: getattr(ours, name) for name in dir(ours) if name.isupper()}
        settings.configure(**values | {"INSTALLED_APPS": ours.STORE_APPS})
    django.setup(set_prefix=False)
    # Nothing is collected at exit, and an unclosed SQLite leaves recent writes in its write-ahead log.
    atexit.register(connections.close_all)

    prepare_store(always_migrate=whole_site)
