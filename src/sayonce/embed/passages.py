"""Cut a text into pieces that a sentence model reads whole, so that it is searchable to its end."""

import re

_BYTES = 800  # Some 200 tokens in any script.
_MOST = 120  # Beyond this many, the pieces grow, and the model sees the start of each.
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))


def passages(text: str) -> list[str]:
    width = len(text.encode("utf-8", "replace")) / max(1, len(text))
    size = max(int(_BYTES / max(1.0, width)), len(text) // _MOST)
    pieces, start = [], 0
    while len(text) - start > size:
        end = _break_in(text, start + size // 2, start + size)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _break_in(text: str, low: int, high: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, low, high)]:
            return ends[-1]
    return high
