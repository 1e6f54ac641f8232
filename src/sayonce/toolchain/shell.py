"""Say which programs a shell line runs, so that `sudo npm` counts as npm and `grep npm` does not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from sayonce.toolchain.catalogue import LAUNCHERS, NODE_TOOLS, WRAPPERS
from sayonce.toolchain.command import (
    START,
    UNKNOWN,
    Command,
    files_into,
    files_listed,
    pipe_source,
    text_into,
)
from sayonce.toolchain.options import split
from sayonce.toolchain.syntax import ASSIGNMENT, joined, parse

_DEEPEST = 8
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd", "su"})
_NODE_RUNNERS = ("pnpm", "yarn")
_FOLDER_OPTIONS = ("-C", "--chdir", "--directory", "--dir", "--cwd")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok")


def commands(line: str) -> list[list[str]]:
    """Return each command as its words, the program by its base name, without wrappers such as `sudo`."""
    return [command.words for command in simple_commands(line)]


def simple_commands(line: str) -> list[Command]:
    """Return the same commands, each with its folder and the operator after it."""
    return [command for command in _script(line, START, 0, deep=False) if command.words]


def processes(line: str) -> list[Command]:
    """Return all that a line starts: wrappers too, and what a launcher such as `uv run` starts in turn."""
    return list(_script(line, START, 0, deep=True))


def script_source(command: Command) -> Command | None:
    """Return the command whose output this one runs as shell code: `a` in `a | sh` or `sh <(a)`."""
    program, *arguments = command.words or [""]
    if program not in _SHELLS and program not in ("eval", "source", "."):
        return None
    if UNKNOWN in (*split("sh", arguments)[0][:1], *command.reads):
        return command.substituted
    return pipe_source(command, ("cat", "tee")) if _runs_input(arguments) else None


def _script(line: str, folder: str, depth: int, *, deep: bool) -> Iterator[Command]:
    for command in parse(line, folder, expand=deep and depth < 2):
        yield from _started(command, depth, deep=deep)


def _started(command: Command, depth: int, *, deep: bool) -> Iterator[Command]:
    """Yield the command, and then those that it starts."""
    words = command.words[sum(1 for _ in takewhile(ASSIGNMENT.match, command.words)) :]
    program, arguments = _base_name(words[0]) if words else "", words[1:]
    command = replace(command, words=[program, *arguments] if program else [])
    scripts = _scripts(command) if program and depth < _DEEPEST else []
    inner = _wrapped(command, deep=deep) if program and depth < _DEEPEST and not scripts else None
    if inner and program in WRAPPERS:
        command = replace(command, words=[program, _base_name(inner.words[0])])
    if deep or not (scripts or program in WRAPPERS):
        yield command
    if inner:
        yield from _started(inner, depth + 1, deep=deep)
    for script in scripts:
        yield from _script(script, command.folder, depth + 1, deep=deep)


def _scripts(command: Command) -> list[str]:
    """Return the shell code that a command is given to run."""
    program, *arguments = command.words
    if program == "eval":
        return [" ".join(arguments)]
    if program == "env" and arguments[:1] == ["-S"]:
        return [" ".join(arguments[1:])]
    if program in ("trap", "concurrently", "cross-env-shell", "watch"):
        return [word for word in (arguments[:1] if program == "trap" else arguments) if " " in word]
    if program not in _SHELLS:
        return []
    for at, option in enumerate(arguments[:-1]):
        if option.lower() in ("-command", "/c"):
            return [" ".join(arguments[at + 1 :])]
        if re.fullmatch("-[a-z]{1,5}", option) and "c" in option:
            return [arguments[at + 1]]
    return [text] if _runs_input(arguments) and (text := text_into(command)) else []


def _runs_input(arguments: list[str]) -> bool:
    """Return whether a shell with these arguments runs its standard input."""
    operands, options = split("sh", arguments)
    return "-n" not in options and ("-s" in options or operands in ([], ["-"]))


def _wrapped(command: Command, *, deep: bool) -> Command | None:
    """Return the command that this one has among its arguments, if any."""
    program, *arguments = command.words
    words, options = split(program, arguments, until_operand=True)
    if program == "find":
        start = next((at for at, word in enumerate(arguments) if word in _FIND_ACTIONS), len(arguments))
        words = list(takewhile(lambda word: word not in (";", "+"), arguments[start + 1 :]))
        words = _filled(words, "{}", files_listed(command)) if deep else words
    elif program == "command" and not options.keys().isdisjoint(("-v", "-V")):
        return None
    elif program == "xargs" and deep and command.piped_from:
        words = _filled(words, options.get("-I", ""), files_into(command))
    elif program in WRAPPERS:
        words = words[WRAPPERS[program] :]
    elif not deep:
        return None
    elif re.fullmatch(r"py|python[\d.]*", program):
        words = [options["-m"], *words] if "-m" in options else []
    elif words and f"{program} {words[0]}" in LAUNCHERS:
        words, more = split(program, words[1:], until_operand=True)
        options |= more
    elif program in ("mise", "nvm", "fnm", "volta", "direnv", "conda", "op", "doppler", "dotenvx", "asdf"):
        rest = split(program, words[1:], until_operand=True)[0] if words[:1] in (["exec"], ["run"]) else []
        words = words[words.index("--") + 1 :] if "--" in words else rest[program in ("nvm", "direnv") :]
    elif program not in LAUNCHERS and not (program in _NODE_RUNNERS and NODE_TOOLS.intersection(words[:1])):
        return None
    place = next((options[name] for name in _FOLDER_OPTIONS if options.get(name)), "")
    folder = joined(command.folder, place) if place else command.folder
    launched = command.launched or (program not in WRAPPERS and program != "find")
    return (
        replace(command, words=words, folder=folder, reads=[], writes=[], launched=launched)
        if words
        else None
    )


def _filled(words: list[str], placeholder: str, values: list[str]) -> list[str]:
    if not placeholder:
        return words and [*words, *values]
    values = values[:20] or [UNKNOWN]
    return list(dict.fromkeys(word.replace(placeholder, value[:200]) for word in words for value in values))


def _base_name(path: str) -> str:
    """`npm` for "/usr/bin/npm", "npm.cmd" and "npm@10" alike."""
    return re.sub(r"(?i)\.(?:exe|cmd)$|(?<=\w)@.*", "", path.replace("\\", "/").rpartition("/")[2])
