from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from kb.catalog.errors import errors_spelled, families, get_error
from kb.catalog.gpus import all_gpus, gpu_named
from kb.catalog.wording import error_facts
from kb.faults import NotFound
from kb.search.errors import case_counts, explain_error, find_errors
from kb.search.results import facet_rows, search_cases
from kb.web.privacy import actor_of

_CHARTS = {
    "cause": "By cause",
    "architecture": "By GPU architecture",
    "driver": "By driver branch",
    "error": "By error",
}


@require_safe
def errors(request: HttpRequest) -> HttpResponse:
    query, family = request.GET.get("q", "")[:200], request.GET.get("family", "")
    found = find_errors(actor_of(request).audience, query, family)
    if not query and not family:
        found = sorted((error for error in found if error["case_count"]), key=lambda error: -error["case_count"])
    context = {"errors": found[:300], "query": query, "family": families().get(family), "families": families().values()}
    return render(request, "errors.html", context)


@require_safe
def error(request: HttpRequest, error_id: str) -> HttpResponse:
    if not get_error(error_id) and (meanings := errors_spelled(error_id)):
        return redirect(f"/errors/{meanings[0]}/" if len(meanings) == 1 else f"/errors/?{urlencode({'q': error_id})}")
    explained = explain_error(actor_of(request).audience, error_id)
    context = {"error": explained, "facts": error_facts(explained), "filter": urlencode({"error": error_id})}
    return render(
        request,
        "error.html",
        context | {"charts": _charts(explained["counts"]), "family": families()[explained["family"]]},
    )


@require_safe
def gpus(request: HttpRequest) -> HttpResponse:
    counts = case_counts(actor_of(request).audience, "gpu")
    vendors: dict[str, dict[str, list[tuple[dict[str, str], int]]]] = {}
    for one in all_gpus().values():
        vendors.setdefault(one["vendor"], {}).setdefault(one["architecture"], []).append(
            (one, counts.get(one["name"].lower(), 0))
        )
    return render(request, "gpus.html", {"vendors": vendors})


@require_safe
def gpu(request: HttpRequest, slug: str) -> HttpResponse:
    if not (found := gpu_named(slug)):
        raise NotFound("No such GPU.")
    if found["slug"] != slug:
        return redirect(f"/gpus/{found['slug']}/")
    audience = actor_of(request).audience
    answer = search_cases(audience, {"gpu": [found["name"]]})
    facets = facet_rows(answer)
    context = {
        "gpu": found,
        "results": answer["results"],
        "count": answer["count"],
        "charts": _charts({name: facets[name] for name in ("error", "cause", "driver")}),
        "filter": urlencode({"gpu": found["name"]}),
        "family_count": case_counts(audience, "architecture").get(found["architecture"], 0),
    }
    return render(request, "gpu.html", context)


def _charts(counts: dict[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    return [
        {"name": name, "title": _CHARTS[name], "rows": rows[:8], "most": rows[0]["count"]}
        for name, rows in counts.items()
        if rows
    ]
