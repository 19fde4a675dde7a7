"""Answers an outsider's plain search ahead of Django, whose request cycle takes as long as the search itself.

The lane decides nothing. It opens for a host name only once Django has answered such a search there, repeats the
headers that Django gave, and leaves every refusal to Django.
"""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qs

from django.db import close_old_connections

from kb.accounts.actors import OUTSIDER
from kb.api.cases import search_json
from kb.faults import InvalidInput

Headers = list[tuple[str, str]]

_PATH = "/api/v1/cases/"
# With any of these, the answer depends on more than the address.
_NOT_PLAIN = {"HTTP_AUTHORIZATION", "HTTP_COOKIE", "HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH", "HTTP_IF_UNMODIFIED_SINCE"}
_MOST_HOSTS = 20


class SearchLane:
    def __init__(self, site: Callable[..., Iterable[bytes]]) -> None:
        self._site = site
        self._headers_by_host: dict[str, Headers] = {}

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        if not _is_plain_search(environ):
            return self._site(environ, start_response)
        host = environ["HTTP_HOST"]
        if (headers := self._headers_by_host.get(host)) and (answer := self._search(environ)):
            body, tag = answer
            start_response("200 OK", [*headers, ("ETag", tag), ("Content-Length", str(len(body)))])
            return [body]

        def note_headers(status: str, given: Headers) -> Any:
            if status == "200 OK" and len(self._headers_by_host) < _MOST_HOSTS:
                self._headers_by_host[host] = [one for one in given if one[0] not in ("ETag", "Content-Length")]
            return start_response(status, given)

        return self._site(environ, note_headers)

    def _search(self, environ: dict[str, Any]) -> tuple[bytes, str] | None:
        given = parse_qs(environ["QUERY_STRING"], keep_blank_values=True)
        try:
            return search_json(OUTSIDER, given, f"{environ['wsgi.url_scheme']}://{environ['HTTP_HOST']}{_PATH}")
        except InvalidInput:
            return None
        except Exception:
            self._headers_by_host = {}  # or, in an outage, each request would wait for the database twice
            return None
        finally:
            close_old_connections()


def _is_plain_search(environ: dict[str, Any]) -> bool:
    return (
        (environ["REQUEST_METHOD"], environ["PATH_INFO"]) == ("GET", _PATH)
        and environ.keys().isdisjoint(_NOT_PLAIN)
        and "HTTP_HOST" in environ
        and not environ.get("SCRIPT_NAME")
        and environ["QUERY_STRING"].isascii()
    )
