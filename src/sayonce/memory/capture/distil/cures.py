"""Name what was done between a failure and its pass, where that is little enough to be the cure."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayonce.memory.capture.distil import edits
from sayonce.model import Event, EventKind
from sayonce.patterns import Pattern, vocabulary
from sayonce.strings import one_line
from sayonce.toolchain.runs import RunPurpose, ShellRun

# Beyond these it was a piece of work, and nobody can tell which part was the cure.
_MOST_FILES = 3
_MOST_COMMANDS = 3
_MOST_CALLS = 25
_SHOWN_DIFF_LINES = 4
_LONGEST_COMMAND = 300
_CHANGES_STATE = vocabulary(
    "install i ci add sync update upgrade uninstall remove tidy get download build rebuild generate gen "
    "codegen migrate seed setup init create up start restart down stop kill pkill rm rmdir mv cp ln chmod "
    "chown clean prune reset link login use pull rebase merge stash venv format fmt fix write createdb"
)
_LOOKS_ONLY = vocabulary("--check --dry-run")
_SWAPS_CODE = Pattern(r"\bgit (?:stash|checkout|switch|reset|restore)\b")
_TRANSIENT = Pattern(r"(?i)timed? ?out|ETIMEDOUT|ECONNRESET|rate limit|temporar|try again|\b50[234]\b")
_WRONG_FOLDER = Pattern(
    r"(?i)not found|no such file|ENOENT|missing script|(?:not|n't) (?:find|match|a git)|no rule to make|"
    r"no module named|no \S+ (?:file )?found|does not (?:exist|contain)"
)
_DISPLAY_FLAG = Pattern(r"-[vqxs]+|--(?:verbose|quiet|silent|tb|reporter|color|no-color|json|lf|bail)")
# These make a check look away, and must never be handed on as advice.
_BYPASS = Pattern(
    r"(?i)(?<!\S)(?:--(?:no-verify|force\S*|admin|insecure|pass-?with\S+|exit-zero|skip\S*|ignore\S*|"
    r"no-gpg-sign|break-system-packages)|-f|sudo|(?=\w*(?:SKIP|HUSKY|NO_VERIFY|UNAUTHORIZED))\w++=\S+)"
    r"(?![^\s=])"
)
_SETTING = Pattern(r"(?<![\w-])[A-Z][A-Z0-9_]*=\S+|(?<![^\s(])\.?[\w.~$/-]*/bin/[\w.-]+|(?<!\S)\./[\w./-]+")
_SHAPES_OUTPUT = Pattern(r"(?: 2>&1| ?\| ?(?:tail|head|cat|tee)\b(?:(?! 2>&1)[^|;&])*+)++")


@dataclass(frozen=True, slots=True)
class Cure:
    sort: str  # "edit", "command" or "invocation".
    text: str
    sources: tuple[int, ...]
    files: tuple[str, ...] = ()


def same_place(failure: ShellRun, later: ShellRun) -> bool:
    """Return whether both are about the same code: `npm test` in two packages is two targets."""
    within = f"{failure.folder}/".startswith(f"{later.folder}/")
    return within or any(_WRONG_FOLDER.search(problem.message) for problem in failure.problems)


def cure_of(
    failure: ShellRun, following: ShellRun, events: Sequence[Event], runs: Sequence[ShellRun]
) -> Cure | None:
    """Return what ended the failure, given the events and the shell runs before the next attempt."""
    if len(events) > _MOST_CALLS or sum(event.kind is EventKind.PROMPT for event in events) > 1:
        return None
    if _BYPASS.findall(_spelled(following)) != _BYPASS.findall(_spelled(failure)):
        return None
    is_check = failure.purpose is RunPurpose.CHECK
    if is_check and any(_SWAPS_CODE.search(run.label) for run in (*runs, following)):
        return None  # It was other code that passed.
    edited = [event for event in events if edits.is_edit(event)]
    edited = [event for event in edited if _is_named(event, failure) or not _is_prose(event)]
    if failure.steps[-1][0] in ("git", "gh") and not all(_is_named(event, failure) for event in edited):
        return None  # Unless a hook complained of the file, the cure lay in commits, merges and pushes.
    files = edits.changes(edited, [*runs, following])
    acts = [
        run
        for run in runs
        if _changes_state(run, failure) and not (files and run.purpose is RunPurpose.CHECK)
    ]
    commands = list(dict.fromkeys(f"`{_spelled(run)}`" for run in acts))
    if len(files) > _MOST_FILES or len(commands) > _MOST_COMMANDS:
        return None
    if not following.failed and following.folder != failure.folder and not (files or commands):
        otherwise = bool(_WRONG_FOLDER.search(failure.problems[0].message))
    else:
        otherwise = _run_otherwise(failure, following, alone=not (files or commands))
    if otherwise and _spelled(following).endswith("…"):
        return None  # What made the difference may be in the part that is cut off.
    done = [
        edits.described(files),
        f"Ran {', '.join(commands)}" if commands else "",
        f"Ran it as `{_spelled(following)}`{_place(failure, following)}" if otherwise else "",
    ]
    if not any(done) or (_TRANSIENT.search(str(failure.problems[0])) and not (files or otherwise)):
        return None  # It was flaky.
    return Cure(
        "edit" if files else "command" if commands else "invocation",
        "\n".join([". ".join(filter(None, done)), *_small_diff(edited if files else ())]),
        tuple(event.id for event in (*edited, *(run.event for run in acts), following.event)),
        tuple(change.path for change in files),
    )


def _is_named(edit: Event, failure: ShellRun) -> bool:
    said = f"{failure.label}\n{failure.event.text}"
    return any(posixpath.basename(file) in said for file in (edit.tool.files if edit.tool else ()))


def _is_prose(edit: Event) -> bool:
    return all(file.endswith((".md", ".mdx")) for file in (edit.tool.files if edit.tool else ()))


def _changes_state(run: ShellRun, failure: ShellRun) -> bool:
    if run.failed or run.purpose is RunPurpose.LOOK:
        return False
    for step in run.steps:
        if step[:2] in (("git", "commit"), ("git", "push")) and failure.purpose is not RunPurpose.CHECK:
            return True
        names = [word for word in step[:5] if "/" not in word and " " not in word]
        verbs = {part for word in names for part in re.split(r"[:_]", word.removeprefix("--"))}
        if not _CHANGES_STATE.isdisjoint(verbs) and _LOOKS_ONLY.isdisjoint(step) and step[0] != "gh":
            return True
    return False


def _run_otherwise(failure: ShellRun, following: ShellRun, *, alone: bool) -> bool:
    """Return whether it had another launcher or setting or, with nothing else done, other flags."""
    before, after = _spelled(failure), _spelled(following)
    launchers = [{step[0] for step in run.steps} for run in (failure, following)]
    # A path that is handed to the command says what to work on, and not how.
    operands = {word for step in following.steps for word in step[1:] if "=" not in word}
    settings = set(_SETTING.findall(after)) - set(_SETTING.findall(before)) - operands
    if launchers[1] - launchers[0] or settings:
        return alone or bool(_WRONG_FOLDER.search(failure.problems[0].message))
    dropped = [flag for flag in _flags(failure) - _flags(following) if flag.lstrip("-") in failure.event.text]
    return alone and bool(dropped or _flags(following) - _flags(failure))


def _flags(run: ShellRun) -> set[str]:
    flags = (word for step in run.steps for word in step if word.startswith("-"))
    return {flag for flag in flags if not _DISPLAY_FLAG.compiled.fullmatch(flag.partition("=")[0])}


def _spelled(run: ShellRun) -> str:
    """Return the line as it was typed, fit to run again. One that is too long for that gives its label."""
    line, cwd = run.event.tool.command.strip() if run.event.tool else "", run.event.cwd
    if len(cwd) > 1:
        line = re.sub(rf"^cd \"?{re.escape(cwd)}/?\"? *&& *", "", line)
        line = line.replace(f"cd {cwd}/", "cd ")
    fits = len(line) <= _LONGEST_COMMAND and "\n" not in line and "`" not in line
    if not fits:
        return run.label
    return _SHAPES_OUTPUT.sub(lambda found: "" if found.end() == len(line) else found[0], line)


def _place(failure: ShellRun, following: ShellRun) -> str:
    moved = following.folder != failure.folder and "cd " not in _spelled(following)
    return f" in the folder {posixpath.basename(following.folder)}" if moved else ""


def _small_diff(edited: Sequence[Event]) -> list[str]:
    diffs = "\n".join(event.tool.diff for event in edited if event.tool)
    lines = [line for line in diffs.splitlines() if line.startswith(("+", "-")) and line[1:].strip()]
    return (
        [f"{line[0]} {one_line(line[1:], 120)}" for line in lines] if len(lines) <= _SHOWN_DIFF_LINES else []
    )
