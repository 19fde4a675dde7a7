"""Changes to stored cases that need no editor form."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from kb.accounts.actors import Role
from kb.cases import drafts, writes
from kb.cases.purge import purge_secret
from kb.cases.reads import find_case
from kb.exchange.refusals import refusal_for
from kb.faults import InvalidInput
from kb.web import editor_form
from kb.web.privacy import actor_of, role_required


@role_required(Role.CONTRIBUTOR)
def seen_here_too(request: HttpRequest, slug: str) -> HttpResponse:
    stored, case = find_case(slug, "team")
    rows, refusal = editor_form.posted_rows(request.POST, "environments")[:1], None
    if rows and "add" in request.POST:
        try:
            draft = drafts.add_environment(actor_of(request), stored, editor_form.environment_of_row(rows[0]))
            messages.success(request, "Proposed." if draft else "Added, for the team's eyes only.")
            return redirect(f"/drafts/{draft.id}/" if draft else f"/cases/{case['slug']}/")
        except InvalidInput as error:
            refusal = refusal_for(error)
    context = {"case": case, "refusal": refusal, "cells": editor_form.row_cells("environments", rows or [{}])}
    return render(request, "seen.html", context, status=400 if refusal else 200)


@require_POST
@role_required(Role.EDITOR)
def change_case(request: HttpRequest, slug: str) -> HttpResponse:
    actor, case_id = actor_of(request), find_case(slug, "team")[0].id
    if revision := editor_form.posted_number(request.POST, "restore"):
        case = writes.restore_revision(actor, case_id, revision)
    else:
        case = writes.change_state(
            actor, case_id, request.POST.get("change", ""), editor_form.posted_number(request.POST, "base")
        )
    messages.success(request, "Done.")
    return redirect(f"/cases/{case['slug']}/")


@role_required(Role.ADMINISTRATOR)
def purge(request: HttpRequest) -> HttpResponse:
    counts = purge_secret(actor_of(request), request.POST.get("secret", "")) if request.method == "POST" else None
    return render(request, "purge.html", {"counts": counts})
