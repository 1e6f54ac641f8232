"""Read a file of JSON objects as people save it, a row at a time.

JSON Lines, an array, or objects spread over several lines; with blank lines, comments and code fences.
A row that cannot be read says why, and the rows after it are still read. Only JSON Lines is streamed.
"""

import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from sayonce.edge.surrogates import valid_json
from sayonce.errors import SayonceError
from sayonce.model import Json

ROW_LIMIT = 64_000_000  # Characters. A peer's whole export is one row.
_CHUNK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_NEXT_VALUE = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//|```).*)*+(?=.)")
# The first row opens an array, or an object that goes on in the next line.
_SPREAD = re.compile(r'(?:\s|(?:#|//|```).*)*+(?:\[|\{[ \t]*\n|\{.*\[[ \t]*\n|\{.*[{,][ \t]*\n\s*")')
_NO_ROW = ("#", "//", "```")
_TOO_LARGE = f"It is longer than {ROW_LIMIT:,} characters. Split it."


def _finite(number: str) -> float | None:
    """Parse a number, with None for NaN, which data frames write for what is missing."""
    return value if math.isfinite(value := float(number)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    content: Json | SayonceError

    def value(self) -> Json:
        if isinstance(self.content, SayonceError):
            raise self.content
        return self.content


def read_all(path: Path) -> list[tuple[int, Json]]:
    """Return each object with its line number, or raise an error at the first bad row."""
    with opened(path) as file:
        rows = list(read_rows(file))
    for row in rows:
        if isinstance(row.content, SayonceError):
            raise SayonceError(f"{path}, line {row.line}: {row.content}")
    return [(row.line, row.value()) for row in rows]


def opened(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise SayonceError(f"{path} cannot be read ({error.strerror}). Check the path.") from error


def read_rows(file: io.BufferedReader) -> Iterator[Row]:
    """Yield the file's rows, and close it at its end."""
    encoding = json.detect_encoding(file.peek(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    with io.TextIOWrapper(file, encoding, errors) as text:
        start = text.read(_CHUNK)
        text.seek(0)
        if "\0" in start[:100]:
            yield Row(1, SayonceError("It is not text in UTF-8 or UTF-16. Save it as JSON in UTF-8."))
        elif _SPREAD.match(start):
            yield from _document(valid_json(text.read(ROW_LIMIT + 1)))
        else:
            yield from _lines(text)


def _lines(text: TextIO) -> Iterator[Row]:
    for number, line in enumerate(iter(lambda: text.readline(ROW_LIMIT + 1), ""), 1):
        if len(line) > ROW_LIMIT:
            while line and not line.endswith("\n"):
                line = text.readline(_CHUNK)
            yield Row(number, SayonceError(_TOO_LARGE))
        elif (line := line.lstrip("\ufeff").strip()) and not line.startswith(_NO_ROW):
            try:
                yield _row(number, _DECODER.decode(valid_json(line).rstrip(",")), line)
            except (ValueError, RecursionError) as error:
                yield Row(number, SayonceError(_cause(error)))


def _document(text: str) -> Iterator[Row]:
    """Yield objects wherever they start, within an array or not."""
    if len(text) > ROW_LIMIT:
        yield Row(1, SayonceError(f"It is longer than {ROW_LIMIT:,} characters. Write it as JSON Lines."))
        return
    line, counted, end = 1, 0, 0
    while found := _NEXT_VALUE.match(text, end):
        start = found.end()
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # An object that starts further in than the broken row did is a part of it.
            indent = len(found[0].rpartition("\n")[2])
            following = re.compile(rf"\n[ \t]{{0,{indent}}}\{{").search(text, start)
            problem = _cause(error) + ("" if following else " Nothing after it was read.")
            yield Row(getattr(error, "lineno", line), SayonceError(problem))
            end = following.start() if following else len(text)
        else:
            yield _row(line, value, text[start:end])


def _row(line: int, value: Any, raw: str) -> Row:
    if not raw.isascii() and _UNDECODED.search(raw):
        return Row(line, SayonceError("It is not UTF-8. Save the file as UTF-8."))
    if not isinstance(value, dict):
        return Row(line, SayonceError("It is not a JSON object. Each row must be in { and }."))
    return Row(line, value)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "It is nested too deeply. Flatten it."
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"It is not valid JSON ({re.sub('( starting)? at$', '', cause)}). Correct that line."
