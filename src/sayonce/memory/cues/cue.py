"""What a cue is, and whether a tool call meets it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import lru_cache

from sayonce.memory.cues import vocabulary
from sayonce.memory.shell import commands
from sayonce.model import Action, ToolCall


class Act(StrEnum):
    RUN = "running"
    EDIT = "editing"
    READ = "reading"
    DELETE = "deleting"
    STAGE = "staging"
    DEPEND = "installing or importing"
    WRITE = "writing"


@dataclass(frozen=True, slots=True)
class Cue:
    act: Act
    target: str  # A program, path, package or piece of code.
    forbids: bool = False  # The call is the very thing that the rule says not to do.
    words: tuple[str, ...] = ()  # The subcommand, then other arguments that must be there.
    flags: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()  # Flags with which the call already follows the rule.

    def __str__(self) -> str:
        named = " ".join(filter(None, (self.act, self.target, *self.words, *self.flags)))
        return f"{named} without {' '.join(self.unless)}" if self.unless else named


def matching(cues: Sequence[Cue], call: ToolCall) -> Cue | None:
    """The cue that this call meets. One that forbids the call comes before one that only reminds."""
    found = None
    for cue in cues:
        if (cue.forbids or found is None) and _meets(cue, call):
            if cue.forbids:
                return cue
            found = cue
    return found


def _meets(cue: Cue, call: ToolCall) -> bool:
    if call.action is Action.RUN:
        return any(_run_meets(cue, run) for run in runs(call.command))
    if (call.action, cue.act) in ((Action.EDIT, Act.EDIT), (Action.READ, Act.READ)):
        return any(_covers(cue.target, file) for file in call.files)
    if call.action is not Action.EDIT or cue.act not in (Act.DEPEND, Act.WRITE):
        return False
    if call.files and all(file.endswith(vocabulary.PROSE) for file in call.files):
        return False
    added = _added_code(call.diff)
    if cue.act is Act.WRITE:
        return cue.target in added and _code_pattern(cue.target).search(added) is not None
    manifest = any(vocabulary.MANIFEST.search(file) for file in call.files)
    return cue.target in _packages(added, manifest)


@dataclass(frozen=True, slots=True)
class Run:
    program: str
    words: tuple[str, ...]
    flags: frozenset[str]


@lru_cache(maxsize=64)
def runs(line: str) -> tuple[Run, ...]:
    """The commands of a line, and those that they start in turn, as `uv run pytest` does."""
    return tuple(run for words in commands(line, wrappers=True) for run in _with_started(words))


def _with_started(words: list[str]) -> Iterator[Run]:
    for _ in range(3):
        run = _run(words)
        yield run
        if run.program.startswith("python") and "-m" in words[:-1]:
            words = words[words.index("-m") + 1 :]
        elif run.program in vocabulary.LAUNCHERS and run.words:
            words = words[words.index(run.words[0], 1) :]
        elif run.words[1:] and f"{run.program} {run.words[0]}" in vocabulary.LAUNCHERS:
            words = words[words.index(run.words[1], 2) :]
        else:
            return


def _run(command: list[str]) -> Run:
    program = re.sub(r"^(pip)[\d.]+$", r"\1", command[0])
    words: list[str] = []
    flags: set[str] = set()
    arguments = iter(command[1:])
    for argument in arguments:
        if not argument.startswith("-"):
            words.append(argument)
        elif argument in vocabulary.VALUED_OPTIONS.get(program, ()) and not words:
            next(arguments, None)
        elif argument.startswith("--"):
            flags |= {argument, argument.partition("=")[0]}
        else:
            flags |= {f"-{letter}" for letter in argument[1:]} if argument[1:].isalpha() else {argument}
            if program == "git" and argument.endswith("m") and words[:1] == ["commit"]:
                next(arguments, None)  # The message.
    if program == "git" and words[:1] == ["push"]:
        flags |= {"--force"} if any(word.startswith("+") for word in words) else set()
        words = [word.rpartition(":")[2].removeprefix("+").removeprefix("refs/heads/") for word in words]
        words += [vocabulary.CURRENT_BRANCH] if len(words) < 3 or "HEAD" in words else []
    if words:
        words[0] = vocabulary.SUBCOMMANDS.get((program, words[0]), words[0])
    for spellings in vocabulary.SAME_FLAGS.get(" ".join([program, *words[: program == "git"]]), ()):
        flags |= set() if flags.isdisjoint(spellings) else set(spellings)
    return Run(program, tuple(words), frozenset(flags))


def _run_meets(cue: Cue, run: Run) -> bool:
    if cue.act is Act.RUN:
        return (
            cue.target in ("", run.program)
            and cue.words[:1] == run.words[: len(cue.words[:1])]
            and all(word in run.words for word in cue.words)
            and run.flags.issuperset(cue.flags)
            and not (cue.unless and run.flags.issuperset(cue.unless))
            and run.flags.isdisjoint(("--help", "--version"))
        )
    if cue.act is Act.DEPEND:
        installs = run.program in vocabulary.INSTALLERS and not {"install", "add", "get"}.isdisjoint(
            run.words[:2]
        )
        return installs and any(package_name(word) == cue.target for word in run.words[1:])
    return cue.act is not Act.WRITE and any(_covers(cue.target, path) for path in _paths(cue.act, run))


def _paths(act: Act, run: Run) -> Sequence[str]:
    """The paths to which a command does `act`."""
    if act is Act.STAGE:
        return run.words[1:] if run.program == "git" and run.words[:1] in (("add",), ("commit",)) else ()
    if act is Act.READ:
        return run.words if run.program in vocabulary.READERS else ()
    if run.program in ("rm", "rmdir", "mv") or (run.program, *run.words[:1]) in (
        ("git", "rm"),
        ("git", "mv"),
    ):
        return run.words
    if act is Act.EDIT and run.program == "cp":
        return run.words[-1:]
    rewrites = run.program in ("tee", "touch") or (run.program in ("sed", "perl") and "-i" in run.flags)
    return run.words if act is Act.EDIT and rewrites else ()


def _covers(pattern: str, path: str) -> bool:
    """Whether the path is the one that a rule names, or lies in it, at any depth of the project."""
    path = f"/{path.removeprefix('./').rstrip('/')}/"
    inner = pattern.strip("/").replace("**/", "*")
    return fnmatchcase(path, f"*/{inner}/*") if "*" in inner else f"/{inner}/" in path


@lru_cache(maxsize=4)
def _added_code(diff: str) -> str:
    lines = diff[:200_000].splitlines()
    kept = {line[1:].strip() for line in lines if line.startswith("-")}
    added = (line[1:].strip() for line in lines if line.startswith("+") and not line.startswith("+++"))
    return "\n".join(line for line in added if line not in kept)


@lru_cache(maxsize=256)
def _code_pattern(code: str) -> re.Pattern[str]:
    word = re.escape(code) + (r"(?!\w)" if code[-1].isalnum() else "")
    if not code[0].isalnum() or " " in code:
        return re.compile(word)
    # Not in a comment or a string, where it is only mentioned.
    before = r"""(?:(?!//|/\*)[^\n#"'`]|"[^"\n]{0,200}"|'[^'\n]{0,200}'){0,200}?"""
    return re.compile(rf"^(?!\*){before}(?<![\w.]){word}", re.MULTILINE)


@lru_cache(maxsize=4)
def _packages(code: str, manifest: bool) -> frozenset[str]:
    pattern = vocabulary.DEPENDENCY if manifest else vocabulary.IMPORT
    return frozenset(
        package_name(name) for match in pattern.finditer(code) for name in match.groups() if name
    )


def package_name(written: str) -> str:
    """`moment` for "Moment.js", "moment@2" and "moment/locale/de" alike."""
    name = re.match(r"(?:@[\w.-]+/)?[\w.-]*", written.lower())
    return name.group().removesuffix(".js").replace("_", "-") if name else ""


def command_cue(line: str, forbids: bool = False) -> Cue:
    first, *_ = runs(line)
    words = tuple(
        word for word in first.words if word != vocabulary.CURRENT_BRANCH and word[:1] not in "<{[$"
    )
    written = [word for word in line.split() if word in first.flags]
    clustered = sorted(flag for flag in first.flags if len(flag) == 2 and not written)
    return Cue(Act.RUN, first.program, forbids, words, tuple(written or clustered))
