"""Checking what a request carries besides a case."""

import re
from collections.abc import Collection

from pydantic import BaseModel, ValidationError
from rest_framework.request import Request

from kb.cases.format import fault_from
from kb.faults import Fault, InvalidInput, StaleEdit


def body_as[Body: BaseModel](shape: type[Body], request: Request) -> Body:
    try:
        return shape.model_validate(request.data or {})
    except ValidationError as error:
        raise InvalidInput(*map(fault_from, error.errors())) from None


def query_of(request: Request, known: Collection[str]) -> dict[str, list[str]]:
    given = dict(request.query_params.lists())
    if unknown := [name for name in given if name not in known]:
        cause = f"is not a parameter here; use {', '.join(known)}" if known else "is not a parameter here"
        raise InvalidInput(*(Fault(name[:100], cause) for name in unknown))
    return given


def if_match(request: Request) -> int | None:
    """The revision or draft version that the client last read."""
    header = request.headers.get("If-Match", "*").strip()
    if header == "*":
        return None
    if not (match := re.fullmatch(r'(?:W/)?"?([0-9]{1,18})(?:\.\w+)?"?', header)):
        raise StaleEdit
    return int(match[1])
