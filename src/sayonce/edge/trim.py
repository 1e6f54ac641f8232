"""Redact text of any size, and cut what is oversized to its head, its tail and its error lines."""

import re
from collections.abc import Sequence
from typing import Any

from sayonce.edge.redact import MASK, drop_blocks, names_a_secret, redact

OUTPUT_LIMIT = 12_000  # Characters kept of a tool's output, or of a diff.
TEXT_LIMIT = 200_000  # Characters kept of a prompt, a reply or a memory.
MAX_DEPTH = 32
_MARGIN = 8_000
_ERROR = re.compile(r"rror|ERROR|FAIL|ailed|xception|panic|fatal|Traceback|denied|not found")


def clean(text: str, limit: int, patterns: Sequence[str] = ()) -> str:
    if len(text) > limit + 3 * _MARGIN:
        # Patterns run on a rough cut, whose edges the final cut discards: a secret that straddles
        # the final cut is therefore seen whole.
        text = _cut(drop_blocks(text), limit + 3 * _MARGIN)
    return _cut(redact(text, patterns), limit)


def clean_json(value: Any, limit: int, patterns: Sequence[str] = (), depth: int = 0) -> Any:
    if isinstance(value, str):
        return clean(value, limit, patterns)
    if depth >= MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {
            clean(str(key), limit, patterns): (
                MASK if names_a_secret(str(key), item) else clean_json(item, limit, patterns, depth + 1)
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [clean_json(item, limit, patterns, depth + 1) for item in value]
    return value


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    part = limit * 2 // 5
    tail_start = len(text) - part
    errors = _error_lines(text, part, tail_start, limit - 2 * part - 50)
    return "\n".join([text[:part], f"[… {tail_start - part} characters cut …]", *errors, text[tail_start:]])


def _error_lines(text: str, start: int, end: int, room: int) -> list[str]:
    lines: dict[str, None] = {}
    for _ in range(2_000):
        if not (found := _ERROR.search(text, start, end)):
            break
        first = text.rfind("\n", max(0, found.start() - 400), found.start()) + 1
        last = text.find("\n", found.end(), found.end() + 400)
        start = max(last, found.end()) if last > 0 else found.end() + 400
        line = text[first:last] if first and last > 0 else ""  # Whole lines only: half may be half a secret.
        if line and len(line) < room and line not in lines:
            lines[line] = None
            room -= len(line) + 1
    return list(lines)
