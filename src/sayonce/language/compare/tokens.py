"""Cut a statement into tokens, with one key for all the ways of writing a word, phrase or amount."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sayonce.language.compare import lexicon
from sayonce.language.compare.lexicon import FAMILY_OF, PHRASES
from sayonce.language.text import negation
from sayonce.language.text.bans import with_leading_negation
from sayonce.language.text.stems import stem
from sayonce.patterns import Pattern


class Form(Enum):
    WORD = auto()
    NAME = auto()  # Capitalised inside a sentence.
    LITERAL = auto()  # Quoted, or shaped like code.
    NUMBER = auto()
    MARK = auto()


class Token(NamedTuple):
    key: str
    form: Form
    text: str  # As written, in lower case.

    @property
    def sense(self) -> str:
        return lexicon.sense(self.text) if self.key in lexicon.ROLES else self.key


_TWO_TO_TEN = "two three four five six seven eight nine ten"
_NUMERALS = {word: value for value, word in enumerate(_TWO_TO_TEN.split(), 2)}
_SPELLINGS = (
    "ms millisecond|s sec second|min m minute|h hr hour|d day|week|month|year|kb|mb|gb|% percent|am|pm|x time"
)
_UNITS = {stem(spelling): unit.split()[0] for unit in _SPELLINGS.split("|") for spelling in unit.split()}
_AMOUNT = re.compile(r"[v$]?(\d[\d.:]*)-?([a-z%]*)")
# Not "after all tests pass", nor "forget that rule".
_CHANGE_OF_MIND = re.compile(
    r"(?i)(?<=\S\w) after all(?=[,.;!]|$)"
    r"|(?<!n't )(?<!ont )(?<!not )(?<!never )\b(?:scrap|scratch|forget) that\b"
    r"(?! (?!(?:and|just|use|we|i|let'?s|the)\b)\w)"
)
_UNSPACED_NEGATION = Pattern("|".join((*negation.UNSPACED_BEFORE, "不", "ない")))


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", with_leading_negation(lexicon.plain(text)))
    text = _CHANGE_OF_MIND.sub(" afterall", text)
    for match in lexicon.TOKEN.finditer(text):
        found = match.group()
        if match.lastgroup == "mark":
            tokens.append(
                Token({"。": ".", "、": ",", "\n": "."}.get(found, found.strip()), Form.MARK, found)
            )
        elif match.lastgroup == "quoted":
            tokens += _quoted(found[1:-1])
        elif match.lastgroup == "unspaced":
            tokens += _unspaced(found)
        else:
            tokens += _word(found, opening=not tokens or tokens[-1].key in ".!?:")
    return list(_joined(tokens))


def _quoted(content: str) -> Iterator[Token]:
    for part in content.split():
        first, *rest = _word(part, opening=True)
        if not rest and (first.form is Form.NUMBER or lexicon.key(first.key) in FAMILY_OF):
            yield first
        elif part.isalpha():
            yield Token(first.key, Form.LITERAL, first.text)
        elif (joined := PHRASES.get(tuple(token.key for token in (first, *rest)))) in FAMILY_OF:
            yield Token(joined or "", Form.WORD, part)
        else:
            yield Token(part.rstrip("/") or part, Form.LITERAL, part)


def _unspaced(run: str) -> Iterator[Token]:
    """Yield a token for each character, since these scripts do not set words apart."""
    if _UNSPACED_NEGATION.search(run):
        yield Token("not", Form.WORD, "not")
    for character in _UNSPACED_NEGATION.sub("", run):
        yield Token(character, Form.WORD, character)


def _word(written: str, *, opening: bool) -> list[Token]:
    word = written.lower()
    if amount := _AMOUNT.fullmatch(word):
        number, unit = amount.groups()
        rest = [Token(stem(unit), Form.WORD, unit)] if unit else []
        if not unit or stem(unit) in _UNITS or len(unit) > 3:
            return [Token(number, Form.NUMBER, word), *rest]
    if word in _NUMERALS:
        return [Token(str(_NUMERALS[word]), Form.NUMBER, word)]
    if written in ("US", "IT"):
        return [Token(written, Form.NAME, word)]
    if word in FAMILY_OF or (word,) in PHRASES:
        return [Token(word, Form.WORD, word)]
    parts = re.split("[-_]", word)
    if len(parts) > 1 and all(map(str.isalpha, parts)):
        stems = tuple(map(stem, parts))
        if stems in PHRASES or ("_" not in word and parts[0] in ("force", "auto", "hard", "non", "squash")):
            return [Token(root, Form.WORD, part) for root, part in zip(stems, parts, strict=True)]
    if word.endswith("'s") and word not in lexicon.FILLER:
        word = word[:-2]
    if not word.replace("'", "").isalpha():
        return [Token(written.removesuffix("()").rstrip("/"), Form.LITERAL, word)]
    return [Token(stem(word), Form.NAME if written[0].isupper() and not opening else Form.WORD, word)]


def _joined(tokens: list[Token]) -> Iterator[Token]:
    """Replace synonyms and set phrases by their key, and join a number to its unit."""
    at = 0
    while at < len(tokens):
        token, length = tokens[at], 1
        if token.form is Form.NUMBER:
            if at + 1 < len(tokens) and tokens[at + 1].key in _UNITS:
                token, length = token._replace(key=f"{token.key} {_UNITS[tokens[at + 1].key]}"), 2
        elif token.form is not Form.LITERAL:
            longest = lexicon.LONGEST_PHRASE if token.key in lexicon.PHRASE_STARTS else 1
            for size in range(min(longest, len(tokens) - at), 0, -1):
                phrase = tokens[at : at + size]
                if found := PHRASES.get(tuple(part.key for part in phrase)):
                    token, length = Token(found, Form.WORD, " ".join(part.text for part in phrase)), size
                    break
        yield token
        at += length
