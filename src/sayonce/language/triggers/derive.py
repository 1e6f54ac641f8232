"""Find the commands, activities, paths, packages and code that a rule names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

from sayonce.language.compare.families import FAMILIES
from sayonce.language.compare.lexicon import FAMILY_OF, FILLER, TOPICS, WEAK, keys
from sayonce.language.terms import STOP_WORDS
from sayonce.language.triggers import vocabulary as known
from sayonce.language.triggers.activities import activity_triggers
from sayonce.language.triggers.clauses import Clause, Stance, bare, clauses_of, is_general
from sayonce.language.triggers.places import code_places, is_path, path_triggers
from sayonce.language.triggers.scopes import named_scope
from sayonce.language.triggers.steps import steps_for
from sayonce.language.triggers.trigger import Act, Trigger, command_trigger, package_name
from sayonce.model import Memory
from sayonce.patterns import Pattern, vocabulary
from sayonce.toolchain import catalogue, shell
from sayonce.toolchain.invocations import INTO_SHELL, invocations

_LONGEST = 2000
_EVERYDAY = keys("and or for in on to from now management")
_TRAILING = vocabulary("here anymore again ever directly please instead either at all command commands")
_LAUNCHER = Pattern(rf"\b(?:{'|'.join(sorted(catalogue.LAUNCHERS))}|python3? -m)\b")
_ABOUT_RUNNING = Pattern(r"(?i)\b(?:run|running|call|invoke|directly|bare)\b")
# A name that opens a clause is a choice, as in "pnpm only", unless it opens a command.
_COMMAND = rf"`[\w-]+ |[\w-]+ (?:`|(?:{'|'.join(sorted(catalogue.KNOWN_SUBCOMMANDS))})\b)"
_CHOICE = Pattern(
    rf"(?i)(?:\b(?:us(?:e|es|ing)|prefer|with|via|to|is|only|always|on|usa|utilise)|^(?!{_COMMAND})|用)"
    r" ?[`'\"]?([\w-]{2,20})"
)


@lru_cache(maxsize=4096)
def triggers_of(text: str) -> tuple[Trigger, ...]:
    parts = list(clauses_of(text[:_LONGEST]))
    asked = {bare(word).lower() for clause in parts if clause.stance is Stance.ORDER for word in clause.words}
    wanted = {word.partition(" ")[0] for word in asked}
    asks_for_launcher = any(_LAUNCHER.within(one.text) for one in parts if one.stance is Stance.ORDER)
    triggers: list[Trigger] = []
    for clause, following in zip_longest(parts, parts[1:]):
        if clause.stance is Stance.PROVISO:
            continue
        commands = list(_commands(clause))
        if asks_for_launcher and clause.stance is Stance.BAN:  # "Use `uv run pytest`, not pytest."
            commands = [replace(trigger, directly=bool(trigger.target)) for trigger in commands]
        found = [*commands, *_rivals(clause, following, wanted), *_dependencies_and_code(clause)]
        if commands and _ABOUT_RUNNING.within(text):  # A test may still import pytest.
            found = [
                one for one in found if one.act is not Act.DEPEND or one.target not in catalogue.PROGRAMS
            ]
        if not commands or (clause.stance is Stance.BAN and not any(one.forbids for one in commands)):
            activities = activity_triggers(clause, parts)
            found += (one for one in activities if " ".join([one.target, *one.words]) not in asked)
        paths = list(path_triggers(clause))
        if (
            found
            and all(trigger.act in (Act.WRITE, Act.DEPEND) for trigger in found)
            and (within := code_places(clause))
        ):
            found, paths = [replace(trigger, within=within) for trigger in found], []
        if paths and found and not any(trigger.act is Act.STAGE for trigger in paths):
            # "No npm in web/" is about the command. The path only says where.
            paths = [trigger for trigger in paths if trigger.forbids]
            found = [replace(trigger, forbids=False) for trigger in found]
        triggers += [
            replace(trigger, asks=clause.asks) if clause.absolute else replace(trigger, forbids=False)
            for trigger in (*found, *paths)
        ]
    return tuple(dict.fromkeys(_sparing(trigger, triggers) for trigger in triggers))


def _sparing(ban: Trigger, triggers: list[Trigger]) -> Trigger:
    """Let through what the rule asks for instead, as in "never `git pull`; use `git pull --rebase`"."""
    for asked in triggers if ban.forbids and not ban.flags else ():
        if asked.unless and asked.target == ban.target and asked.words[: len(ban.words)] == ban.words:
            return replace(ban, unless=asked.unless)
    return ban


def triggers_for(rule: Memory) -> tuple[Trigger, ...]:
    """Return a stored rule's triggers, confined to its scope."""
    derive = _triggers_of_line if rule.instruction_file else triggers_of
    if not rule.paths:
        return derive(rule.current_text)
    return tuple(replace(one, scope=rule.paths) for one in derive(named_scope(rule.current_text)[1]))


