"""What every case goes through before it is stored: validation, then redaction."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.text import slugify

from kb.cases.format import RESERVED_SLUGS, Document, validate_case
from kb.cases.vocabulary import VISIBILITIES, choice_spelled
from kb.logs.redaction import Redactor, redact_url

# Values that the format itself constrains, so that they cannot hold a secret.
CONSTRAINED = frozenset(
    {"id", "slug", "updated", "errors", "action", "evidence", "status", "kind", "cause", "visibility"}
    | {"likelihood", "outcome", "verdict", "architectures"}
)
_BOOKKEEPING = ("revision", "updated", "visibility")


@dataclass(frozen=True)
class Submission:
    """A cleaned case, and the visibility that its author stated, if any."""

    document: Document
    visibility: str | None

    @classmethod
    def of(cls, given: Any) -> Submission:
        return cls(clean_case(given), choice_spelled(str(given.get("visibility")), VISIBILITIES))


def clean_case(given: Any) -> Document:
    case = validate_case(given)
    redacted = redact_case(case)
    # A slug made from the title would keep what was just taken out of it.
    if redacted["title"] != case["title"] and (case["slug"] or "").startswith(slug_from(case["title"])):
        redacted["slug"] = f"{slug_from(redacted['title'])}-{zlib.crc32(case['slug'].encode()) % 10_000}"
    return case if redacted == case else validate_case(redacted)


def slug_from(title: str) -> str:
    words = slugify(title.replace("_", " ").replace("/", " "))
    slug = words if len(words) <= 70 else words[:71].rpartition("-")[0]
    return slug if slug and slug not in RESERVED_SLUGS else "case"


def redact_case(case: Document) -> Document:
    redactor = Redactor(text for _, text in texts_of(case))
    return rewrite_texts(case, lambda text, name: redact_url(text) if name == "url" else redactor.redact(text))


def rewrite_texts(case: Document, rewrite: Callable[[str, str], str], kept: frozenset[str] = CONSTRAINED) -> Document:
    """Passes each text outside the `kept` fields, with its field's name, through `rewrite`. Package names are text."""

    def visit(value: Any, name: str) -> Any:
        if name in kept:
            return value
        if isinstance(value, dict):
            if name == "software":
                return {visit(package, ""): visit(version, "") for package, version in value.items()}
            return {key: visit(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(item, name) for item in value]
        return rewrite(value, name) if isinstance(value, str) and value else value

    return dict(visit(case, ""))


def texts_of(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Every text in a case, with its dotted path."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_of(item, f"{path}.{key}" if path else str(key))


def same_content(first: Document, second: Document) -> bool:
    return all(value == second.get(name) for name, value in first.items() if name not in _BOOKKEEPING)
