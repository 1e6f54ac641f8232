"""Triggers from the files and folders that a rule names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from sayonce.language.triggers import vocabulary as known
from sayonce.language.triggers.clauses import Clause, Stance, bare, is_general
from sayonce.language.triggers.trigger import Act, Trigger
from sayonce.patterns import vocabulary
from sayonce.toolchain import catalogue

_PATH_VERBS = (
    (Act.STAGE, r"commit(?:ting)?|check in|stage|git add|push"),
    (Act.READ, r"read(?:ing)?|open(?:ing)?|look (?:at|in|into)|cat|print"),
    (Act.DELETE, r"delet(?:e|ing)|remov(?:e|ing)|wipe"),
    (
        Act.EDIT,
        r"(?:hand-)?edit(?:ing|s)?|touch(?:ing)?|modify(?:ing)?|chang(?:e|es|ing)|alter|updat(?:e|ing)"
        r"|(?:over|re)?write|mess with",
    ),
)
_IN_FOLDER = r"(?:files? )?(?:in|under|inside)"  # Between the two paths of "*.sql files in db/".
_DELETING_ANY = r"(?:ever )?(?:delet|remov)(?:e|ing) (?:(?:any |my |an? )?files?|anything)\b"
_BEFORE_PATH = vocabulary(
    "the a any anything everything ever or and nor to in into under inside within of file files code folder"
    " directory dir contents manually directly hand by generated our my your edit modify change touch delete"
    " read commit remove"
)


def is_path(word: str) -> bool:
    if (
        not re.fullmatch(r"[\w.*~/@\[\]-]+", word)
        or catalogue.is_library_name(word)
        or word.startswith(("-", "@"))
    ):
        return False
    stem, dot, extension = word.rpartition("/")[2].rpartition(".")
    dotfile = re.match(r"\.[a-z]{3}", word.rpartition("/")[2])
    rooted = re.match(r"(?:\.{1,2}|~|\.\w+|src|lib|app|apps|tests?|docs|packages|db|config|scripts)/.", word)
    folder = word.endswith(("/", "/*", "/**")) and any(map(str.isalpha, word))
    return bool(
        folder
        or dotfile
        or rooted
        or word in known.FILE_NAMES
        or (dot and extension in known.EXTENSIONS and stem)
    )


def code_places(clause: Clause) -> tuple[str, ...]:
    """Return where "no console.log in src/" and "no `any` in TypeScript" apply."""
    words = [bare(word) for word in clause.words]
    start = next((at for at, word in enumerate(words) if word in ("in", "under", "inside")), len(words))
    return tuple(
        place
        for word in words[start:]
        for place in ((word,) if is_path(word) else known.LANGUAGE_FILES.get(word.lower(), ()))
    )


def path_triggers(clause: Clause) -> Iterator[Trigger]:
    """Yield a trigger for each path that the clause names, and each thing that it says of them."""
    words = clause.words
    text = clause.text.lower()
    if clause.stance is Stance.BAN and (deleting := re.match(_DELETING_ANY, text)):
        rest = text[deleting.end() :].split()
        if is_general(rest) and rest[:1] in ([], ["yourself"], ["ever"], ["in"], ["here"]):
            yield Trigger(Act.DELETE_ANY, "*", True)
    acts = [
        act for act, verbs in _PATH_VERBS if re.search(rf"(?:^|\bor |\band |ly |ever )(?:{verbs})\b", text)
    ]
    direct = clause.stance is Stance.BAN
    names: tuple[str, ...] = ()  # Of the files that are meant in the folder that comes next.
    for at, word in enumerate(map(bare, words)):
        if at and words[at - 1].lower() in ("run", "running", "see", "per", "from"):
            continue
        paths = _paths_at(words, at, by_description=bool(acts))
        rest = list(takewhile(lambda one: not is_path(bare(one)), words[at + 1 :])) if paths else []
        if re.fullmatch(_IN_FOLDER, " ".join(rest)) and at + 1 + len(rest) < len(words):
            names = tuple(path for path in paths if not path.endswith("/"))
            continue
        if paths and names:
            paths, names = tuple(f"{paths[0].rstrip('/')}/**/{name}" for name in names), ()
        for path in paths:
            for act in (acts if clause.stance is Stance.BAN else []) or [Act.EDIT]:
                yield Trigger(act, path, direct and bool(acts) and is_general(rest))
        direct &= bool(paths) or word.lower() in _BEFORE_PATH or at == 0 or word.lower() in ("at", "with")


def _paths_at(words: list[str], at: int, *, by_description: bool) -> tuple[str, ...]:
    """Return the paths that this word names: by itself, as "the legacy folder", or as "the lockfile"."""
    word = bare(words[at])
    following = bare(words[at + 1]).lower() if at + 1 < len(words) else ""
    if is_path(word):
        bare_extension = word.startswith(".") and word[1:] in known.EXTENSIONS - {"env"}
        return (f"*{word}" if bare_extension else word.removeprefix("./"),)
    if following in ("folder", "directory", "dir") and words[at - 1 : at] == ["the"]:
        return (
            () if word in ("same", "root", "current", "project", "parent", "home", "right") else (f"{word}/",)
        )
    phrase = f"{word} {following}".lower()
    described = (paths for name, paths in known.FILES_CALLED.items() if re.match(rf"(?:{name})\b", phrase))
    return next(described, ()) if by_description else ()
