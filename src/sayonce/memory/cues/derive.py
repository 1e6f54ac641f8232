"""Find the commands, activities, paths, packages and code that a rule names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from sayonce.memory.cues import vocabulary as known
from sayonce.memory.cues.cue import Act, Cue, package_name, runs
from sayonce.memory.cues.spans import Span, Stance, spans
from sayonce.memory.relate.families import FAMILIES, PROGRAMS
from sayonce.memory.relate.lexicon import wordset

_LONGEST = 2000
_WORD = r"""`[^`\n]{1,200}`|(?<!\w)'[^'\n]{1,80}'(?!\w)|"[^"\n]{1,80}"|[^\s,`"\u3000-\u9fff]+"""
_USING = wordset(
    "use using run running call calling import importing install installing add adding introduce"
    " touch pass leave"
    " write writing with via the a an any ever or and nor either bare plain raw please just usa uses"
)
_TRAILING = wordset("here anymore again ever directly please instead either at all command commands")


@lru_cache(maxsize=4096)
def cues_of(text: str) -> tuple[Cue, ...]:
    parts = list(spans(text[:_LONGEST]))
    wanted = {_bare(word).lower() for span in parts if span.stance is Stance.ORDER for word in _split(span)}
    cues: list[Cue] = []
    for span in parts:
        if span.stance is Stance.PROVISO:
            continue
        commands = list(_commands(span))
        found = [*commands, *_rivals(span, wanted), *_dependencies_and_code(span)]
        found += [] if commands else _activities(span, parts)
        paths = list(_paths(span))
        if paths and found and not any(cue.act is Act.STAGE for cue in paths):
            # "No console.log in src/" is about the code. The path only says where.
            paths = [cue for cue in paths if cue.forbids]
            found = [replace(cue, forbids=False) for cue in found]
        cues += [cue if span.absolute else replace(cue, forbids=False) for cue in (*found, *paths)]
    return tuple(dict.fromkeys(cues))


def _split(span: Span) -> list[str]:
    return re.findall(_WORD, span.text)


def _bare(word: str) -> str:
    return (
        word if word == "." else word.strip("`'\"").rstrip(".!?:;") if " " not in word else word.strip("`'\"")
    )


def _command(line: str, forbids: bool = False) -> Cue:
    first, *_ = runs(line)
    words = tuple(word for word in first.words if word != known.CURRENT_BRANCH and word[:1] not in "<{[$")
    written = [word for word in line.split() if word in first.flags]
    clustered = sorted(flag for flag in first.flags if len(flag) == 2 and not written)
    return Cue(Act.RUN, first.program, forbids, words, tuple(written or clustered))


def _commands(span: Span) -> Iterator[Cue]:
    """A banned command is a cue. One that is asked for is a cue only when run without its flags."""
    words = _split(span)
    at = 0
    while at < len(words):
        line, end = _command_at(words, at)
        if line and (line.startswith("-") or runs(line)):
            cue = Cue(Act.RUN, "", flags=(line,)) if line.startswith("-") else _command(line)
            if span.stance is Stance.BAN:
                direct = all(word.lower() in _USING or _is_program(word) for word in words[:at])
                whole = end == len(words) or not re.fullmatch(
                    "(?i)to|on|from|output|files?|config", words[end]
                )
                if cue.flags == ("--no-verify",) and not cue.target:
                    yield _command("git commit --no-verify", forbids=True)
                if direct or cue.words or cue.flags:
                    yield replace(cue, forbids=(direct or not cue.target) and whole)
            elif span.stance is Stance.OCCASION:
                yield cue
            elif cue.flags and cue.target:
                yield replace(cue, flags=(), unless=cue.flags)
        at = end


def _is_program(word: str) -> bool:
    return _bare(word).partition(" ")[0].lower() in known.PROGRAMS | known.WORDLIKE_PROGRAMS


def _command_at(words: list[str], at: int) -> tuple[str, int]:
    """The command line that starts at this word, if one does, and the index of the word after it."""
    word, quoted = _bare(words[at]), words[at][0] in "`'\""
    after_run = at > 0 and words[at - 1].lower() in ("run", "running", "execute")
    if re.fullmatch(r"--[a-z][\w=-]+", word):
        return word, at + 1
    if " " in word:
        shaped = re.fullmatch(r"[a-z./][\w./-]* [^(){};]*", word) and (after_run or " -" in word)
        return word if _is_program(word) or (shaped and words[at][0] == "`") else "", at + 1
    line, end = [word if after_run and "/" in word else word.lower()], at + 1
    for following in map(_bare, words[end:]):
        if (
            following.startswith("-")
            or following == "."
            or (following in known.KNOWN_SUBCOMMANDS and end - at < 4)
        ):
            line.append(following)
        elif following not in ("with", "the") or not any(_bare(w).startswith("-") for w in words[end:][:3]):
            break
        end += 1
    alone = all(w.lower() in _USING for w in words[:at]) and all(w.lower() in _TRAILING for w in words[end:])
    plausible = line[0] in known.WORDLIKE_PROGRAMS and (quoted or alone or (len(line) > 1 and after_run))
    script = after_run and (quoted or word.endswith(".sh"))
    return (" ".join(line), end) if line[0] in known.PROGRAMS or plausible or script else ("", at + 1)


