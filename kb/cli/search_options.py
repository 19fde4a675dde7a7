"""The search parameters as a command's arguments and options."""

from collections.abc import Callable

import click

lazy from kb.search.parameters import CaseFilter


class SearchCommand(click.Command):
    """Takes every search parameter as an option, loading their declaration only when this command is used."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not any(option.name == "sort" for option in self.params):
            self.params += [
                click.Option([f"--{name.replace('_', '-')}"], multiple=True, help=f"{declared.extra['help_text']}.")
                for name, declared in CaseFilter.base_filters.items()
                if name != "q"
            ]
        return super().get_params(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # As a short option it would also be found inside `-hang`.
        return super().parse_args(ctx, ["--help" if word == "-h" else word for word in args])


def search_command(function: Callable[..., None]) -> click.Command:
    # Unknown options pass through as words, since `-word` excludes one.
    settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
    return click.command(cls=SearchCommand, context_settings=settings)(click.argument("query", nargs=-1)(function))


def search_request(query: tuple[str, ...], filters: dict[str, tuple[str, ...]]) -> dict[str, list[str]]:
    if unknown := [word for word in query if word.startswith("--")]:
        raise click.NoSuchOption(unknown[0])
    return {name: list(values) for name, values in filters.items() if values} | {"q": [" ".join(query)]}
