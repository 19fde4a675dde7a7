import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from kb.diagnosis import wording
from kb.diagnosis.corrections import COLLECT_COMMAND
from kb.diagnosis.requests import OPTIONS, diagnose_request
from kb.diagnosis.write_up import write_up
from kb.exchange.refusals import refusal_for
from kb.exchange.uploads import uploaded_files
from kb.faults import InvalidInput
from kb.logs.report import LogTooLarge, UnreadableLog
from kb.web.privacy import actor_of

_LONGEST_ECHO = 200_000


@csrf_exempt  # It changes nothing.
@require_http_methods(["GET", "HEAD", "POST"])
def diagnose(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "diagnose.html", {"collect_command": COLLECT_COMMAND})
    return diagnosis_page(request, request.POST.get("log", ""))


def diagnosis_page(request: HttpRequest, pasted: str) -> HttpResponse:
    actor, files = actor_of(request), uploaded_files(request)
    options = {name: request.POST.getlist(name) for name in OPTIONS}
    context: dict[str, object] = {
        "log": pasted[:_LONGEST_ECHO],
        "given": {name: request.POST.get(name, "") for name in OPTIONS},
        "collect_command": COLLECT_COMMAND,
    }
    try:
        answer = diagnose_request(request, actor, [(None, pasted.encode()), *files], options)
    except (InvalidInput, LogTooLarge, UnreadableLog) as error:
        refusal = refusal_for(error)
        return render(
            request, "diagnose.html", context | {"refusal": refusal}, status=refusal.status if refusal else 400
        )
    # Nothing is kept between requests, so a corrected diagnosis starts from what this page holds.
    if files or len(pasted) > _LONGEST_ECHO:
        context |= {"log": "\n".join(answer["key_lines"]), "log_is_cut": True}
    faults = {(error["file"], error["line"]) for error in answer["errors"]}
    context |= {
        "answer": answer,
        "candidates": answer["matches"][answer["verdict"] == "match" :],
        "headline": wording.headline(answer),
        "sentence": wording.verdict_sentence(answer),
        "excerpt": [(line, (line["file"], line["number"]) in faults) for line in answer["excerpt"]],
        "ticket": wording.ticket_markdown(answer, request.build_absolute_uri("/").rstrip("/")),
    }
    if actor.can_propose:
        start = {"case": write_up(answer), "similar": [match["slug"] for match in answer["matches"]]}
        context["start"] = orjson.dumps(start).decode()
    response = render(request, "diagnosis.html", context)
    response["Cache-Control"] = "no-store"
    return response
