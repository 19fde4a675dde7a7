"""The values under which a case can be filtered and counted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from kb.cases import vocabulary
from kb.catalog.errors import error_label, get_error
from kb.catalog.gpus import all_gpus
from kb.catalog.versions import series_of, version_parts

FACETS = {
    "error": "Error",
    "gpu": "GPU",
    "driver": "Driver branch",
    "architecture": "Architecture",
    "vendor": "Vendor",
    "cuda": "CUDA toolkit",
    "os": "Operating system",
    "software": "Software",
    "cause": "Cause",
    "kind": "Kind",
    "evidence": "Evidence",
    "status": "Status",
}
ENVIRONMENT_FIELDS = ("gpu", "driver", "architecture", "vendor", "cuda", "os", "software")
CASE_FIELDS = ("error", "cause", "kind", "evidence", "status")
# The order of cases where no text decides it.
RANKS = [f"{likelihood} {grade}" for likelihood in ("usual", "", "rare") for grade in vocabulary.EVIDENCE]
_VERSION_DEPTH = 4
_LABELS = {
    "cause": vocabulary.CAUSES,
    "kind": vocabulary.KINDS,
    "evidence": vocabulary.EVIDENCE,
    "status": vocabulary.STATUSES,
}


class Key(NamedTuple):
    field: str
    value: str
    # How the facet offers this value. None for one that only filters, such as a driver's full version.
    listed_as: str | None = None


def lookup_value(field: str, value: str) -> str:
    """The form in which the index holds a filter's value."""
    if field in ("driver", "cuda"):
        return series_of(value, _VERSION_DEPTH)
    if field == "software" and ":" in value:
        name, _, version = value.partition(":")
        return f"{name}:{series_of(version, _VERSION_DEPTH)}"
    return value.lower() if field in ("gpu", "os") else value


def value_label(name: str, value: str) -> str:
    if name == "error" and value.partition(":")[2].isdigit() and (error := get_error(value)):
        return f"{error_label(value)}: {error['title']}"
    return error_label(value) if name == "error" else _LABELS.get(name, {}).get(value, value)


def facet_row(name: str, shown: str, count: Any, *, selected: bool = False) -> dict[str, Any]:
    return {"value": shown, "label": value_label(name, shown), "count": count, "selected": selected}


def is_countable(key: Key) -> bool:
    """Whether a facet offers this value, or may come to: once one case says just `Ubuntu`, every Ubuntu counts."""
    return bool(key.listed_as) or key.field == "os" or (key.field == "cuda" and "." not in key.value)


def case_keys(case: dict[str, Any]) -> Iterator[Key]:
    yield from (Key("error", error, error) for error in case["errors"])
    yield from (Key(field, case[field], case[field]) for field in CASE_FIELDS[1:] if case[field])
    yield Key("rank", f"{case['likelihood'] or ''} {case['evidence']}")
    if case["versions"]:
        yield Key("versions", orjson.dumps(case["versions"]).decode())


def all_keys(case: dict[str, Any]) -> list[Key]:
    return [*case_keys(case), *(key for one in failing_environments(case) for key in environment_keys(one))]


def failing_environments(case: dict[str, Any]) -> list[dict[str, Any]]:
    return [environment for environment in case["environments"] if environment["outcome"] == "fails"]


def environment_keys(environment: dict[str, Any]) -> Iterator[Key]:
    if name := environment.get("gpu"):
        yield Key("gpu", name.lower(), name)
    if gpu := all_gpus().get(name or ""):
        yield Key("architecture", gpu["architecture"], gpu["architecture"])
    if vendor := vendor_of(environment):
        yield Key("vendor", vendor, vendor)
    if driver := environment.get("driver"):
        yield Key("driver_version", series_of(driver, _VERSION_DEPTH))
        yield from _series("driver", driver, listed_depth=1)
    if cuda := environment.get("cuda"):
        yield from _series("cuda", cuda, listed_depth=2)
    if system := environment.get("os"):
        yield from _operating_systems(system)
    for package, version in environment.get("software", {}).items():
        yield Key("software", package, package)
        yield from (Key("software", f"{package}:{key.value}") for key in _series("", version, listed_depth=0))


def vendor_of(environment: dict[str, Any]) -> str | None:
    if gpu := all_gpus().get(environment.get("gpu", "")):
        return str(gpu["vendor"])
    return "NVIDIA" if "cuda" in environment else "AMD" if "rocm" in environment.get("software", {}) else None


@lru_cache(maxsize=4096)
def _series(field: str, version: str, listed_depth: int) -> list[Key]:
    length = len(version_parts(version))
    series = {depth: series_of(version, depth) for depth in range(1, min(length, _VERSION_DEPTH) + 1)}
    return [Key(field, one, one if depth == min(listed_depth, length) else None) for depth, one in series.items()]


@lru_cache(maxsize=4096)
def _operating_systems(name: str) -> list[Key]:
    """`Ubuntu 22.04.3 LTS` is listed as `Ubuntu 22.04`, and also answers to `ubuntu` and `ubuntu 22`."""
    short = re.match(r"\D*\d+(\.\d+)?\b", name)
    listed = short[0] if short else name
    openings = (name[: end.start()].lower() for end in re.finditer(r"[ .,]|$", name))
    return [*(Key("os", opening) for opening in openings), Key("os", listed.lower(), listed)]