def _rivals(span: Span, wanted: set[str]) -> Iterator[Cue]:
    """To choose one package manager or test runner is to turn the others down."""
    if span.stance is not Stance.ORDER:
        return
    choice = (
        r"(?i)(?:\b(?:us(?:e|es|ing)|prefer|with|via|to|is|only|always|on"
        r"|usa|utilise)|^|用) ?[`'\"]?([\w-]{2,20})"
    )
    for chosen in re.findall(choice, re.sub(r"(?i)\b(?:always|only|to) (?=use)", "", span.text)):
        for name, family in FAMILIES.items():
            members = family.members.split()
            if chosen.lower() not in members:
                continue
            for rival in (member for member in members if member not in wanted):
                if family.programs:
                    yield from (Cue(Act.RUN, program, True) for program in PROGRAMS.get(rival, (rival,)))
                if name in known.LIBRARY_FAMILIES:
                    yield Cue(Act.DEPEND, rival)


def _dependencies_and_code(span: Span) -> Iterator[Cue]:
    if span.stance is not Stance.BAN:
        return
    words = _split(span)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        bare = _bare(word)
        if (word.lower() in _USING and word[0] != "`") or not bare:
            continue
        name = package_name(bare)
        called_one = following.lower() in ("library", "package", "module", "crate", "gem", "dependency")
        shaped = re.fullmatch(r"@[\w-]+/[\w.-]+", bare) or _is_library_name(bare)
        ends = following.lower() in _TRAILING | _USING | {"", "for", "in", "to", "on"}
        if called_one or shaped or (name in known.LIBRARIES and ends and "." not in bare):
            yield Cue(Act.DEPEND, name, True)
        elif _is_program(word) or bare.startswith("-") or _is_path(bare):
            continue
        elif word[0] == "`" or re.fullmatch(r"@[\w-]+|\w{2,}(?:\.\w{2,})+(?:\(\))?|[\w.]+\(\)", bare):
            yield Cue(Act.WRITE, bare.removesuffix(")") if bare.endswith("()") else bare, True)
            if re.fullmatch(r"[a-z][\w-]+", bare) and not re.search(r"(?i)\b(?:write|leave|call)", span.text):
                yield Cue(Act.DEPEND, name, True)
        else:
            return


def _is_library_name(word: str) -> bool:
    products = known.LIBRARIES | {
        "node",
        "next",
        "nuxt",
        "three",
        "chart",
        "d3",
        "day",
        "express",
        "nest",
        "alpine",
    }
    return word.lower().endswith(".js") and word.lower()[:-3] in products


_OBJECT = r"(?: (?:it|anything|everything|code|(?:your |the |any |my )?(?:changes|work|commits?|branch)))?"
_MANNER = (
    r"(?: (?:directly|straight|automatically|yourself|for me|on your own|again|anymore|ever|here|please))*"
)
_BRANCH = r"(?: (?:to|on|into|onto) (?:the |origin[ /])?[`'\"]?(?P<branch>[\w/-]{1,40})[`'\"]?(?: branch)?)?"
_BRANCHES = r"main|master|develop|dev|trunk|prod|production|staging|release[\w/-]*"
# What people call the things that commands do. `exact` ones can be banned outright.
_ACTIVITIES = (
    (r"force[- ]?push\w*|push\w* (?:with )?force", "git push --force", True),
    (
        r"push(?:ing|es)?(?! (?:notif|back|for|the (?!chang|branch|commit)|\w+ (?:on|in)?to (?:an?|the) ))",
        "git push",
        True,
    ),
    (r"amend(?:ing)?", "git commit --amend", True),
    (r"hard[- ]reset\w*", "git reset --hard", True),
    (r"(?:skip|bypass)\w* (?:the )?(?:pre-commit|git|commit) hooks?", "git commit --no-verify", True),
    (r"rebas(?:e|ing)", "git rebase", True),
    (
        r"(?<!-)(?<!pre )commit(?:s|ting|ing)?(?! (?:to (?:an?|using)|(?:the |a |each"
        r" )?transaction))|co-authored-by",
        "git commit",
        True,
    ),
    (r"merg(?:e|ing)(?= (?:prs?|pull|branch|to|into|your own)\b|$)", "git merge, gh pr merge", False),
    (r"(?:prs?|pull requests?)", "gh pr create", False),
    (
        r"branch names?|(?:name|creat\w+|new|prefix) (?:a |new |feature )*branch(?:es)?",
        "git checkout -b, git switch -c",
        False,
    ),
    (
        r"(?:add|install|introduc)\w* (?:an?y? )?(?:new |extra |more )?(?:dependenc\w+|deps"
        r"|packages?|librar\w+)|new dependenc\w+",
        known.INSTALLING,
        False,
    ),
    (
        r"run(?:ning)? (?:the |all |any )*(?:whole |full |entire |unit )?test(?:s| suite)",
        known.TESTING,
        False,
    ),
    (r"deploy(?:ing)?", known.DEPLOYING, False),
    (
        r"(?:publish(?:ing)?|releasing)(?= (?:to|a|the) (?:npm|pypi|package|release|version)|$)",
        known.PUBLISHING,
        True,
    ),
    (r"(?:run|apply)\w* (?:the |any |database |db )*migrations?", known.MIGRATING, True),
    (r"(?:run|start|restart)\w* (?:the |a )?dev(?:elopment)? server", known.SERVING, True),
)


