"""The API needs no session, CSRF check, messages or page headers, and together they would outlast a search."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from kb.accounts.actors import OUTSIDER
from kb.api.cases import search_response
from kb.exchange.refusals import refusal_for


class ApiShortcutMiddleware:
    """Calls the view at once, unless a browser's login has to be read or the answer is the API's own page."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        has_login = settings.SESSION_COOKIE_NAME in request.META.get("HTTP_COOKIE", "")
        if has_login or not path.startswith("/api/") or path.startswith("/api/v1/docs"):
            return self.get_response(request)
        is_open = not settings.REQUIRE_LOGIN and "HTTP_AUTHORIZATION" not in request.META
        if is_open and (request.method, path) == ("GET", "/api/v1/cases/"):
            return _outsiders_search(request)
        try:
            view, arguments, named = resolve(path)
        except Resolver404:
            return self.get_response(request)
        response: HttpResponse = view(request, *arguments, **named)
        return response.render() if hasattr(response, "render") else response


def _outsiders_search(request: HttpRequest) -> HttpResponse:
    """With nobody to authenticate and no body to parse, the REST framework has nothing to do either."""
    try:
        return search_response(request, OUTSIDER)
    except Exception as error:
        if refusal := refusal_for(error):
            return refusal.json_response()
        raise
