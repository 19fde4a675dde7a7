"""`search`, `show` and `explain`."""

from typing import Any
from urllib.parse import quote

import click

from kb.cases import vocabulary
from kb.cli.remote import ask, server_options
from kb.cli.search_options import search_command, search_request
from kb.cli.startup import open_store
from kb.cli.terminal import json_option, print_json, say, section, verbatim
lazy from kb.cases.reads import standing_case
lazy from kb.cases.wording import environment_text, range_text
lazy from kb.catalog.errors import error_label, errors_spelled
lazy from kb.catalog.wording import error_facts
lazy from kb.faults import NotFound
lazy from kb.search.errors import explain_error
lazy from kb.search.parameters import parse_parameters
lazy from kb.search.results import facet_rows, search_cases

Json = dict[str, Any]


@search_command
@json_option
@server_options
def search(
    query: tuple[str, ...], as_json: bool, server: str | None, token: str | None, **filters: tuple[str, ...]
) -> None:
    """Search cases by error, GPU or words."""
    given = search_request(query, filters)
    if server:
        answer = ask(server, token, "cases/", params=given)
    else:
        open_store()
        answer = search_cases("team", parse_parameters(given), with_facets=as_json)
        answer["facets"] = facet_rows(answer)
    (print_json if as_json else _print_results)(answer)


@click.command()
@click.argument("slug")
@json_option
@server_options
def show(slug: str, as_json: bool, server: str | None, token: str | None) -> None:
    """Print one case."""
    if server:
        case = ask(server, token, f"cases/{quote(slug, safe='')}/")
    else:
        open_store()
        case = standing_case(slug, "team")
    (print_json if as_json else _print_case)(case)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("code", nargs=-1, required=True)
@json_option
def explain(code: tuple[str, ...], as_json: bool) -> None:
    """Explain an error: 716, Xid 79, CUBLAS_STATUS_ALLOC_FAILED, 0xC0000005."""
    open_store()
    if not (meanings := errors_spelled(" ".join(code))):
        raise NotFound(f"No error is spelled {' '.join(code)!r}. Name its family (xid:200), or try `gpukb search`.")
    error = explain_error("team", meanings[0])
    (print_json if as_json else _print_error)(error)
    if others := ", ".join(f"{error_label(other)} ({other})" for other in meanings[1:]):
        click.echo(f"\nRead as {error['label']}. It can also mean {others}.", err=True)


def grade(case: Json) -> str:
    return f"{vocabulary.EVIDENCE[case['evidence']]} · {vocabulary.ACTIONS[case['action']]}"


def _print_results(answer: Json) -> None:
    for term in answer["query"]["terms"]:
        if term["options"] or term["typed"]:
            meanings = " or ".join(option["label"] for option in term["options"]) or term["text"]
            say(f"Read {term['typed'] or term['text']} as {meanings}", dim=True)
    say(f"{answer['count']:,} case{'s' * (answer['count'] != 1)}", bold=True)
    for guide in answer["guides"]:
        say(f"Guide: {guide['title']} (/guides/{guide['slug']}/)")
    for case in answer["results"]:
        say(f"\n{case['title']}", bold=True)
        say(case["snippet"]["text"], indent=2)
        if affects := case.get("affects"):
            say(f"{affects['status'].replace('_', ' ').capitalize()}: {affects['reason']}", indent=2, fg="yellow")
        say(f"{grade(case)} · gpukb show {case['slug']}", indent=2, dim=True)
    for drop in answer["drop"]:
        say(f"Without {'the words' if drop['parameter'] == 'q' else '--' + drop['parameter']}: {drop['count']:,}")
    if not answer["count"]:
        say("No reports doesn't mean safe.")


def _print_case(case: Json) -> None:
    say(case["title"], bold=True)
    say(" · ".join([grade(case), vocabulary.STATUSES[case["status"]], *case["errors"]]), dim=True)
    for name in ("summary", "root_cause", "fix", "check", "symptom"):
        section(name.replace("_", " ").capitalize(), case[name])
    if case["log"]:
        say("\nLog", bold=True)
        for line in case["log"].split("\n"):
            verbatim(line)
    section("Seen on", "\n".join(f"{one['outcome']}: {environment_text(one)}" for one in case["environments"]))
    section("Versions", "\n".join(map(range_text, case["versions"])))
    section(
        "Hypotheses", "\n".join(f"{vocabulary.VERDICTS[one['verdict']]}: {one['text']}" for one in case["hypotheses"])
    )
    section("Sources", "\n".join(source["url"] for source in case["sources"]))


def _print_error(error: Json) -> None:
    say(f"{error['label']}: {error['title']}", bold=True)
    say(error["meaning"])
    say()
    for name, value in error_facts(error):
        say(f"{name}: {value}", indent=2)
    section("NVIDIA's recommended action", error.get("recommended_action", ""))
    section("First checks", "\n".join(f"{place}. {check}" for place, check in enumerate(error.get("checks", ()), 1)))
    say(f"\nKnown causes ({error['case_count']})", bold=True)
    for case in error["causes"]:
        say(f"\n{case['title']}", indent=2, bold=True)
        say(case["check"] or case["summary"], indent=4)
        say(f"{grade(case)} · gpukb show {case['slug']}", indent=4, dim=True)
    for name, rows in error["counts"].items():
        section(
            f"Our cases by {name} (counts, not failure rates)",
            ", ".join(f"{row['label']} {row['count']}" for row in rows),
        )