@lru_cache(maxsize=4096)
def _triggers_of_line(text: str) -> tuple[Trigger, ...]:
    """Leave out the paths that it only mentions: an instruction file is full of them."""
    clauses = clauses_of(text[:_LONGEST])
    meant = " ".join(one.text for one in clauses if one.stance in (Stance.BAN, Stance.OCCASION))
    return tuple(
        one for one in triggers_of(text) if one.act is not Act.EDIT or one.forbids or one.target in meant
    )


def checks_of(rule: Memory) -> set[str]:
    """Return what enforcing a rule would check: the calls that it refuses, and the steps that it demands."""
    refused = (trigger for trigger in triggers_for(rule) if trigger.forbids)
    return {str(check) for check in (*refused, *steps_for(rule))}


def _commands(clause: Clause) -> Iterator[Trigger]:
    """Yield each banned command, and each that is asked for when it is run without its flags."""
    words = clause.words
    at = 0
    while at < len(words):
        line, end = _command_at(words, at)
        if line and (line.startswith("-") or any(run.program for run in invocations(line)[:1])):
            trigger = _trigger(line, forbids=clause.stance is Stance.BAN)
            if clause.stance is Stance.BAN:
                yield from _banned(trigger, line, words[:at], words[end:])
            elif clause.stance is Stance.OCCASION:
                yield trigger
            elif trigger.flags and trigger.target:
                yield replace(trigger, flags=(), unless=trigger.flags)
        at = end


def _trigger(line: str, *, forbids: bool) -> Trigger:
    return (
        Trigger(Act.RUN, "", forbids, flags=(line,))
        if line.startswith("-")
        else command_trigger(line, forbids)
    )


def _banned(trigger: Trigger, line: str, before: list[str], after: list[str]) -> Iterator[Trigger]:
    """Yield the trigger of a command in a ban. It forbids only if the words around it narrow nothing."""
    direct = all(word.lower() in known.USING or _is_program(word) for word in before)
    if line == "--no-verify":
        yield command_trigger("git commit --no-verify", forbids=True)
    if not (direct or trigger.words or trigger.flags):
        return
    following = " ".join(after[:1]).lower()
    if trigger.flags:
        whole = following not in ("to", "on", "from")
    else:
        whole = is_general(after, TOPICS.get(FAMILY_OF.get(trigger.target, ""), frozenset()))
    # A ban on `a && b` is none on `a` alone.
    is_part = following in ("output", "file", "files", "config", "|", "&&") or (
        len(shell.commands(line)) > 1 and INTO_SHELL not in trigger.flags
    )
    yield replace(trigger, forbids=(direct or not trigger.target) and whole and not is_part)


def _is_program(word: str) -> bool:
    return bare(word).partition(" ")[0].lower() in catalogue.PROGRAMS | catalogue.WORDLIKE_PROGRAMS


def _is_subcommand_of(program: str, word: str) -> bool:
    """Nobody bans all of git, so the word after it narrows the rule even if we do not know it."""
    ordinary = word in STOP_WORDS or word in _TRAILING or word in known.USING
    return program in catalogue.TOOLBOXES and not ordinary and bool(re.fullmatch(r"[a-z][a-z-]+", word))


