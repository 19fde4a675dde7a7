"""The case format: one validation for files, imports, the API and the editor."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Self
from uuid import UUID

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from kb.cases import vocabulary
from kb.catalog.errors import error_label, errors_spelled
from kb.catalog.gpus import all_gpus, table_name
from kb.catalog.versions import driver_version, software_name, version_key
from kb.faults import Fault, InvalidInput
from kb.logs.signatures import BadSignature, compile_signature, is_pattern, signature_matches

Document = dict[str, Any]

_CONTROLS = re.compile("\x1b\\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
RESERVED_SLUGS = ("new",)


def _text(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("must be quoted text: as a number, 12.10 would become 12.1")
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return value
    return _CONTROLS.sub("", value.replace("\r\n", "\n").replace("\r", "\n")).strip("\n").rstrip()


def _line(value: Any) -> Any:
    text = _text(value)
    return " ".join(text.split()) if isinstance(text, str) else text


def _choice(choices: dict[str, str]) -> Any:
    return pydantic.GetPydanticSchema(
        lambda source, handler: handler(
            Annotated[source, BeforeValidator(lambda value: vocabulary.one_of(choices, str(value)))]
        ),
        lambda schema, handler: {"type": "string", "enum": list(choices)},
    )


def _error_id(text: str) -> str:
    found = errors_spelled(text)
    if not found:
        raise ValueError(f"{text!r} is not a known error; write an id such as cuda:716 or xid:79")
    # With a family named, today's meaning of a number wins over its former ones.
    if len(found) > 1 and len({error_id.partition(":")[0] for error_id in found}) > 1:
        options = ", ".join(f"{error_id} ({error_label(error_id)})" for error_id in found[:4])
        raise ValueError(f"{text!r} is ambiguous; write one of {options}")
    return found[0]


def _architecture(text: str) -> str:
    return vocabulary.one_of({gpu["architecture"]: gpu["architecture"] for gpu in all_gpus().values()}, text)


def _version(text: str) -> str:
    if not version_key(text):
        raise ValueError(f"{text!r} holds no version number")
    return text


def _signature(text: str) -> str:
    try:
        compile_signature(text)
    except BadSignature as error:
        raise ValueError(f"{text!r} {error}") from None
    return text


def _slug(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text) or text in RESERVED_SLUGS:
        raise ValueError("must be lower-case letters, digits and single hyphens, and not 'new'")
    return text


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/<>\"][^\s<>\"]*", text):
        raise ValueError("must be an http or https address")
    return text


def _in_utc(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9999:
        raise ValueError("is not a plausible date")
    return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)


def _without_repeats(items: list[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


Name = Annotated[str, Field(max_length=200), BeforeValidator(_line)]
Sentences = Annotated[str, Field(max_length=2000), BeforeValidator(_line)]
Prose = Annotated[str, Field(max_length=50_000), BeforeValidator(_text)]
Version = Annotated[Name, AfterValidator(_version)]
Driver = Annotated[Version, AfterValidator(driver_version)]
Software = Annotated[Name, Field(min_length=1), AfterValidator(software_name)]
GpuName = Annotated[Name, AfterValidator(table_name)]
Packages = Annotated[dict[Software, Annotated[Name, BeforeValidator(lambda v: v or "")]], Field(max_length=100)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            name: value
            for name, value in given.items()
            if value is not None and not (isinstance(value, str) and not _text(value))
        }


class Environment(Part):
    outcome: Annotated[str, _choice(vocabulary.OUTCOMES)] = "fails"
    gpu: GpuName | None = None
    gpu_count: int | None = Field(None, ge=1, le=10_000_000)
    driver: Driver | None = None
    cuda: Version | None = None
    os: Name | None = None
    software: Packages | None = None
    note: Sentences | None = None


class VersionRange(Part):
    software: Software
    last_good: Version | None = None
    introduced: Version | None = None
    fixed: Version | None = None
    architectures: list[Annotated[Name, AfterValidator(_architecture)]] | None = Field(None, max_length=50)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        keys = [version_key(version) for version in (self.last_good, self.introduced, self.fixed) if version]
        if not keys:
            raise ValueError("needs last_good, introduced or fixed")
        if keys != sorted(keys):
            raise ValueError("last_good, introduced and fixed must rise in that order")
        return self


class Hypothesis(Part):
    text: Sentences
    verdict: Annotated[str, _choice(vocabulary.VERDICTS)]


class Source(Part):
    url: Annotated[Sentences, AfterValidator(_url)]
    title: Sentences | None = None


class ProgramResult(Part):
    exit_code: int = Field(ge=-(2**32), le=2**32)
    output: Prose = ""


class Run(Part):
    date: Name
    gpu: GpuName
    driver: Driver
    cuda: Version | None = None
    software: Packages | None = None
    broken: ProgramResult
    fixed: ProgramResult


class Reproducer(Part):
    file: Name
    command: Sentences
    requires: list[Name] = Field([], max_length=20)
    expect: Annotated[Name, AfterValidator(_signature)] | None = None
    broken: Prose
    fixed: Prose
    runs: list[Run] = Field([], max_length=20)


class Case(Part):
    format: int = Field(vocabulary.FORMAT_VERSION, ge=1)
    id: UUID | None = None
    slug: Annotated[Name, Field(max_length=120), AfterValidator(_slug)] | None = None
    revision: int | None = Field(None, ge=0, le=2**62)
    updated: Annotated[datetime, AfterValidator(_in_utc)] | None = None
    title: Name
    summary: Sentences = ""
    symptom: Prose
    log: Prose = ""
    root_cause: Prose = ""
    check: Prose = ""
    fix: Prose = ""
    action: Annotated[str, _choice(vocabulary.ACTIONS)] = "unknown"
    evidence: Annotated[str, _choice(vocabulary.EVIDENCE)] = "unknown"
    status: Annotated[str, _choice(vocabulary.STATUSES)] = "open"
    kind: Annotated[str, _choice(vocabulary.KINDS)] | None = None
    cause: Annotated[str, _choice(vocabulary.CAUSES)] = "unknown"
    likelihood: Annotated[str, _choice(vocabulary.LIKELIHOODS)] | None = None
    errors: Annotated[list[Annotated[Name, AfterValidator(_error_id)]], AfterValidator(_without_repeats)] = Field(
        [], max_length=50
    )
    signatures: list[Annotated[Sentences, AfterValidator(_signature)]] = Field([], max_length=20)
    environments: list[Environment] = Field([], max_length=200)
    versions: list[VersionRange] = Field([], max_length=50)
    hypotheses: list[Hypothesis] = Field([], max_length=50)
    sources: list[Source] = Field([], max_length=100)
    reproducer: Reproducer | None = None
    visibility: Annotated[str, _choice(vocabulary.VISIBILITIES)] = "internal"


def validate_case(given: Any) -> Document:
    """The case in its one normal form, JSON-ready, or `InvalidInput` with every fault."""
    if not isinstance(given, dict):
        raise InvalidInput(Fault("", "a case must be a mapping of field names to values"))
    refuse_newer_format(given.get("format"))
    try:
        case = Case.model_validate(given)
    except pydantic.ValidationError as error:
        raise InvalidInput(*map(fault_from, error.errors())) from None
    if unmatched := [signature for signature in case.signatures if not signature_matches(signature, case.log)]:
        raise InvalidInput(*map(_unmatched, unmatched))
    return dict.fromkeys(Case.model_fields) | case.model_dump(mode="json", exclude_none=True)


def refuse_newer_format(version: Any) -> None:
    if re.fullmatch(r"\d{1,9}", str(version), re.ASCII) and int(version) > vocabulary.FORMAT_VERSION:
        cause = f"version {version} is newer than this gpukb reads (version {vocabulary.FORMAT_VERSION}); upgrade gpukb"
        raise InvalidInput(Fault("format", cause))


def _unmatched(signature: str) -> Fault:
    hint = "" if is_pattern(signature) else " (a pattern goes between slashes: /like.*this/)"
    return Fault("signatures", f"{signature!r} matches no line of the case's own log{hint}")


def fault_from(error: Any) -> Fault:
    plain = {"missing": "is required", "extra_forbidden": "is not a known field"}
    cause = plain.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return Fault(".".join(map(str, error["loc"])), cause)
