"""Anchors: plain strings of which a line must hold one before a pattern can match it.

One automaton looks for all of them at once, so a pattern is compiled and run only on the rare line that may need it.
Both anchors and logs are first squeezed to lower-case letters and digits, which makes spacing and quoting irrelevant.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from string import ascii_letters, digits
from typing import NamedTuple

from kb.logs.signatures import is_pattern

EVERY_LINE = b"\n"

_LOWER_CASE = bytes(range(256)).lower()
_IGNORED = bytes(set(range(256)) - set(f"{ascii_letters}{digits}\n".encode()))
_MOST_ALTERNATIVES = 800
_SELECTIVE_LENGTH = 9
_CUE_LENGTH = 8  # read as one number
_TOKEN = re.compile(
    r"""(?: (?P<open> \( (?: \?P?<\w+> | \?<?[=!] | \?[a-zA-Z-]*: )? (?!\?) )
          | (?P<flags> \(\?[a-zA-Z-]+\) )
          | (?P<bar> \| )
          | (?: (?P<close> \) )
              | (?P<set> \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]\\] )* \] )
              | (?P<unknown> \. | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\\d+ | \\Q.*?(?:\\E|$) | \\[dDwSC] )
              | (?P<blank> \\. | [$^] )
              | (?P<text> (?: [^\\()\[|.?*+{$^] (?![?*+{]) )+ | . )
            ) (?P<repeat> (?: [?*+] | \{\d+,?\d*\} ) [?+]? )? )""",
    re.VERBOSE | re.DOTALL,
)
_DIGIT_RANGE = re.compile(r"([0-9])-([0-9])")
_ESCAPED_BLANK = re.compile(r"\\[^a-zA-Z0-9]|\\[stWr]")

Strings = frozenset[bytes]
_NOTHING: Strings = frozenset([b""])


def squeeze(text: bytes) -> bytes:
    return text.translate(_LOWER_CASE, _IGNORED)


def squeeze_keeping_case(text: bytes) -> bytes:
    return text.translate(None, _IGNORED)


def phrase_anchor(phrase: str) -> bytes:
    return squeeze(phrase.encode(errors="replace")).replace(b"\n", b"") or EVERY_LINE


@lru_cache(maxsize=4096)
def signature_anchors(signature: str) -> Strings:
    return pattern_anchors(signature[1:-1]) if is_pattern(signature) else frozenset([phrase_anchor(signature)])


def signature_cues(signature: str) -> set[int]:
    """The keys under which it can be looked up: its anchors' endings. Anchors too short for one share cue 0."""
    endings = (anchor[-_CUE_LENGTH:] for anchor in signature_anchors(signature))
    return {int.from_bytes(ending, "little") if len(ending) == _CUE_LENGTH else 0 for ending in endings}


def cues_in(text: bytes) -> list[int]:
    """The cues of every anchor that the text could hold."""
    squeezed = squeeze(text)
    shifted = (squeezed[shift:] for shift in range(_CUE_LENGTH))
    return list(chain([0], *(struct.unpack_from(f"<{len(one) // _CUE_LENGTH}Q", one) for one in shifted)))


class _Piece(NamedTuple):
    """What is known of the text that a part of a pattern matches."""

    openings: Strings  # it starts with one of these
    anchors: Strings  # it holds one of these
    is_exact: bool  # it is one of its openings


_UNKNOWN = _Piece(_NOTHING, _NOTHING, False)
_BLANK = _Piece(_NOTHING, _NOTHING, True)


def pattern_anchors(pattern: str) -> Strings:
    """Reads the syntax that RE2 and `re` share. Whatever it does not understand, it does not rely on."""
    anchors = _group(_TOKEN.finditer(pattern)).anchors
    return frozenset([EVERY_LINE]) if b"" in anchors else anchors


def _group(tokens: Iterator[re.Match[str]]) -> _Piece:
    branches: list[list[_Piece]] = [[]]
    repeat = None
    for token in tokens:
        if token["close"]:
            repeat = token["repeat"]
            break
        if token["bar"]:
            branches.append([])
        else:
            branches[-1].append(_piece(token, tokens))
    openings, anchors, exact = zip(*map(_sequence, branches), strict=True)
    return _repeated(_Piece(frozenset().union(*openings), frozenset().union(*anchors), all(exact)), repeat)


def _sequence(pieces: list[_Piece]) -> _Piece:
    if len(pieces) == 1:
        return pieces[0]
    runs, inner = [_NOTHING], []
    for openings, anchors, is_exact in pieces:
        if openings is not _NOTHING:
            if len(openings) == 1 or (
                len(openings) * len(runs[-1]) <= _MOST_ALTERNATIVES and min(map(len, runs[-1])) < _SELECTIVE_LENGTH
            ):
                runs[-1] = frozenset([run + more for run in runs[-1] for more in openings])
            else:
                runs.append(openings)
        if not is_exact:
            runs.append(_NOTHING)
            inner.append(anchors)
    return _Piece(runs[0], max(runs + inner, key=_worth) if len(runs) > 1 else runs[0], len(runs) == 1)


def _piece(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Piece:
    if token["open"]:
        group = _group(tokens)
        return _BLANK if token["open"][-1] in "=!" else group
    if token["text"]:
        return _repeated(_exactly([token["text"]]), token["repeat"])
    if token["set"]:
        return _repeated(_members(token["set"][1:-1]), token["repeat"])
    return _UNKNOWN if token["unknown"] else _BLANK


def _exactly(texts: Iterable[str]) -> _Piece:
    strings = frozenset([squeeze(text.encode(errors="replace")) for text in texts])
    return _BLANK if strings == _NOTHING else _Piece(strings, strings, True)


def _repeated(piece: _Piece, repeat: str | None) -> _Piece:
    if not repeat or piece == _BLANK:
        return piece
    if repeat[0] == "?":
        return _Piece(piece.openings | _NOTHING, _NOTHING, piece.is_exact)
    return _UNKNOWN if repeat.startswith(("*", "{0")) else piece._replace(is_exact=False)


def _members(inside: str) -> _Piece:
    plain = _ESCAPED_BLANK.sub(" ", inside)
    plain = _DIGIT_RANGE.sub(lambda ends: digits[int(ends[1]) : int(ends[2]) + 1], plain)
    is_a_list = (
        plain and not plain.startswith("^") and "\\" not in plain and "[:" not in plain and "-" not in plain[1:-1]
    )
    return _exactly(plain) if is_a_list else _UNKNOWN


def _worth(strings: Strings) -> int:
    """Roughly how rare the commonest of the strings is. Logs are full of digits, so those count for half."""
    if strings is _NOTHING:
        return 0
    return min([len(string) + len(string.translate(None, b"0123456789")) for string in strings])