def _command_at(words: list[str], at: int) -> tuple[str, int]:
    """Return the command line that starts at this word, if any, and the index of the word after it."""
    word, quoted = bare(words[at]), words[at][0] in "`'\""
    after_run = at > 0 and words[at - 1].lower() in ("run", "running", "execute")
    if re.fullmatch(r"--[a-z][\w=-]+", word):
        return word, at + 1
    if quoted and word.isupper():  # A constant or a keyword, such as `GO`.
        return "", at + 1
    if " " in word:
        shaped = re.fullmatch(r"[a-z./][\w./-]* [^(){};]*", word) and (after_run or " -" in word)
        return word if _is_program(word) or (shaped and words[at][0] == "`") else "", at + 1
    if piped := re.match(
        r"(?:curl|wget) (?:\S+ ){0,3}\| (?:sudo )?(?:ba|z)?sh\b", " ".join(words[at : at + 7])
    ):
        return piped[0], at + len(piped[0].split())
    line, end = [word if after_run and "/" in word else word.lower()], at + 1
    for following in map(bare, words[end:]):
        if (
            following.startswith("-")
            or following == "."
            or following.isdigit()
            or (line == ["sudo"] and _is_program(following))
            or (following in catalogue.KNOWN_SUBCOMMANDS and end - at < 4)
            or (len(line) == 1 and _is_subcommand_of(line[0], following))
        ):
            line.append(following)
        elif following not in ("with", "the") or not any(bare(w).startswith("-") for w in words[end:][:3]):
            break
        end += 1
    alone = all(w.lower() in known.USING for w in words[:at]) and all(
        w.lower() in _TRAILING for w in words[end:]
    )
    plausible = line[0] in catalogue.WORDLIKE_PROGRAMS and (quoted or alone or (len(line) > 1 and after_run))
    script = after_run and (quoted or word.endswith(".sh"))
    return (" ".join(line), end) if line[0] in catalogue.PROGRAMS or plausible or script else ("", at + 1)


def _rivals(clause: Clause, following: Clause | None, wanted: set[str]) -> Iterator[Trigger]:
    """Yield the alternatives that a choice of one package manager or test runner turns down."""
    if clause.stance is not Stance.ORDER:
        return
    for chosen in _CHOICE.compiled.findall(re.sub(r"(?i)\b(?:always|only|to) (?=use)", "", clause.text)):
        for name, family in FAMILIES.items():
            members = family.members.split()
            if chosen.lower() not in members:
                continue
            refused = {bare(word).lower() for word in following.words} if following else set()
            if clause.before_negation and refused.isdisjoint(members):
                continue
            # "Use bun for the benchmark" does not forbid npm for the rest.
            purpose = re.search(rf"(?i){chosen}\S? (?:for|to|in|on) (.{{1,80}})", clause.text)
            general = not purpose or keys(purpose[1].lower()) <= TOPICS[name] | FILLER | WEAK | _EVERYDAY
            for rival in (member for member in members if member not in wanted):
                if family.programs:
                    yield from (
                        Trigger(Act.RUN, program, general)
                        for program in catalogue.COMMANDS_OF.get(rival, (rival,))
                    )
                if name in catalogue.LIBRARY_FAMILIES:
                    yield Trigger(Act.DEPEND, rival)


def _dependencies_and_code(clause: Clause) -> Iterator[Trigger]:
    if clause.stance is not Stance.BAN:
        return
    words = clause.words
    for word, following in zip(words, [*words[1:], ""], strict=False):
        text = bare(word)
        if (word.lower() in known.USING and word[0] != "`") or not text:
            continue
        name = package_name(text)
        called_one = following.lower() in ("library", "package", "module", "crate", "gem", "dependency")
        shaped = re.fullmatch(r"@[\w-]+/[\w.-]+", text) or catalogue.is_library_name(text)
        ends = following.lower() in _TRAILING | known.USING | {"", "for", "in", "to", "on"}
        # "Don't touch the auth module" lets it be imported.
        called_one &= text not in STOP_WORDS and (words[0].lower(), following.lower()) != ("touch", "module")
        if called_one or shaped or (name in catalogue.LIBRARIES and ends and not re.search("[. ]", text)):
            yield Trigger(Act.DEPEND, name, True)
        elif _is_program(word) or text.startswith("-") or is_path(text):
            continue
        elif word[0] == "`" or re.fullmatch(r"@[\w-]+|\w{2,}(?:\.\w{2,})+(?:\(\))?|[\w.]+\(\)", text):
            yield Trigger(Act.WRITE, text.removesuffix(")") if text.endswith("()") else text, True)
            if re.fullmatch(r"[a-z][\w-]+", text) and not re.search(
                r"(?i)\b(?:write|leave|call)", clause.text
            ):
                yield Trigger(Act.DEPEND, name, True)
        else:
            return
