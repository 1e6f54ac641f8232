"""A memory as search sees it: its terms for the keyword index, and its passages for the embedder."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from sayonce.language.terms import STOP_WORDS, telling, terms
from sayonce.language.text.references import without_references
from sayonce.model import Kind, Memory

_FILES_READ = 5
_BYTES = 800  # Some 200 tokens in any script.
_MOST = 120  # Beyond this many, the pieces grow, and the model sees the start of each.
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Fields:
    title: list[str]
    body: list[str]
    labels: list[str]
    length: int
    asks: bool


def fields_of(memory: Memory) -> Fields:
    text = memory.full_text
    body = telling(terms(text))
    prose = without_references(text)
    return Fields(
        title=[term for term in terms(memory.title) if term not in STOP_WORDS],
        body=body,
        labels=list(dict.fromkeys(terms(" ".join([*memory.tags, *memory.files, _commit(memory)])))),
        length=len(body if prose == text else telling(terms(prose))),
        asks=memory.kind is Kind.PROMPT or any(mark in text[-200:] for mark in "?？"),
    )


def passages_of(memory: Memory) -> list[str]:
    text = without_references(memory.full_text).strip() or memory.text
    names = dict.fromkeys(PurePosixPath(file).stem for file in memory.files[:_FILES_READ])
    pieces = passages(f"{text}\n{' '.join(names)}".rstrip())
    # A real title says in a line what the rest would drown.
    title = without_references(memory.title).strip()
    has_title = title and not title.endswith("…") and len(text) > 2 * len(title)
    return [*pieces, title] if has_title else pieces


def _commit(memory: Memory) -> str:
    return (memory.ref or "")[:7] if memory.kind is Kind.COMMIT else ""


def passages(text: str) -> list[str]:
    width = len(text.encode()) / max(1, len(text))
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
