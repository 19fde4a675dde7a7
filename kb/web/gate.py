"""Reads each request's body before Django does, so that huge or slow uploads cannot starve searches."""

import gc
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from http import HTTPStatus
from itertools import islice
from threading import BoundedSemaphore
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpResponse

from kb.exchange.refusals import TOO_LARGE, Refusal

# An upload holds a thread, so uploads may hold only some of a worker's threads, and large ones less of its memory.
THREADS = 48
_UPLOADS, _LARGE_UPLOADS = 36, 4
_SMALL_BYTES = 2**20
# 64 MB of log, and room for JSON's escapes.
MAX_UPLOAD_BYTES = 80 * 2**20
# A parsed form takes tens of times its size in memory.
MAX_FORM_BYTES = 4 * 2**20
_FILE_ADDRESSES = ("/diagnose/", "/import/", "/api/v1/import/")
_PIECE_BYTES = 2**16
_MOST_DRAINED_PIECES = 2**14

_BUSY = Refusal(503, "The server is busy with other uploads. Try again shortly.")
_CUT_SHORT = Refusal(400, "The upload was cut short.")
_TOO_LARGE = {
    MAX_UPLOAD_BYTES: Refusal(413, TOO_LARGE),
    MAX_FORM_BYTES: Refusal(413, f"This request may hold at most {MAX_FORM_BYTES >> 20} MB. Upload a file instead."),
}


class Gate:
    def __init__(self, site: Callable[..., Iterable[bytes]]) -> None:
        self._site = site
        self._uploads, self._large_uploads = BoundedSemaphore(_UPLOADS), BoundedSemaphore(_LARGE_UPLOADS)

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        if settings.HTTPS:
            environ["wsgi.url_scheme"] = "https"  # GPUKB_URL says so; no proxy header needs trusting.
        if environ["REQUEST_METHOD"] in ("GET", "HEAD"):
            environ["CONTENT_LENGTH"] = "0"
            return _whole(self._site(environ, start_response))
        with ExitStack() as held:
            if not _take(self._uploads, held, seconds=0):
                return _refuse(_BUSY, start_response)
            # granian's reads cannot time out, and abandoning one in another thread freezes the whole worker.
            pieces = iter(lambda: environ["wsgi.input"].read(_PIECE_BYTES), b"")
            body = self._body(environ, pieces, held)
            if isinstance(body, Refusal):
                return _then_drain(_refuse(body, start_response), pieces, held.pop_all())
            if len(body) > _SMALL_BYTES:
                held.callback(gc.collect)  # A request is part of a cycle, so its body would outlive many more.
            environ = environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
            return _whole(self._site(environ, start_response))

    def _body(self, environ: dict[str, Any], pieces: Iterator[bytes], held: ExitStack) -> bytes | Refusal:
        declared, limit = int(environ.get("CONTENT_LENGTH") or 0), _limit(environ)
        if declared > limit:
            return _TOO_LARGE[limit]
        body = io.BytesIO()
        for piece in pieces:
            # Large is what has arrived, not what was declared: a chunked body declares nothing.
            grows_large = body.tell() <= _SMALL_BYTES < body.tell() + len(piece)
            if grows_large and not _take(self._large_uploads, held, seconds=5):
                return _BUSY
            body.write(piece)
            if body.tell() > limit:
                return _TOO_LARGE[limit]
        content = body.getvalue()
        # granian ends a broken chunked body like a whole one, and Django would accept the files that did arrive.
        is_unclosed = _is_multipart(environ) and not declared and not content[-8:].rstrip().endswith(b"--")
        return _CUT_SHORT if len(content) < declared or is_unclosed else content


def _whole(response: Iterable[bytes]) -> Iterable[bytes]:
    """granian sends a list in one write, but anything else piece by piece, waking another thread for each."""
    if not isinstance(response, HttpResponse):
        return response
    response.close()
    return [response.content]


def _is_multipart(environ: dict[str, Any]) -> bool:
    return bool(environ.get("CONTENT_TYPE", "").startswith("multipart/form-data"))


def _limit(environ: dict[str, Any]) -> int:
    path = environ["PATH_INFO"]
    has_files = path in _FILE_ADDRESSES and _is_multipart(environ)
    return MAX_UPLOAD_BYTES if has_files or path == "/api/v1/diagnose/" else MAX_FORM_BYTES


def _take(places: BoundedSemaphore, held: ExitStack, *, seconds: int) -> bool:
    if taken := places.acquire(timeout=seconds):
        held.callback(places.release)
    return taken


def _refuse(refusal: Refusal, start_response: Callable[..., Any]) -> list[bytes]:
    body = orjson.dumps(refusal.body())
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body))} | refusal.headers()
    start_response(f"{refusal.status} {HTTPStatus(refusal.status).phrase}", list(headers.items()))
    return [body]


def _then_drain(answer: list[bytes], pieces: Iterator[bytes], held: ExitStack) -> Iterator[bytes]:
    """Many clients read no answer until they have sent everything, and would see only a broken pipe."""
    with held:
        yield from answer
        for _ in islice(pieces, _MOST_DRAINED_PIECES):
            pass
