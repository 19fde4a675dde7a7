from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from kb.cases.casefile import render_case_file
from kb.cases.differences import case_differences, line_differences
from kb.cases.reads import find_case, history_of, standing_case
from kb.catalog.errors import error_label, get_error
from kb.catalog.gpus import all_gpus
from kb.logs.signatures import signature_matches
from kb.search.excerpts import card
from kb.search.related import related_cases
from kb.web.privacy import actor_of

_HISTORY_PAGE = 50


@require_safe
def case_page(request: HttpRequest, slug: str) -> HttpResponse:
    actor = actor_of(request)
    stored, case = find_case(slug, actor.audience)
    if case["slug"] != slug:
        return redirect(f"/cases/{case['slug']}/", permanent=True)
    context = case_context(case) | {
        "related": related_cases(actor.audience, case),
        "shipped": bool(stored.shipped_id),
        "gpus": list(filter(all_gpus().get, card(case)["gpus"])),
    }
    if actor.is_member:
        context["stored"] = stored
    return render(request, "case.html", context)


@require_safe
def case_file(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(render_case_file(standing_case(slug, actor_of(request).audience)), "text/plain; charset=utf-8")


@require_safe
def history(request: HttpRequest, slug: str) -> HttpResponse:
    actor = actor_of(request)
    stored, case = find_case(slug, actor.audience)
    revisions = history_of(stored, actor.audience)
    page = Paginator(list(zip(revisions, [*revisions[1:], None], strict=True)), _HISTORY_PAGE).get_page(
        request.GET.get("page")
    )
    entries = [
        newer | {"differences": case_differences(older["case"], newer["case"]) if older else []}
        for newer, older in page
    ]
    context: dict[str, Any] = {"case": case, "entries": entries, "page": page}
    if actor.is_member and stored.conflict and stored.shipped:
        context |= {"upgrade": case_differences(case, stored.shipped.document), "shipped_revision": stored.shipped_id}
    return render(request, "history.html", context)


def case_context(case: dict[str, Any]) -> dict[str, Any]:
    """What `parts/case_body.html` needs."""
    errors = list(filter(None, map(get_error, case["errors"])))
    spellings = [
        text.lower() for error in errors for text in (*error["symbols"], *error["messages"], error_label(error["id"]))
    ]
    spellings += [f": {error['key']}," for error in errors if error["family"] in ("xid", "sxid")]
    log = [
        (
            line,
            any(text in line.lower() for text in spellings)
            or any(signature_matches(one, line) for one in case["signatures"]),
        )
        for line in case["log"].splitlines()
    ]
    program = case["reproducer"]
    return {
        "case": case,
        "errors": errors,
        "log": log,
        "program_differences": line_differences(program["broken"], program["fixed"], context=6) if program else [],
    }
