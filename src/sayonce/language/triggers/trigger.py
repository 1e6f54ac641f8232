"""What a trigger is, and whether a tool call meets it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from sayonce.language.triggers import vocabulary
from sayonce.language.triggers.globs import comparable, in_scope
from sayonce.model import Action, ToolCall
from sayonce.toolchain import catalogue, effects, manifests
from sayonce.toolchain.command import START, text_from, text_into
from sayonce.toolchain.invocations import CURRENT_BRANCH, INTO_SHELL, Invocation, invocations
from sayonce.toolchain.workspace import Workspace


class Act(StrEnum):
    RUN = "running"
    EDIT = "editing"
    READ = "reading"
    DELETE = "deleting"
    DELETE_ANY = "deleting any file"  # To move one is no breach of this.
    STAGE = "staging"
    DEPEND = "installing or importing"
    WRITE = "writing"


_RUN = Act.RUN  # Looking up a member is slow, and `matching` would do it for every trigger.
_NOWHERE = Workspace("/nonexistent", "/nonexistent")
_EFFECTS: dict[Act, Sequence[Callable[[Invocation], Sequence[str]]]] = {
    Act.EDIT: (effects.written, effects.deleted),
    Act.READ: (effects.read,),
    Act.DELETE: (effects.deleted,),
    Act.DELETE_ANY: (effects.destroyed,),
    Act.STAGE: (effects.staged,),
}
_ALL_TESTS = frozenset({".", "./...", "test", "tests", "tests/", "run"})
_SELECTORS = ("-k", "-m", "-t", "-p", "--lf", "--run", "--filter", "--grep", "--testNamePattern")


@dataclass(frozen=True, slots=True)
class Trigger:
    act: Act
    target: str  # A program, path, package or piece of code.
    forbids: bool = False  # The call is the very thing that the rule says not to do.
    asks: bool = False  # The rule lets the user allow it: "not without asking me".
    words: tuple[str, ...] = ()  # The subcommand, then other arguments that must be there.
    flags: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()  # Flags with which the call already follows the rule.
    within: tuple[str, ...] = ()  # The only files in which that code or import matters.
    branch: str = ""  # The only branch on which the command matters.
    whole: bool = False  # Only when it is not narrowed to some files or tests.
    directly: bool = False  # Only when no launcher, such as `uv run`, starts it.
    scope: tuple[str, ...] = ()  # The rule's globs, outside which nothing meets it.

    def __str__(self) -> str:
        target = "" if self.act is Act.DELETE_ANY else self.target
        named = " ".join(filter(None, (self.act, target, *self.words, *self.flags)))
        named = named.replace(f" {CURRENT_BRANCH}", "") + " on everything" * self.whole
        named += " directly" * self.directly
        named += f" while on {self.branch}" if self.branch else ""
        named += f" in {', '.join(self.within)}" if self.within else ""
        named += f" within {', '.join(self.scope)}" if self.scope else ""
        return f"{named} without {' '.join(self.unless)}" if self.unless else named


def matching(
    triggers: Sequence[Trigger], call: ToolCall, workspace: Workspace = _NOWHERE, *, everywhere: bool = False
) -> Trigger | None:
    """Return the strictest trigger that this call meets: one that forbids, then asks, then only reminds.

    Paths and branches outside the project count only for a rule that holds `everywhere`.
    """
    met = []
    if triggers:
        seen = _seen(call, workspace)
        for trigger in triggers:
            if trigger.act is _RUN and trigger.target not in seen.programs:  # Most triggers leave here.
                continue
            if found := seen.meets(trigger, everywhere):
                met.append(found)
    return min(met, key=lambda trigger: (not trigger.forbids, trigger.asks)) if met else None


def touches(scope: Sequence[str], call: ToolCall, workspace: Workspace) -> bool:
    """Return whether the call reads or changes a file that one of these globs matches."""
    seen = _seen(call, workspace)
    return any(in_scope(scope, inside) for act in (Act.READ, Act.EDIT) for inside in seen.paths(act).values())


class _Call:
    """A tool call, taken apart once for all the rules."""

    def __init__(self, call: ToolCall, workspace: Workspace) -> None:
        self.call = call
        self.workspace = workspace
        self.runs = invocations(call.command) if call.action is Action.RUN else ()
        self.programs = {"", *(run.program for run in self.runs)}
        self._paths: dict[Act, dict[str, str | None]] = {}

    def meets(self, trigger: Trigger, everywhere: bool) -> Trigger | None:
        if trigger.act is _RUN:
            return self._run_meeting(trigger, everywhere)
        if trigger.act in (Act.WRITE, Act.DEPEND):
            installing = self._installed.get(trigger.target) if trigger.act is Act.DEPEND else None
            met = bool(
                installing and not trigger.within and self._acts_within(trigger.scope, installing)
            ) or any(
                edit.adds(trigger)
                and self._covers_any(trigger.within or ("*",), _scoped(trigger, edit.files), everywhere)
                for edit in self._edits
            )
        else:
            paths = _scoped(trigger, self.paths(trigger.act))
            met = self._covers_any((trigger.target,), paths, everywhere) or (
                trigger.act in (Act.EDIT, Act.DELETE) and self._deletes_above(trigger)
            )
        return trigger if met else None

    def _run_meeting(self, trigger: Trigger, everywhere: bool) -> Trigger | None:
        found = None
        for at, run in enumerate(self.runs):
            if not (run_meets(trigger, run) and self._acts_within(trigger.scope, run)):
                continue
            if not trigger.branch:
                return trigger
            branch = self.workspace.branch(run, self.runs[max(0, at - 100) : at])
            if not branch:
                found = replace(trigger, forbids=False)
            elif branch == trigger.branch and (everywhere or self.workspace.holds(run.folder)):
                return trigger
        return found

    def _acts_within(self, scope: Sequence[str], run: Invocation) -> bool:
        """Whether a command runs in the scope, or is given a path in it."""
        if not scope:
            return True
        named = [(word, run.folder) for word in (".", *run.words[:20], *run.values.values()) if word]
        return any(
            in_scope(scope, inside) and os.path.exists(path) for path, inside in self._resolved(named).items()
        )

    def _covers_any(self, patterns: Sequence[str], paths: dict[str, str | None], everywhere: bool) -> bool:
        for pattern in patterns:
            if pattern.startswith(("~", "/", "../")):
                anchor = self.workspace.absolute(pattern, self.workspace.root)
                if any(fnmatchcase(comparable(f"{path}/"), comparable(f"{anchor}/*")) for path in paths):
                    return True
            for path, inside in paths.items():
                # "Never touch .zshrc" means the one in the home folder.
                at_home = pattern.startswith(".") and comparable(f"{path}/").startswith(
                    comparable(_in_home(pattern))
                )
                if at_home or ((inside or everywhere) and _covers(pattern, inside or path)):
                    return True
        return False

    def _deletes_above(self, trigger: Trigger) -> bool:
        """Whether a folder is deleted that holds what the trigger names."""
        pattern = trigger.target
        return any(
            inside and (pattern.startswith(f"{inside}/") or os.path.exists(f"{path}/{pattern.lstrip('/')}"))
            for path, inside in _scoped(trigger, self.paths(Act.DELETE)).items()
        )

    def paths(self, act: Act) -> dict[str, str | None]:
        if act not in self._paths:
            own = {Action.READ: Act.READ, Action.EDIT: Act.EDIT}.get(self.call.action) is act
            named = [(file, START) for file in self.call.files if own]
            for run in self.runs:
                if not (run.only_informs or run.is_dry_run):
                    named += [(path, run.folder) for effect in _EFFECTS[act] for path in effect(run) if path]
                if act is Act.EDIT:
                    named += [(path, run.command.folder) for path in run.command.writes]
            self._paths[act] = self._resolved(named)
        return self._paths[act]

    def _resolved(self, named: Sequence[tuple[str, str]]) -> dict[str, str | None]:
        """Return each path in full, with its place in the project if it has one."""
        paths = {full for path, folder in set(named) for full in self.workspace.expanded(path, folder)}
        return {path: self.workspace.relative(path) for path in paths}

    @cached_property
    def _edits(self) -> list[_Edit]:
        if self.call.action is Action.EDIT:
            return [_Edit(self.paths(Act.EDIT), self.call.diff)]
        edits = []
        for run in self.runs:
            tees = run.program == "tee"
            text = text_into(run.command) if tees else text_from(run.command)
            if text and (files := run.words if tees else run.command.writes):
                diff = "+" + text.replace("\n", "\n+")
                edits.append(_Edit(self._resolved([(file, run.folder) for file in files]), diff))
        return edits

    @cached_property
    def _installed(self) -> dict[str, Invocation]:
        return {
            package_name(word): run
            for run in self.runs
            if run.program in catalogue.INSTALLERS and not {"install", "add", "get"}.isdisjoint(run.words[:2])
            for word in run.words[1:]
        }


@dataclass
class _Edit:
    files: dict[str, str | None]
    diff: str

    def adds(self, trigger: Trigger) -> bool:
        """Whether it adds the code or the import that the trigger names."""
        if trigger.act is Act.DEPEND:
            return trigger.target in self._imported
        return trigger.target in self._added and bool(_code_pattern(trigger.target).search(self._added))

    @cached_property
    def _added(self) -> str:
        if all(file.endswith(vocabulary.PROSE) for file in self.files):
            return ""
        lines = self.diff.splitlines()
        kept = {line[1:].strip() for line in lines if line.startswith("-")}
        added = (line[1:].strip() for line in lines if line.startswith("+") and not line.startswith("+++"))
        return "\n".join(line for line in added if line not in kept)

    @cached_property
    def _imported(self) -> set[str]:
        manifest = any(map(manifests.is_manifest, self.files))
        lines = (line for line in self._added.split("\n") if not line.startswith(("//", "#", "*", "/*")))
        if not manifest:
            lines = (
                line
                for line in lines
                if "import" in line or "require" in line or "from" in line or line[:4] == "use "
            )
        found = (vocabulary.DEPENDENCY if manifest else vocabulary.IMPORT).finditer("\n".join(lines))
        return {package_name(name) for match in found for name in match.groups() if name}


_last = [_Call(ToolCall(name=""), _NOWHERE)]


def _seen(call: ToolCall, workspace: Workspace) -> _Call:
    """Return the call taken apart. It is cached by identity: hashing would cost more than the matching."""
    seen = _last[0]
    if seen.call is not call or seen.workspace is not workspace:
        _last[0] = seen = _Call(call, workspace)
    return seen


def _scoped(trigger: Trigger, paths: dict[str, str | None]) -> dict[str, str | None]:
    scope = trigger.scope
    return {path: inside for path, inside in paths.items() if in_scope(scope, inside)} if scope else paths


def run_meets(trigger: Trigger, run: Invocation) -> bool:
    return (
        trigger.target in ("", run.program)
        and trigger.words[:1] == run.words[: len(trigger.words[:1])]
        and (all(word in run.words for word in trigger.words) or _pushes_every_branch(run))
        and run.flags.issuperset(trigger.flags)
        and not (trigger.unless and run.flags.issuperset(trigger.unless))
        and not run.only_informs
        # A look-up defies no choice of package manager. It meets only a rule that names it, or its flags.
        and (bool(trigger.words or trigger.flags or trigger.unless) or not run.only_queries_packages)
        and not (
            trigger.words and (run.is_dry_run or (not trigger.flags and run.only_looks_at(trigger.words)))
        )
        and not (trigger.directly and run.command.launched)
        and (not trigger.whole or (_ALL_TESTS.issuperset(run.words) and run.flags.isdisjoint(_SELECTORS)))
    )


def _pushes_every_branch(run: Invocation) -> bool:
    return (
        run.words[:1] == ("push",)
        and run.program == "git"
        and not run.flags.isdisjoint(("--all", "--mirror"))
    )


def _in_home(pattern: str) -> str:
    return f"{os.path.expanduser('~')}/{pattern.rstrip('/')}/"


def _covers(pattern: str, path: str) -> bool:
    """Return whether the path is the one that a rule names, or lies in it, at any depth of the project."""
    path = f"/{comparable(path).removeprefix('./').rstrip('/')}/"
    inner = comparable(pattern).strip("/").replace("**/", "*")
    return fnmatchcase(path, f"*/{inner}/*") if "*" in inner else f"/{inner}/" in path


@lru_cache(maxsize=256)
def _code_pattern(code: str) -> re.Pattern[str]:
    word = re.escape(code) + (r"(?!\w)" if code[-1].isalnum() else "")
    if not code[0].isalnum() or " " in code:
        return re.compile(word)
    # Not in a comment or a string, where it is only mentioned.
    before = r"""(?:(?!//|/\*)[^\n#"'`]|"[^"\n]{0,200}"|'[^'\n]{0,200}'){0,200}?"""
    return re.compile(rf"^(?!\*){before}(?<![\w.]){word}", re.MULTILINE)


def package_name(written: str) -> str:
    """`moment` for "Moment.js", "moment@2" and "moment/locale/de" alike."""
    name = re.match(r"(?:@[\w.-]+/)?[\w.-]*", written.lower())
    return name.group().removesuffix(".js").replace("_", "-") if name else ""


def command_trigger(line: str, forbids: bool = False) -> Trigger:
    """Return the trigger for a command as a rule spells it. A placeholder stands for any value."""
    first, *others = invocations(line)
    if download := next((run for run in others if INTO_SHELL in run.flags), None):
        return Trigger(Act.RUN, download.program, forbids, flags=(INTO_SHELL,))
    words = tuple(word for word in first.words if word != CURRENT_BRANCH and not _is_placeholder(word))
    written = [word for word in line.split() if word in first.flags]
    if forbids:  # A ban on `python -m pip` is none on `python -m pytest`.
        written = [
            flag if _is_placeholder(value := first.values.get(flag, "")) else f"{flag} {value}"
            for flag in written
        ]
    clustered = sorted(flag for flag in first.flags if len(flag) == 2 and not written)
    return Trigger(Act.RUN, first.program, forbids, words=words, flags=tuple(written or clustered))


def _is_placeholder(word: str) -> bool:
    return word[:1] in "<{[$" or word == "..."
