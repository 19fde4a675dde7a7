"""Undoes what terminals, syslog and container runtimes do to a log, without changing its line numbers."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson

ROW_BREAK = b"\r"

# A text that the pattern needs comes first: looking for one byte is many times faster than running a pattern.
_COLOUR = rb"\[[0-9;?]{0,30}[A-Za-z]"
_REWRITES = {
    b"\0": [(rb"\0+", b"")],
    b"\x1b": [(rb"\x1b(?:" + _COLOUR + rb"|\][^\x07\x1b\n]{0,500}\x07?|\(B)", b"")],
    b"#0": [(rb"#033" + _COLOUR, b""), (rb"#01[25](?<! #01.(?= ))", ROW_BREAK), (rb"#011", b"\t")],
    b"^": [(rb"\^\[" + _COLOUR, b"")],
    b"\xbf": [("\ufffd(?:".encode() + rb"\[[0-9;]{0,30}m)?", b"")],
    b"\\": [
        (rb"\\(?:x1[bB]|u001[bB]|033)" + _COLOUR, b""),
        (rb"\\n(?=[A-Z \[]|\\n|[a-z]+\.[\w.]{1,40}Error)", ROW_BREAK),
    ],
}
_JSON_LINE = re.compile(rb'\{ ?"[^\r\n]*')
_MESSAGE_KEYS = ("log", "message", "msg", "MESSAGE", "textPayload", "body", "text")
_TIME_KEYS = ("time", "timestamp", "@timestamp", "ts", "asctime")
_HOST_KEYS = ("_HOSTNAME", "hostname", "host")
_METADATA = re.compile(r"_.*|[A-Z_]+|stream|level|severity|logger|attrs|labels|kubernetes")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffd]")


def clean(data: bytes) -> bytes:
    if b"{" in data:
        data = _JSON_LINE.sub(_unpack_record, data)
    for needed, rewrites in _REWRITES.items():
        for pattern, replacement in rewrites if needed[:1] in data and needed in data else ():
            data = re.sub(pattern, replacement, data)
    return data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n") if ROW_BREAK in data else data


def printable(row: bytes) -> str:
    return _UNPRINTABLE.sub("", row.decode(errors="ignore")).replace("\xa0", " ").rstrip()


def _unpack_record(match: re.Match[bytes]) -> bytes:
    """A JSON log record as plain rows: its message behind its time, then its other fields."""
    try:
        record = orjson.loads(match[0].rstrip(b",] "))
    except orjson.JSONDecodeError:
        return match[0]
    messages, times, hosts, others = _roles(tuple(record))
    if (message := _pop_text(record, messages)) is None:
        return match[0]
    time, host = _pop_text(record, times), _pop_text(record, hosts)
    if "__REALTIME_TIMESTAMP" in record and re.fullmatch(r"[0-9]{16}", micros := str(record["__REALTIME_TIMESTAMP"])):
        time = datetime.fromtimestamp(int(micros) // 10**6, UTC).isoformat()
    text = message.rstrip("\r\n")
    if time:
        program = record.get("SYSLOG_IDENTIFIER")
        text = f"{time} {host} {program}: {text}" if host and program else f"{time} {text}"
    if fields := [f"{key}={record[key]}" for key in others if key in record]:
        text += "\n" + " ".join(fields)
    return text.rstrip("\n").encode().replace(b"\n", ROW_BREAK)


@lru_cache(maxsize=64)
def _roles(keys: tuple[str, ...]) -> tuple[list[str], ...]:
    """Which of a record's keys may hold its message, its time and its host, and which are worth showing."""
    known = ([key for key in role if key in keys] for role in (_MESSAGE_KEYS, _TIME_KEYS, _HOST_KEYS))
    return *known, [key for key in keys if not _METADATA.fullmatch(key)]


def _pop_text(record: dict[str, Any], keys: list[str]) -> str | None:
    for key in keys:
        if isinstance(record[key], str):
            return str(record.pop(key))
    return None
