"""Pages, or JSON under /api/, for what went wrong. None needs the database."""

import sys
from collections.abc import Callable

from django.core.exceptions import DisallowedHost, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from kb.exchange.refusals import UNEXPECTED, Refusal, refusal_for

_HEADINGS = {400: "That didn't work", 403: "Not allowed", 404: "Not found", 413: "Too large", 503: "Unavailable"}


class ProblemMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return problem(request, refusal) if (refusal := refusal_for(error)) else None


def problem(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(refusal.body(), status=refusal.status, headers=refusal.headers())
    context = {"heading": _HEADINGS.get(refusal.status, "Something went wrong"), "lines": refusal.detail.split("\n")}
    return HttpResponse(
        render_to_string("problem.html", context | {"bare": True}), status=refusal.status, headers=refusal.headers()
    )


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        host = request.META.get("HTTP_HOST", "")[:200]
        detail = f"This gpukb doesn't answer to {host}. Set GPUKB_URL to the site's public address, and restart."
    else:
        detail = str(exception) if isinstance(exception, SuspiciousOperation) else "The request could not be read."
    return problem(request, Refusal(400, detail))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if "Origin" in reason or "Referer" in reason:
        detail = "The form came from another address. If that is the site's own, set GPUKB_URL to it, and restart."
    else:
        detail = "The form has expired, or cookies are blocked. Go back, reload the page and try again."
    return problem(request, Refusal(403, detail))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, Refusal(403, "Your account may not do this."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, Refusal(404, "There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    return problem(request, refusal_for(sys.exc_info()[1]) or UNEXPECTED)
