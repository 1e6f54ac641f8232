"""Read what a shell call was for, and how it went."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sayonce.model import Action, Event, ToolCall
from sayonce.patterns import Pattern, vocabulary
from sayonce.strings import one_line
from sayonce.toolchain import outputs, shell
from sayonce.toolchain.command import START, Command
from sayonce.toolchain.outputs import Problem, ToolReport
from sayonce.toolchain.targets import Target, settles, target_of

_LABEL_LIMIT = 80
_KILLED = (124, 130, 137, 143)  # Someone stopped it, which says nothing about the code.
# The agent's client speaks here, and not the command.
_CLIENT_MESSAGE = Pattern(
    r"<tool_use_error>|Sibling tool call|Command (?:timed out|running in background|was (?:manually )?backg)|"
    r"Process running with session|\[Request interrupted|Permission to use \w+|hook (?:error|blocked)|"
    r"InputValidationError|(?:blocked by|denied by|failed in) (?:the )?sandbox|sandbox(?:-exec|_apply):|"
    r"aborted by user|^bwrap: ",
    re.IGNORECASE | re.MULTILINE,
)
_CANNOT_FAIL = vocabulary("echo printf tail head tee true :")
LOOKS = vocabulary(
    "cat head tail less more nl bat sed awk grep egrep fgrep rg ag fd find ls tree wc sort uniq cut tr jq "
    "yq diff cmp comm file stat du df pwd cd pushd popd echo printf which whereis type command test [ [[ "
    "true false : sleep date whoami id uname hostname ps pgrep lsof printenv realpath readlink dirname "
    "basename column xxd od strings tee set exit read wait clear mkdir touch man sayonce get-content "
    "get-childitem"
)
_QUERIES = vocabulary(
    "status log diff show blame grep branch remote fetch add ls-files ls-tree ls-remote rev-parse "
    "rev-list shortlog describe reflog cat-file merge-base check-ignore list ls view ps logs images "
    "inspect get info search freeze outdated why help version"
)
_WITH_QUERIES = vocabulary("git gh docker podman kubectl helm npm pnpm yarn pip pip3 uv brew go")
# Throwaway code. Its errors are its own, and the next such call is another program.
_INLINE_SCRIPT = Pattern(r"(?:uv run )?(?:python[\d.]*|node|bun|ruby)(?: --\S+)?(?: -[cep]?(?: |$)|$)")
_ASSIGNMENT = Pattern(r"(?<![\w-])[A-Z][A-Z0-9_]*=\S+")


class RunPurpose(Enum):
    LOOK = auto()  # Changes nothing, and its failing is an answer: `grep`, `git status`.
    CHECK = auto()  # Tests, builds and linters.
    ACT = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class ShellRun:
    event: Event
    purpose: RunPurpose
    label: str = ""  # The command without `cd`, pipes and redirections.
    steps: tuple[tuple[str, ...], ...] = ()  # Its simple commands, apart from looks.
    targets: tuple[Target, ...] = ()
    written: tuple[str, ...] = ()  # Files that it edited through the shell.
    folder: str = ""  # Where its last step ran.
    failed: bool | None = None  # None where neither the exit code nor the output tells.
    tally: str = ""
    problems: tuple[Problem, ...] = ()
    explained: bool = False  # Its problems are errors that it stated, and not just its last line.

    def settles(self, failure: ShellRun) -> bool:
        return self.failed is False and settles(self.targets, failure.targets)

    @property
    def line(self) -> str:
        if self.failed is None:
            return f"Ran `{self.label}`"
        if not self.failed:
            return f"`{self.label}` passed" if not self.tally else f"`{self.label}`: {self.tally}"
        outcome = f": {self.tally}" if self.tally else " failed"
        causes = "; ".join(map(str, self.problems[:2]))
        return f"`{self.label}`{outcome}" + (f" ({causes})" if causes else "")


def run_of(event: Event) -> ShellRun | None:
    call = event.tool
    if call is None or call.action is not Action.RUN or call.rejected:
        return None
    commands = shell.simple_commands(call.command)
    places = [place for place, command in enumerate(commands) if not _is_look(command.words)]
    steps = tuple(tuple(commands[place].words) for place in places)
    written = _written(commands)
    if not steps:
        return ShellRun(event=event, purpose=RunPurpose.LOOK, written=written, failed=call.failed)
    targets = tuple(dict.fromkeys(map(target_of, steps[:20])))
    checks = tuple(target for target in targets if target.is_check)
    if not checks and _INLINE_SCRIPT.match(" ".join(steps[-1][:4])):
        return ShellRun(event=event, purpose=RunPurpose.LOOK, written=written, failed=call.failed)
    report = outputs.read(event.text.replace(f"{event.cwd}/", "") if len(event.cwd) > 1 else event.text)
    if call.failed and report.failed is False and not targets[-1].is_check:
        checks = ()  # In `pytest && git push`, it was the push.
    judged = places[next(at for at, step in enumerate(steps) if target_of(step) in checks) if checks else -1]
    failed = _verdict(call, report, commands, judged, is_check=bool(checks))
    if call.exit_code in _KILLED or _CLIENT_MESSAGE.search(event.text[:300]):
        failed = None
    return ShellRun(
        event=event,
        purpose=RunPurpose.CHECK if checks else RunPurpose.ACT,
        label=_label(call.command, steps),
        steps=steps,
        targets=(_failed_targets(checks, report) if failed else checks) or targets[-1:],
        written=written,
        folder=_folder(event.cwd, commands[judged].folder),
        failed=failed,
        tally=report.tally if report.failed is failed else "",
        problems=(report.problems or _last_line_as_problem(event.text)) if failed else (),
        explained=bool(failed and report.problems) and not report.vague,
    )


def _last_line_as_problem(output: str) -> tuple[Problem, ...]:
    return (Problem(line),) if (line := outputs.last_line(output)) else ()


def _verdict(
    call: ToolCall, report: ToolReport, commands: Sequence[Command], judged: int, *, is_check: bool
) -> bool | None:
    """Return whether the command at `judged` failed. The output decides where the exit code is another's."""
    last = commands[-1].words
    if call.failed and (not _is_look(last) or last[0] in _CANNOT_FAIL):
        return True
    if call.failed is False and _exit_code_counts(commands, judged):
        return False
    if report.failed is not None:
        return report.failed
    return True if report.alarming and (is_check or call.failed is not False) else None


