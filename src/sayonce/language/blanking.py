"""Find a forgotten memory's words in other text, however that copy was spaced, cased or cut short."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

from sayonce.language.terms import STOP_WORDS
from sayonce.language.text.stems import stem
from sayonce.strings import digest, text_digest

BLANK = "[forgotten]"
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
# Stored tombstones are digests of the pieces that this cuts, so it can never change.
_BOUNDARY = re.compile(r"((?<=[.!?])\s+|(?<=[。！？])|\n+)")
_MARK = re.compile(r"(\w+):([0-9]{1,9}):")
_OPENING_WORDS = 3
_FRAMING = STOP_WORDS | {"always", "never", "use", "instead", "remember", "going", "forward", "rule"}
_MOST_OF_THE_GIST = 0.6


def pieces(text: str) -> list[str]:
    """Return the sentences and lines of a text, cut as they are for tombstones."""
    return [piece for piece in _BOUNDARY.split(text)[::2] if piece.strip()]


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to a text, or to every text in a JSON value."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def without_digests(text: str, digests: Set[str]) -> str:
    """Blank each run of up to three sentences that has one of these text digests."""
    if text_digest(text) in digests:
        return BLANK
    parts = _BOUNDARY.split(text)
    for start in range(0, len(parts), 2):
        for end in range(start + 1, min(start + 6, len(parts) + 1), 2):
            if text_digest("".join(parts[start:end])) in digests:
                parts[start:end] = [BLANK, *[""] * (end - start - 1)]
                break
    return "".join(parts)


def mark_of(words: Sequence[str]) -> str:
    """Return a digest by which these words can be found within a text. Tombstones store this form."""
    return f"{_bucket(words[0])}:{len(words)}:{digest(*words)}"


def without_marks(text: str, marks: Set[str]) -> str:
    """Blank each run of words that one of these marks stands for."""
    lengths: dict[str, set[int]] = {}
    for mark in filter(None, map(_MARK.match, marks)):
        lengths.setdefault(mark[1], set()).add(int(mark[2]))

    def match(words: list[str], _ends: list[int], start: int) -> int:
        fitting = (n for n in lengths.get(_bucket(words[start]), ()) if start + n <= len(words))
        return max((n for n in fitting if mark_of(words[start : start + n]) in marks), default=0)

    return _without_runs(text, match)


class Blanker:
    def __init__(self, phrases: Iterable[str], restated: str = "") -> None:
        """Blank these phrases, and any sentence that has most of the significant words of `restated`."""
        self._gist = _stems(restated)
        self._by_first_word: dict[str, list[list[str]]] = {}
        self.marks: set[str] = set()  # Of the phrases, and of every other passage blanked so far.
        for words in sorted(filter(None, map(words_of, set(phrases))), key=len, reverse=True):
            self._by_first_word.setdefault(words[0], []).append(words)
            self.marks.add(mark_of(words))

    @property
    def openings(self) -> list[list[str]]:
        return [words[:_OPENING_WORDS] for phrases in self._by_first_word.values() for words in phrases]

    def __call__(self, text: str) -> str:
        kept = _without_runs(text, lambda words, ends, start: self._match(text, words, ends, start))
        return "".join(map(self._unless_restated, _BOUNDARY.split(kept))) if self._gist else kept

    def _unless_restated(self, sentence: str) -> str:
        if len(self._gist & _stems(sentence)) < max(2, len(self._gist) * _MOST_OF_THE_GIST):
            return sentence
        self.marks.add(mark_of(words_of(sentence)))
        return _without_runs(sentence, lambda words, _ends, _start: len(words))

    def _match(self, text: str, words: list[str], ends: list[int], start: int) -> int:
        """Return how many words from here on are a phrase, or the part of one before an ellipsis."""
        for phrase in self._by_first_word.get(words[start], ()):
            length = 0
            while length < min(len(phrase), len(words) - start) and words[start + length] == phrase[length]:
                length += 1
            end = ends[start + length - 1]
            if length == len(phrase) or (length >= _OPENING_WORDS and "…" in text[end : end + 3]):
                self.marks.add(mark_of(phrase[:length]))
                return length
        return 0


def _without_runs(text: str, match: Callable[[list[str], list[int], int], int]) -> str:
    """Blank runs of words. `match` gets the words, where each ends and an index, and returns a length."""
    found = list(_WORD.finditer(text))
    words, ends = [word[0].lower() for word in found], [word.end() for word in found]
    kept: list[str] = []
    position = index = 0
    while index < len(words):
        if length := match(words, ends, index):
            kept += [text[position : found[index].start()], BLANK]
            position = ends[index + length - 1]
        index += length or 1
    return "".join(kept) + text[position:]


def _bucket(word: str) -> str:
    """Return ten bits of a hash: enough to skip most words, and too few to give this one away."""
    return f"{zlib.crc32(word.encode()) % 1024:x}"


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words_of(text) if len(word) > 1 and word not in _FRAMING}
