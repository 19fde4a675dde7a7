"""The search parameters, declared once for the pages, the API, exports, the CLI and the OpenAPI schema."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import django_filters
from django import forms
from django.core.exceptions import ValidationError

from kb.cases import vocabulary
from kb.catalog.errors import errors_spelled, get_error
from kb.catalog.gpus import all_gpus, table_name
from kb.catalog.versions import driver_version, software_name, version_parts
from kb.faults import Fault, InvalidInput

MAX_QUERY_LENGTH = 1000
MAX_VALUES = 50
MAX_PAGE_SIZE = 200
MAX_DEPTH = 10_000
SORTS = {"relevance": "Best match", "updated": "Newest", "evidence": "Best evidence", "title": "Title"}

Parameters = dict[str, Any]


class _Values(forms.Field):
    """Turns what was typed into the value that the index holds."""

    def __init__(self, *, normalise: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self.normalise = normalise

    def clean(self, value: Any) -> Any:
        if len(text := value.strip()) > MAX_QUERY_LENGTH or "\0" in text:
            raise ValidationError(f"may hold at most {MAX_QUERY_LENGTH} characters, and no null character")
        try:
            return self.normalise(text.encode(errors="replace").decode())
        except ValueError as error:
            raise ValidationError(str(error)) from None


class _Parameter(django_filters.CharFilter):  # type: ignore[misc]
    field_class = _Values

    def __init__(self, normalise: Callable[[str], Any], help_text: str, *, repeats: bool = True) -> None:
        # With a lookup named, django-filter needs no settings, so the CLI can list these before it starts Django.
        super().__init__(normalise=normalise, help_text=help_text, lookup_expr="exact")
        self.repeats = repeats


def _error(text: str) -> str:
    found = errors_spelled(text)
    # A bare number means CUDA's where CUDA alone has it today.
    current = [one for one in found if (get_error(one) or {})["key"] == text and not one.startswith("hip:")]
    candidates = current or [one for one in found if not one.startswith("hip:")] or found
    if not found:
        raise ValidationError(f"{text!r} is not a known error; try an id such as cuda:716 or xid:79")
    if len({one.partition(":")[0] for one in candidates}) > 1:
        raise ValidationError(f"{text!r} is ambiguous; use one of {', '.join(found[:6])}")
    return candidates[0]


def _version(text: str) -> str:
    if not text[0].isdigit() or not version_parts(text):
        raise ValidationError(f"{text!r} is not a version number such as 535 or 535.104.05")
    return driver_version(text)


def _software(text: str) -> str:
    name, _, version = text.partition(":")
    return software_name(name) + (f":{_version(version.strip())}" if version.strip() else "")


def _affects(text: str) -> str:
    name, _, version = _software(text).partition(":")
    if not (name and version):
        raise ValidationError("must be software:version, such as driver:525.85.12 or onnxruntime:1.15.0")
    return f"{name}:{version}"


def _fixed(choices: dict[str, str], *, repeats: bool = True) -> _Parameter:
    return _Parameter(partial(vocabulary.one_of, choices), f"One of {', '.join(choices)}", repeats=repeats)


def _from_gpu_table(column: str) -> Callable[[str], str]:
    return lambda text: vocabulary.one_of({gpu[column]: gpu[column] for gpu in all_gpus().values()}, text)


def _up_to(limit: int) -> Callable[[str], int]:
    return forms.IntegerField(min_value=1, max_value=limit).clean


class CaseFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = _Parameter(str, 'An error, a GPU, words, "phrases" and -exclusions', repeats=False)
    error = _Parameter(_error, "An error id, such as cuda:716")
    gpu = _Parameter(table_name, "A GPU on which the case fails, such as T4")
    architecture = _Parameter(_from_gpu_table("architecture"), "A GPU architecture, such as Ampere")
    vendor = _Parameter(_from_gpu_table("vendor"), "NVIDIA, AMD, Intel or Apple")
    driver = _Parameter(_version, "A driver branch (515) or version (515.105.01)")
    driver_min = _Parameter(_version, "The lowest driver version", repeats=False)
    driver_max = _Parameter(_version, "The highest driver version; 535 includes that whole branch", repeats=False)
    cuda = _Parameter(_version, "A CUDA toolkit version, such as 11.7 or 12")
    os = _Parameter(str, "An operating system, such as Ubuntu or Windows 11")
    software = _Parameter(_software, "A package, with or without a version: pytorch, pytorch:2.1")
    affects = _Parameter(_affects, "Cases that affect, or are not known to be fixed in, software:version")
    cause = _fixed(vocabulary.CAUSES)
    kind = _fixed(vocabulary.KINDS)
    evidence = _fixed(vocabulary.EVIDENCE)
    status = _fixed(vocabulary.STATUSES)
    sort = _fixed(SORTS, repeats=False)
    page = _Parameter(_up_to(MAX_DEPTH), "The page, from 1", repeats=False)
    page_size = _Parameter(_up_to(MAX_PAGE_SIZE), f"Cases a page: 20, at most {MAX_PAGE_SIZE}", repeats=False)


def parse_parameters(given: Mapping[str, Iterable[str]] | Iterable[tuple[str, Iterable[str]]]) -> Parameters:
    """Cleans only what was given: binding the whole FilterSet would copy every field and cost more than the search."""
    parameters: Parameters = {}
    faults = []
    for name, texts in dict(given).items():
        try:
            if values := _clean(name, [text for text in texts if text.strip()]):
                parameters[name] = values if CaseFilter.base_filters[name].repeats else values[0]
        except ValidationError as error:
            faults.append(Fault(name[:100], " ".join(error.messages)))
    if parameters.get("page", 1) * parameters.get("page_size", 20) > MAX_DEPTH:
        faults.append(Fault("page", f"pages end after {MAX_DEPTH:,} cases; narrow the search, or use an export"))
    if faults:
        raise InvalidInput(*faults)
    return parameters


def _clean(name: str, texts: list[str]) -> list[Any]:
    if not (declared := CaseFilter.base_filters.get(name)):
        raise ValidationError(f"is not a search parameter; they are {', '.join(CaseFilter.base_filters)}")
    if len(texts) > (most := MAX_VALUES if declared.repeats else 1):
        raise ValidationError(f"takes at most {most} value{'s' * (most > 1)}")
    return list(dict.fromkeys(map(declared.field.clean, texts)))
