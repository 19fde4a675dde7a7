"""`user`: accounts and their tokens."""

import sys

import click

from kb.cli.startup import open_store
from kb.cli.terminal import say
lazy from kb.accounts.actors import actor_for
lazy from kb.accounts.models import User
lazy from kb.accounts.people import add_user, set_password, set_role
lazy from kb.accounts.tokens import create_token

_ROLES = click.Choice(["reader", "contributor", "editor", "administrator"], case_sensitive=False)


@click.group()
def user() -> None:
    """Manage accounts and API tokens."""


@user.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="reader", show_default=True)
@click.option("--no-password", is_flag=True, help="For an account that only uses tokens.")
def add(name: str, role: str, no_password: bool) -> None:
    """Create an account. The password is asked for, or read from a pipe."""
    open_store()
    add_user(name, role, None if no_password else _password())
    say(f"Added {name} as {role}.")


@user.command("list")
def list_() -> None:
    """List accounts and their tokens."""
    open_store()
    for person in User.objects.order_by("username").prefetch_related("tokens"):
        say(f"{person.username}: {actor_for(person).role.name.lower() if person.is_active else 'disabled'}")
        for token in person.tokens.all():
            say(f"token {token.pk}: {token.name} ({'write' if token.can_write else 'read-only'})", indent=2)


@user.command()
@click.argument("name")
@click.argument("role", type=_ROLES)
def role(name: str, role: str) -> None:
    """Change an account's role, and enable it if it was disabled."""
    person = _find(name)
    set_role(person, role)
    say(f"{name} is now {role}.")


@user.command()
@click.argument("name")
def password(name: str) -> None:
    """Set an account's password."""
    person = _find(name)
    set_password(person, _password())
    say("Password changed.")


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """End an account's logins and tokens. Its work stays."""
    person = _find(name)
    person.is_active = False
    person.save()
    say(f"Disabled {name}.")


@user.command()
@click.argument("name")
@click.option("--label", default="command line", help="What the token is for.")
@click.option("--write", is_flag=True, help="Let it write too, as far as the account's role allows.")
def token(name: str, label: str, write: bool) -> None:
    """Print a new API token. It is shown this once."""
    person = _find(name)
    click.echo(create_token(person, label, can_write=write))


@user.command()
@click.argument("name")
@click.argument("number", type=int)
def revoke(name: str, number: int) -> None:
    """Revoke a token, by the number that `user list` shows."""
    if not _find(name).tokens.filter(pk=number).delete()[0]:
        raise click.UsageError(f"{name} has no token {number}.")
    say("Revoked.")


def _find(name: str) -> User:
    open_store()
    if not (person := User.objects.filter(username__iexact=name).first()):
        raise click.UsageError(f"There is no account called {name}.")
    return person


def _password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
