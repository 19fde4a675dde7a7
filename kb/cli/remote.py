"""Asking a team's server instead of the local store."""

from collections.abc import Callable
from typing import Any

import click
lazy import httpx

lazy from kb.faults import Fault, InvalidInput


def server_options[Command: Callable[..., Any]](command: Command) -> Command:
    token = click.option("--token", envvar="GPUKB_TOKEN", show_envvar=True, help="An API token for that server.")
    server = click.option("--server", envvar="GPUKB_SERVER", show_envvar=True, metavar="URL", help="Ask this gpukb.")
    return server(token(command))


def ask(server: str, token: str | None, path: str, *, params: Any = None, body: Any = None) -> Any:
    url = f"{server.rstrip('/')}/api/v1/{path}"
    headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
    try:
        # Only reads follow redirects, so that log lines go to the named server alone.
        response = httpx.request(
            "POST" if body else "GET",
            url,
            params=params,
            json=body,
            headers=headers,
            timeout=60,
            follow_redirects=not body,
        )
        answer = response.json()
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise click.ClickException(
            f"Cannot ask {server}: {type(error).__name__}. Check the address and token."
        ) from None
    except ValueError:
        raise click.ClickException(f"{server} answered {response.status_code}, but not as a gpukb does.") from None
    if not response.is_success:
        raise InvalidInput(Fault("", str(answer.get("detail")), f"{server} answered {response.status_code}"))
    return answer