def _exit_code_counts(commands: Sequence[Command], judged: int) -> bool:
    """Return whether an exit code of 0 shows that the command at `judged` ran and passed."""
    settings = " ".join(word for one in commands[:judged] if one.words[0] == "set" for word in one.words)
    passing_on = {"&&", ")"}
    passing_on |= {"|", "|&"} if "pipefail" in settings else set()
    passing_on |= {";", "\n"} if re.search(r" -[a-z]*e", settings) else set()
    skipped = judged > 0 and commands[judged - 1].ended_by == "||"
    joints = {command.ended_by for command in commands[judged:-1]}
    return joints <= passing_on and commands[-1].ended_by != "&" and not skipped


def _folder(cwd: str, folder: str) -> str:
    """Return it as a whole path. Some clients report the `cwd` in which the line ended."""
    inside = folder.removeprefix(START)
    if inside == folder:
        return posixpath.normpath(folder)
    return posixpath.normpath(cwd if cwd.endswith(inside.rstrip("/")) else cwd + inside)


def _failed_targets(checks: tuple[Target, ...], report: ToolReport) -> tuple[Target, ...]:
    """Return which part of `ruff check && pytest` failed, and in which tests."""
    tested = "failed" in report.tally
    blamed = tuple(target for target in checks if report.tally and target.is_test is tested) or checks
    if not tested or len(report.problems) == outputs.MAX_PROBLEMS:
        return blamed
    return tuple(replace(target, failing=tuple(p.place for p in report.problems)) for target in blamed)


def operands(words: Sequence[str]) -> list[str]:
    return [word for word in words[1:] if not word.startswith("-")]


def _is_look(words: list[str]) -> bool:
    if words[0].lower() in LOOKS or words[-1] in ("--help", "--version", "version"):
        return True
    if words[:2] == ["git", "-C"]:
        words = ["git", *words[3:]]
    depth = 2 if words[0] in ("gh", "uv") or words[1:2] in (["compose"], ["stash"], ["worktree"]) else 1
    named = operands(words)[:depth]
    changes = named[:1] in (["add"], ["get"]) and words[0] not in ("git", "kubectl")
    return words[0] in _WITH_QUERIES and not changes and not _QUERIES.isdisjoint(named)


def _label(command: str, steps: tuple[tuple[str, ...], ...]) -> str:
    settings = _ASSIGNMENT.findall(command.partition(steps[0][0])[0][-200:])
    spelled = (" ".join(shlex.quote(w) if " " in w else w for w in words[:30]) for words in steps[:5])
    label = " ".join([*settings, " && ".join(spelled)]).replace("$()", "…").replace("`", "'")
    return one_line(label, _LABEL_LIMIT)


def _written(commands: Sequence[Command]) -> tuple[str, ...]:
    printers = (command for command in commands if command.words[0] in ("cat", "echo", "printf"))
    files = [file for command in printers for file in command.writes if re.search(r"\.\w+$", file)]
    for words in (command.words for command in commands):
        if words[0] == "sed" and any(word.startswith(("-i", "--in-place")) for word in words):
            files += [word for word in operands(words) if word][1:]
    return tuple(posixpath.normpath(file) for file in files if re.fullmatch(r"[\w.][\w./-]*", file))
