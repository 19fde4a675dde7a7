"""The logs and options of an HTTP request for a diagnosis, for the page and the API alike."""

import io
from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest

from kb.accounts.actors import Actor
from kb.accounts.rate import limit_costly_request
from kb.diagnosis.answer import MAX_SERVER_LOG_BYTES, diagnose
from kb.diagnosis.corrections import CORRECTIONS, corrected_environment, parse_since
from kb.faults import Fault, InvalidInput
from kb.logs.blocks import GZIP_MAGIC
from kb.logs.report import LogTooLarge

OPTIONS = (*CORRECTIONS, "since")
_COSTLY_BYTES = 2**20


def diagnose_request(
    request: HttpRequest, actor: Actor, logs: list[tuple[str | None, bytes]], options: Mapping[str, list[str]]
) -> dict[str, Any]:
    if not any(content and not content.isspace() for _, content in logs):
        raise InvalidInput(Fault("log", "is empty; paste a log or choose a file"))
    corrections, since = corrected_environment(options), parse_since("".join(options.get("since", [])[:1]))
    size = sum(len(content) for _, content in logs)
    if size > MAX_SERVER_LOG_BYTES:
        raise LogTooLarge
    if size > _COSTLY_BYTES or any(content.startswith(GZIP_MAGIC) for _, content in logs):
        limit_costly_request(request, actor)
    streams = [(name, io.BytesIO(content)) for name, content in logs]
    return diagnose(actor.audience, streams, corrections=corrections, since=since)
