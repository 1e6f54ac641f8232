"""What a shell call was for, and how it went."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from sayonce.memory import shell
from sayonce.memory.distil import outputs
from sayonce.memory.distil.outputs import Problem, Report
from sayonce.memory.distil.wording import vocabulary
from sayonce.model import Action, Event, ToolCall, one_line

_LABEL_LIMIT = 80
_KILLED = (130, 137, 143)  # Someone stopped it, which says nothing about the code.
_LOOKS = vocabulary(
    "cat head tail less more nl bat sed awk grep egrep fgrep rg ag fd find ls tree wc sort uniq cut tr jq "
    "yq diff cmp comm file stat du df pwd cd pushd popd echo printf which whereis type command test [ [[ "
    "true false : sleep date whoami id uname hostname ps pgrep lsof printenv realpath readlink dirname "
    "basename column xxd od strings tee set exit read wait clear mkdir touch man sayonce get-content "
    "get-childitem"
)
_SEARCHES = vocabulary("grep egrep rg")
_QUERIES = vocabulary(
    "status log diff show blame grep branch remote fetch add ls-files ls-tree ls-remote rev-parse "
    "rev-list shortlog describe reflog cat-file merge-base check-ignore list ls view ps logs images "
    "inspect get info search freeze outdated why help version"
)
_WITH_QUERIES = vocabulary("git gh docker podman kubectl helm npm pnpm yarn pip pip3 uv brew go")
_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv|hatch) run|(?:npm|pnpm|yarn|bundle) (?:exec|dlx)|npx|bunx|uvx|"
    r"python[\d.]* -m) (?:-\S+ )*"
)
_SCRIPT_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_WITH_TASKS = (
    _SCRIPT_RUNNERS | _WITH_QUERIES | vocabulary("cargo make just mvn gradle gradlew dotnet mix deno swift")
)
_CHECK = re.compile(
    r"(?:^|[ :_./-])(?:tests?|pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|nox|ctest|lint|eslint|ruff|"
    r"flake8|pylint|mypy|pyright|tsc|typecheck|check|clippy|vet|build|compile|verify)(?:$|[ :_.-])|^make$"
)
_EVERYTHING = frozenset({".", "./...", "run", "check", "tests", "test"})
_ASSIGNMENT = re.compile(r"(?<![\w-])[A-Z][A-Z0-9_]*=\S+")
_REDIRECT = re.compile(
    r"^\s*(?:cat|echo|printf)\b[^|;&\n]{0,300}?(?<![0-9>])>>?\s*([\w./-]+\.\w+)", re.MULTILINE
)


class Purpose(Enum):
    LOOK = auto()  # Changes nothing, and its failing is an answer: `grep`, `git status`.
    CHECK = auto()  # Tests, builds and linters.
    ACT = auto()


@dataclass(frozen=True, slots=True)
class Aim:
    """What a command ran, whatever its flags, launcher and pipes."""

    program: str
    targets: tuple[str, ...] = ()

    def covers(self, other: Aim) -> bool:
        """Does a pass of this show that the other passes? One test passing says nothing of the suite."""
        if self.program != other.program:
            return False
        return not self.targets or (bool(other.targets) and all(map(self._includes, other.targets)))

    def _includes(self, target: str) -> bool:
        return any(target == own or target.startswith((f"{own}/", f"{own}::")) for own in self.targets)


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    event: Event
    purpose: Purpose
    label: str = ""  # The command without `cd`, pipes and redirections.
    steps: tuple[tuple[str, ...], ...] = ()  # Its simple commands, apart from looks.
    aims: tuple[Aim, ...] = ()
    written: tuple[str, ...] = ()  # Files that it edited through the shell.
    failed: bool | None = None
    tally: str = ""
    problems: tuple[Problem, ...] = ()

    def settles(self, failure: Run) -> bool:
        return self.failed is False and settles(self.aims, failure.aims)

    @property
    def line(self) -> str:
        if not self.failed:
            return f"`{self.label}` passed" if not self.tally else f"`{self.label}`: {self.tally}"
        outcome = f": {self.tally}" if self.tally else " failed"
        causes = "; ".join(map(str, self.problems[:2]))
        return f"`{self.label}`{outcome}" + (f" ({causes})" if causes else "")


def settles(passed: tuple[Aim, ...], failed: tuple[Aim, ...]) -> bool:
    return bool(failed) and all(any(own.covers(aim) for own in passed) for aim in failed)


def run_of(event: Event) -> Run | None:
    call = event.tool
    if call is None or call.action is not Action.RUN or call.rejected:
        return None
    commands = shell.commands(call.command)
    steps = tuple(tuple(words) for words in commands if not _is_look(words))
    written = _written(call.command, commands)
    if not steps:
        return Run(event=event, purpose=Purpose.LOOK, written=written, failed=call.failed)
    aims = tuple(dict.fromkeys(_aim(words) for words in steps))
    checks = tuple(aim for aim in aims if _is_check(aim))
    report = outputs.read(event.text.replace(f"{event.cwd}/", "") if len(event.cwd) > 1 else event.text)
    failed = _verdict(call, report, last=commands[-1], is_check=bool(checks))
    problems = report.problems or tuple(map(Problem, filter(None, [outputs.last_line(event.text)])))
    return Run(
        event=event,
        purpose=Purpose.CHECK if checks else Purpose.ACT,
        label=_label(call.command, steps),
        steps=steps,
        aims=checks or aims[-1:],
        written=written,
        failed=failed,
        tally=report.tally if report.failed is failed else "",
        problems=problems if failed else (),
    )


def _verdict(call: ToolCall, report: Report, *, last: list[str], is_check: bool) -> bool | None:
    """The exit code is that of the last command, which may be a `tail`. Some agents report none."""
    if call.exit_code in _KILLED:
        return None
    hidden = _is_look(last)
    if call.failed:
        return report.failed if hidden and last[0] in _SEARCHES and not report.problems else True
    if report.failed is not None and (hidden or call.failed is None):
        return report.failed
    return True if report.alarming and (call.failed is None or (hidden and is_check)) else call.failed


def operands(words: Sequence[str]) -> list[str]:
    return [word for word in words[1:] if not word.startswith("-")]


def _is_look(words: list[str]) -> bool:
    if words[0].lower() in _LOOKS or words[-1] in ("--help", "--version", "version"):
        return True
    if words[:2] == ["git", "-C"]:
        words = ["git", *words[3:]]
    depth = 2 if words[0] in ("gh", "uv") or words[1:2] in (["compose"], ["stash"], ["worktree"]) else 1
    named = operands(words)[:depth]
    changes = named[:1] in (["add"], ["get"]) and words[0] not in ("git", "kubectl")
    return words[0] in _WITH_QUERIES and not changes and not _QUERIES.isdisjoint(named)


def _aim(words: tuple[str, ...]) -> Aim:
    launcher = _LAUNCHER.match(" ".join(words[:8]) + " ")
    if launcher and (rest := words[launcher[0].count(" ") :]):
        return _aim(rest)
    program, targets = re.sub(r"(?<=[a-z])[\d.]+$", "", words[0]), operands(words)
    if program in _SCRIPT_RUNNERS:
        program, targets = "npm", targets[1:] if targets[:1] == ["run"] else targets
    if targets and (program in _WITH_TASKS or not _CHECK.search(program)):
        program = f"{program} {targets.pop(0)}"
    if not _CHECK.search(program):  # Other operands are other work, not a part of the same work.
        return Aim(one_line(" ".join([program, *targets]), 200))
    paths = (posixpath.normpath(target).removesuffix("/...") for target in targets[:20])
    return Aim(program, tuple(path for path in paths if path not in _EVERYTHING))


def _is_check(aim: Aim) -> bool:
    name = " ".join(aim.program.split()[:2])
    return bool(_CHECK.search(name)) and not name.startswith(("git ", "rm ", "mv ", "cp ", "chmod ", "curl "))


def _label(command: str, steps: tuple[tuple[str, ...], ...]) -> str:
    settings = _ASSIGNMENT.findall(command.partition(steps[0][0])[0][-200:])
    spelled = (" ".join(shlex.quote(w) if " " in w else w for w in words[:30]) for words in steps[:5])
    label = " ".join([*settings, " && ".join(spelled)]).replace("$()", "…").replace("`", "'")
    return one_line(label, _LABEL_LIMIT)


def _written(command: str, commands: list[list[str]]) -> tuple[str, ...]:
    files = _REDIRECT.findall(command.replace("&&", "\n")) if ">" in command else []
    for words in commands:
        if words[0] == "sed" and any(word.startswith(("-i", "--in-place")) for word in words):
            files += [word for word in operands(words) if word][1:]
    return tuple(posixpath.normpath(file) for file in files if re.fullmatch(r"[\w.][\w./-]*", file))
