"""The files, symbols and dependencies that a memory relies on. What it bans, it does not rely on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from sayonce.language.compare.lexicon import FAMILY_OF, key
from sayonce.language.triggers.clauses import Clause, Stance, bare, clauses_of
from sayonce.language.triggers.places import is_path
from sayonce.language.triggers.trigger import package_name
from sayonce.model import Kind, Memory
from sayonce.patterns import vocabulary
from sayonce.toolchain.catalogue import LIBRARIES

_LONGEST = 4000
_INTRODUCERS = vocabulary("use uses using with via through prefer import from on in to is")
_CALLED_ONE = vocabulary("library package module crate gem dependency plugin")
_EVERYDAY = vocabulary("requests moment underscore express pickle react bootstrap chalk black rest debug go")
# The memory itself says that the thing is going, or has gone.
_FAREWELL = re.compile(
    r"\b(?:remov(?:e|ed|ing)|delet(?:e|ed|ing)|dropp(?:ed|ing)|gone|deprecated|obsolete|replaced|renamed"
    r"|used to|rid of|phas\w{1,3} out)\b",
    re.IGNORECASE,
)
# "Never edit vendor/" protects a thing that exists; "never create utils.py" does not.
_PROTECTS = re.compile(r"(?i)\b(?:edit|touch|modif|chang|delet|remov|renam|mov|overwrit)")
_SYMBOL = re.compile(r"[A-Za-z_]\w{2,79}", re.ASCII)
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]")


class CitationKind(StrEnum):
    PATH = "path"
    SYMBOL = "symbol"
    DEPENDENCY = "dependency"


class Citation(NamedTuple):
    sort: CitationKind
    name: str


def citations(memory: Memory) -> list[Citation]:
    """Generous: a name counts only once a commit has been seen to take it out of the project."""
    found = [Citation(CitationKind.PATH, file) for file in memory.files]
    if memory.kind is not Kind.FIX:  # Its text quotes an error, whose names were the trouble.
        parts = list(clauses_of(memory.current_text[:_LONGEST]))
        cited = [citation for clause in parts for citation in _relied_on(clause)]
        unwanted = {bare(word) for clause in parts for word in clause.words} - {name for _, name in cited}
        found = [*cited, *(citation for citation in found if citation.name not in unwanted)]
    return list(dict.fromkeys(found))


def _relied_on(clause: Clause) -> Iterator[Citation]:
    banned = clause.stance is Stance.BAN
    if not _PROTECTS.match(clause.text) if banned else _FAREWELL.search(clause.text):
        return
    words = clause.words
    for before, written, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        for word in bare(written).split():
            word = word.strip("()").partition(":")[0].removeprefix("./")
            if is_path(word) or re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+", word):
                yield Citation(CitationKind.PATH, word)
                if is_path(word):
                    continue
            name = word.partition("(")[0].rpartition(".")[2]
            code = written[0] == "`" or "(" in written or _COMPOUND.search(name)
            if code and _SYMBOL.fullmatch(name) and not _is_only_a_style(name):
                yield Citation(CitationKind.SYMBOL, name)
            if not banned and (package := package_name(word)) and _may_be_package(before, written, after):
                yield Citation(CitationKind.DEPENDENCY, package)


def _is_only_a_style(name: str) -> bool:
    """True of the prefix `test_`, of "camelCase" and of "TypeScript"."""
    return name.endswith("_") or key(name.lower().replace("_", "")) in FAMILY_OF


def _may_be_package(before: str, written: str, after: str) -> bool:
    """Tells "use requests" from "retry failed requests"."""
    word = bare(written)
    known = (word.lower() in LIBRARIES or key(word.lower()) in FAMILY_OF) and word.lower() not in _EVERYDAY
    marked = written[0] == "`" or not word.isalpha() or (bool(before) and word[0].isupper())
    return known or marked or before.lower() in _INTRODUCERS or after.lower() in _CALLED_ONE
