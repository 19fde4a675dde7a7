"""The API needs no session, CSRF check or messages, and each would add to every request's time."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve


class ApiShortcutMiddleware:
    """Calls the view at once, unless a browser's login has to be read or the answer is the API's own page."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        has_login = settings.SESSION_COOKIE_NAME in request.META.get("HTTP_COOKIE", "")
        if has_login or not path.startswith("/api/") or path.startswith("/api/v1/docs"):
            return self.get_response(request)
        try:
            view, arguments, named = resolve(path)
        except Resolver404:
            return self.get_response(request)
        response: HttpResponse = view(request, *arguments, **named)
        return response.render() if hasattr(response, "render") else response
