"""Read a file of JSON objects as people save it, a row at a time.

JSON Lines, an array, or objects spread over several lines; UTF-8 or UTF-16; any line ending; blank
lines, comments and code fences. A row that cannot be read says why, and the rows after it are still read.
"""

import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from sayonce.edge.files import encoding_of
from sayonce.errors import SayonceError
from sayonce.model import Json

ROW_LIMIT = 64_000_000  # Characters. A peer's whole export is one row.
_CHUNK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]+|(?:#|//|```).*(?:\n|\Z))*")
_NO_ROW = ("#", "//", "```")
_TOO_LARGE = f"It is longer than {ROW_LIMIT:,} characters. Split it."


def _finite(number: str) -> float | None:
    """Data frames write NaN for what is missing."""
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
    """Each object with its line, for a file that is of no use unless all of it can be read."""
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
    """Closes the file at its end."""
    encoding = encoding_of(file.peek(2))
    errors = "replace" if encoding == "utf-16" else "surrogateescape"
    with io.TextIOWrapper(file, encoding, errors) as text:
        start = text.read(_CHUNK)
        text.seek(0)
        if "\0" in start[:100]:
            yield Row(1, SayonceError("It is not text in UTF-8 or UTF-16. Save it as JSON in UTF-8."))
        else:
            yield from _spread(text) if _is_spread(start) else _lines(text)


def _is_spread(start: str) -> bool:
    lines = (line.strip() for line in start.split("\n"))
    content = chain((line for line in lines if line and not line.startswith(_NO_ROW)), ["", ""])
    first, second = next(content), next(content)
    is_open = first.startswith("{") and first.endswith(("{", "[", ",")) and not first.endswith("},")
    return (
        first.startswith("[") or first == "{" or (is_open and second.startswith('"')) or first.endswith("[")
    )


def _lines(text: TextIO) -> Iterator[Row]:
    for number, line in enumerate(iter(lambda: text.readline(ROW_LIMIT + 1), ""), 1):
        if len(line) > ROW_LIMIT:
            while line and not line.endswith("\n"):
                line = text.readline(_CHUNK)
            yield Row(number, SayonceError(_TOO_LARGE))
        elif (line := line.lstrip("\ufeff").strip()) and not line.startswith(_NO_ROW):
            try:
                yield _row(number, _DECODER.decode(line.rstrip(",")), line)
            except (ValueError, RecursionError) as error:
                yield Row(number, SayonceError(_cause(error)))


def _spread(text: TextIO) -> Iterator[Row]:
    """Objects wherever they start, within an array or not."""
    window = _Window(text)
    while True:
        between = _BETWEEN.match(window.text, window.position)
        gap = between[0] if between else ""
        start = window.position + len(gap)
        try:
            value, end = _DECODER.raw_decode(window.text, start)
        except (ValueError, RecursionError) as error:
            at = error.pos if isinstance(error, json.JSONDecodeError) else start
            if window.text.find("\n", at) < 0 and window.extend():
                continue  # It may only have been cut by the window's edge.
            if start == len(window.text):
                return
            too_large = len(window.text) - start > ROW_LIMIT
            line, problem = (
                window.line_at(start if too_large else at),
                _TOO_LARGE if too_large else _cause(error),
            )
            window.advance(start)
            if window.skip_to_row(indent=len(gap.rpartition("\n")[2])):
                yield Row(line, SayonceError(problem))
            else:
                yield Row(line, SayonceError(f"{problem} Nothing after it was read."))
                return
        else:
            yield _row(window.line_at(start), value, window.text[start:end])
            window.advance(end)


class _Window:
    """The part of a file that is being read, and the line that it has reached."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._line = 1
        self.text = ""
        self.position = 0

    def line_at(self, position: int) -> int:
        return self._line + self.text.count("\n", self.position, position)

    def advance(self, position: int) -> None:
        self._line, self.position = self.line_at(position), position

    def extend(self) -> bool:
        held = len(self.text) - self.position
        if more := self._file.read(max(_CHUNK, held)) if held <= ROW_LIMIT + _CHUNK else "":
            self.text, self.position = self.text[self.position :] + more, 0
        return bool(more)

    def skip_to_row(self, indent: int) -> bool:
        """An object that starts further in than the broken row did is a part of it."""
        opening = re.compile(rf"\n[ \t]{{0,{indent}}}\{{")
        while not (found := opening.search(self.text, self.position)):
            self.advance(max(self.position, len(self.text) - indent - 1))
            if not self.extend():
                return False
        self.advance(found.start())
        return True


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
