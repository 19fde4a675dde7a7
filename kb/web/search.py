from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import quote_plus, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from kb.search.keys import FACETS, lookup_value, value_label
from kb.search.parameters import SORTS, Parameters, parse_parameters
from kb.search.results import facet_rows, search_cases
from kb.search.suggestions import suggest
from kb.web.diagnosis import diagnosis_page
from kb.web.privacy import actor_of

_SHOWN, _FOLDED = 6, 60
_OPEN_FACETS = ("error", "gpu", "driver", "cause", "evidence")
_VERSION_FIELDS = {"driver_min": "Driver from", "driver_max": "Driver up to", "affects": "Affects"}
_FILTERS = FACETS | _VERSION_FIELDS
_DROPPED = {name: f"the “{label}” filter" for name, label in _FILTERS.items()} | {"q": "the search text"}


@require_safe
def results(request: HttpRequest) -> HttpResponse:
    if "\n" in (query := request.GET.get("q", "").strip()):
        return diagnosis_page(request, query)
    parameters = parse_parameters(request.GET.lists())
    answer = search_cases(actor_of(request).audience, parameters)
    state = {name: value for name, value in parameters.items() if name != "page"}
    for term in answer["query"]["terms"]:
        for option in term["options"]:
            option["url"] = _url(state | {"q": state["q"].replace(term["typed"] or term["text"], option["value"], 1)})
    context = answer | {
        "q": query,
        "parameters": parameters,
        "facets": [_facet(name, rows, state) for name, rows in facet_rows(answer).items() if rows and name in FACETS],
        "chosen": [
            {"label": f"{_FILTERS[name]}: {value_label(name, value)}", "url": _without(state, name, value)}
            for name in _FILTERS
            for value in _values(state, name)
        ],
        "drop": [
            one | {"label": _DROPPED[one["parameter"]], "url": _url(state | {one["parameter"]: []})}
            for one in answer["drop"]
        ],
        "sorts": [
            (label, _url(state | {"sort": sort}), sort == state.get("sort", "relevance"))
            for sort, label in SORTS.items()
        ],
        "kept": [(name, value) for name in state if name != "q" for value in _values(state, name)],
        "version_fields": _VERSION_FIELDS,
        "export_query": urlencode(state, doseq=True),
    }
    return render(request, "results.html", context)


@require_safe
def suggestions(request: HttpRequest) -> HttpResponse:
    rows = suggest(actor_of(request).audience, request.GET.get("q", ""))
    items = ((row["url"], row["label"], row["kind"]) for row in rows)
    return HttpResponse(format_html_join("", '<li><a href="{}">{} <small>{}</small></a></li>', items))


def _facet(name: str, rows: list[dict[str, Any]], state: Parameters) -> dict[str, Any]:
    """The links are joined here: a template loop over hundreds of them would take longer than the search."""
    rows = sorted(rows, key=lambda row: not row["selected"])
    shown = max(_SHOWN, len(state.get(name, ())))
    adding = escape(f"{_url(state)}{'&' * bool(state)}{name}=")
    links = []
    for row in rows[: shown + _FOLDED]:
        value, label = _link_texts(row["value"], row["label"])
        address = escape(_without(state, name, row["value"])) if row["selected"] else adding + value
        links.append(
            f'<li><a href="{address}" id="{name}-{value}" aria-current="{str(row["selected"]).lower()}" rel="nofollow">'
            f"<span>{label}</span> <small>{row['count']}</small></a></li>"
        )
    return {
        "name": name,
        "label": FACETS[name],
        "open": name in _OPEN_FACETS or name in state,
        "shown": mark_safe("".join(links[:shown])),
        "folded": mark_safe("".join(links[shown:])),
    }


@lru_cache(maxsize=4096)
def _link_texts(value: str, label: str) -> tuple[str, str]:
    """Both safe to write into HTML."""
    return quote_plus(value), escape(label)


def _values(state: Parameters, name: str) -> list[Any]:
    value = state.get(name, [])
    return value if isinstance(value, list) else [value]


def _without(state: Parameters, name: str, value: str) -> str:
    return _url(
        state
        | {name: [other for other in _values(state, name) if lookup_value(name, other) != lookup_value(name, value)]}
    )


def _url(state: Parameters) -> str:
    return f"/cases/?{urlencode(state, doseq=True)}"