def _activities(span: Span, rule: list[Span]) -> Iterator[Cue]:
    text = span.text.lower()
    for pattern, lines, exact in _ACTIVITIES:
        if not (found := re.search(rf"\b(?:{pattern})\b", text)):
            continue
        rest = re.fullmatch(_OBJECT + _MANNER + _BRANCH + _MANNER, text[found.end() :])
        text = text[: found.start()] + "…" + text[found.end() :]
        if lines is known.TESTING and span.stance is Stance.ORDER and _has_occasion(rule):
            continue  # "Run the tests before committing" is needed at the commit.
        opens = all(word in _USING | {"do", "git", "auto"} for word in text[: found.start()].split())
        banned = bool(span.stance is Stance.BAN and exact and opens and rest)
        yield from _performing(lines, banned, rest["branch"] if rest and span.stance is Stance.BAN else None)


def _has_occasion(rule: list[Span]) -> bool:
    return any(span.stance is Stance.OCCASION and next(_activities(span, []), None) for span in rule)


def _performing(lines: str, banned: bool, branch: str | None) -> Iterator[Cue]:
    for cue in map(_command, lines.split(", ")):
        if branch in (None, "remote", "origin", "github", "git"):
            yield replace(cue, forbids=banned)
        elif cue.words == ("push",) and branch and re.fullmatch(_BRANCHES, branch):
            yield replace(cue, forbids=banned, words=("push", branch))
            yield replace(cue, words=("push", known.CURRENT_BRANCH))
        else:
            yield cue


_PATH_VERBS = (
    (Act.STAGE, r"commit(?:ting)?|check in|stage|git add|push"),
    (Act.READ, r"read(?:ing)?|open(?:ing)?|look (?:at|in|into)|cat|print"),
    (Act.DELETE, r"delet(?:e|ing)|remov(?:e|ing)|wipe"),
    (
        Act.EDIT,
        r"(?:hand-)?edit(?:ing|s)?|touch(?:ing)?|modify(?:ing)?|chang(?:e|es|ing)|alter|update"
        r"|(?:over|re)?write|mess with",
    ),
)
_BEFORE_PATH = wordset(
    "the a any anything everything ever or and nor to in into under inside within of file files code folder"
    " directory dir contents manually directly hand by generated our my your edit modify change touch delete"
    " read commit remove"
)


def _is_path(word: str) -> bool:
    if not re.fullmatch(r"[\w.*~/@\[\]-]+", word) or _is_library_name(word) or word.startswith(("-", "@")):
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


def _paths(span: Span) -> Iterator[Cue]:
    words = _split(span)
    text = span.text.lower()
    acts = [
        act for act, verbs in _PATH_VERBS if re.search(rf"(?:^|\bor |\band |ly |ever )(?:{verbs})\b", text)
    ]
    direct = span.stance is Stance.BAN
    for at, word in enumerate(map(_bare, words)):
        following = _bare(words[at + 1]).lower() if at + 1 < len(words) else ""
        paths: tuple[str, ...] = ()
        if at and words[at - 1].lower() in ("run", "running", "see", "per", "from"):
            continue
        if _is_path(word):
            bare_extension = word.startswith(".") and word[1:] in known.EXTENSIONS - {"env"}
            paths = (f"*{word}" if bare_extension else word.removeprefix("./").removeprefix("~/"),)
        elif following in ("folder", "directory", "dir") and words[at - 1 : at] == ["the"]:
            paths = (
                ()
                if word in ("same", "root", "current", "project", "parent", "home", "right")
                else (f"{word}/",)
            )
        elif acts:
            phrase = f"{word} {following}".lower()
            paths = next((v for k, v in known.FILES_CALLED.items() if re.match(rf"(?:{k})\b", phrase)), ())
        for path in paths:
            for act in (acts if span.stance is Stance.BAN else []) or [Act.EDIT]:
                yield Cue(act, path, direct and bool(acts))
        direct &= bool(paths) or word.lower() in _BEFORE_PATH or at == 0 or word.lower() in ("at", "with")
