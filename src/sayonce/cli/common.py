"""What commands share: their options, the connection, and how they print."""

import functools
import inspect
import json
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import click

from sayonce.client import Connection
from sayonce.edge import paths
from sayonce.errors import SayonceError

Json = dict[str, Any]
Function = Callable[..., Any]
api = Connection()
UNANSWERED = "No answer came, so that was left undone. Add --yes to answer in advance."
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STANDING = ("rule", "feedback", "decision", "security", "skill")

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def examples(*lines: str) -> str:
    """Format examples as a command's `epilog`."""
    return "\b\nExample" + ("s" if len(lines) > 1 else "") + ":\n" + "\n".join(f"  {line}" for line in lines)


def command(
    *lines: str, name: str | None = None, group: click.Group | None = None
) -> Callable[[Function], click.Command]:
    """Declare a command with these examples. It gets --json if its function takes `as_json`."""

    def declare(function: Function) -> click.Command:
        made: click.Command = (group or click).command(name, epilog=examples(*lines))(function)
        return as_json(made) if "as_json" in inspect.signature(function).parameters else made

    return declare


def in_project(command: Function) -> Function:
    """Add --project, and pass `place`: the query that names the project to a route."""

    @click.option("--project", metavar="NAME", help="Instead of the current folder's project.")
    @functools.wraps(command)
    def placed(project: str | None, all_projects: bool = False, **options: Any) -> Any:
        if project and all_projects:
            raise click.UsageError("Give --project or --all-projects, not both.")
        place = {} if all_projects else {"project": project} if project else {"cwd": paths.current_folder()}
        return command(place=place, **options)

    return placed


def in_projects(command: Function) -> Function:
    """Add --project and --all-projects, for which `place` is empty."""
    return click.option("--all-projects", is_flag=True, help="Every project.")(in_project(command))


def limit(default: int, most: int | None = None) -> Callable[[Function], Function]:
    explanation = "At most this many." + ("" if most else " 0 is no limit.")
    bounds = click.IntRange(1 if most else 0, most)
    return click.option(
        "-l", "--limit", type=bounds, default=default, metavar="N", help=explanation, show_default=True
    )


class _MemoryId(click.ParamType):  # type: ignore[type-arg]
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not re.fullmatch(r"#?[0-9]{1,18}", str(value)):
            self.fail(
                f"{value!r} is no id. An id is a number such as 12; `sayonce list` shows them.", param, ctx
            )
        return int(str(value).lstrip("#"))


MEMORY_ID = _MemoryId()


def agreed(question: str, *, required: bool = False) -> bool:
    """Ask yes or no. The end of input is a no, or a failure where an answer is `required`."""
    try:
        return click.confirm(question, default=True)
    except click.Abort as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise
        click.echo()
        if required:
            raise SayonceError(UNANSWERED) from None
        click.echo(UNANSWERED, err=True)
        return False


def missing_extra(what: str, extra: str, *packages: str) -> SayonceError:
    """Return an error that names the extra's packages, since an index may hold another's `sayonce`."""
    import shlex

    from sayonce.install.upgrade import installer

    return SayonceError(
        f"{what} needs the `{extra}` extra. Get it with:\n  {shlex.join([*installer(), *packages])}"
    )


def short_path(path: os.PathLike[str]) -> str:
    full, home = os.fspath(path), os.path.expanduser("~") + os.sep
    return os.path.join("~", full.removeprefix(home)) if full.startswith(home) else full


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))


def report(answer: Json, as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(answer)
    else:
        click.echo(plain(sentence))


def plain(text: object) -> str:
    """Return the text without characters that could control the terminal."""
    return _CONTROLS.sub("", str(text))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def when(time: str, *, exact: bool = False) -> str:
    then, now = datetime.fromisoformat(time).astimezone(), datetime.now().astimezone()
    if exact:
        return f"{then:%Y-%m-%d %H:%M}"
    return f"{then:%H:%M}" if then.date() == now.date() else f"{then:%Y-%m-%d}"


def print_table(rows: Sequence[Sequence[str]], heading: Sequence[str] = ()) -> None:
    """Print aligned columns. On a terminal the last one is cut to fit; cells may be styled."""
    rows = [[click.style(title, dim=True) for title in heading], *rows] if heading else rows
    widths = [max(map(_width, column)) for column in list(zip(*rows, strict=True))[:-1]]
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) if sys.stdout.isatty() else 240
    for *cells, last in rows:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
        click.echo("  ".join([*padded, _cut(last, max(room, 30))]).rstrip())


def report_memories(answer: Json, as_json: bool, place: Json, empty: str) -> None:
    if as_json:
        print_json(answer)
    elif answer["results"]:
        print_memories(answer["results"], projects=not place, anchor=answer.get("anchor") or 0)
    else:
        click.echo(empty)


def print_facts(facts: Json) -> None:
    """Print each fact that has a value, after its name."""
    print_table([[click.style(name, dim=True), plain(fact)] for name, fact in facts.items() if fact])


def print_memories(memories: Sequence[Json], *, projects: bool = False, anchor: int = 0) -> None:
    rows = []
    for memory in memories:
        mark = "> " if memory["id"] == anchor else "  " if anchor else ""
        colour = "cyan" if memory["kind"] in _STANDING else None
        row = [click.style(f"{mark}#{memory['id']}", bold=True), click.style(memory["kind"], fg=colour)]
        row += [plain(memory["project"] or "(global)")] if projects else []
        rows.append([*row, click.style(when(memory["time"]), dim=True), marks(memory) + gist(memory)])
    print_table(rows)


def gist(memory: Json, *, whole: bool = False) -> str:
    title = memory["title"]
    text = re.sub(r"(?<=[^\s.:;,!?])\n+", "; ", memory["text"][: None if whole else 400])
    if memory["kind"] in ("fix", "session_summary"):
        return plain(title)
    if has_own_title(memory):
        text = f"{text} (curator: {title})" if memory["details"].get("curated") else f"{title}: {text}"
    return " ".join(plain(text).split())


def has_own_title(memory: Json) -> bool:
    return not " ".join(memory["text"][:1_200].split()).startswith(memory["title"].rstrip("…"))


def marks(memory: Json) -> str:
    found = [name for name in ("pinned", "enforced", "shared", "stale") if memory[name]]
    found += [memory["status"]] if memory["status"] != "active" else []
    if memory["kind"] in _STANDING:
        found += [place_in_file(memory) or memory["origin"]] if memory["origin"] != "user" else []
        found += ["global"] if memory["project_id"] is None else []
        found += [f"for {plain(' '.join(globs))}"] if (globs := memory["details"].get("paths")) else []
        found += [f"said {memory['repeats'] + 1}x"] if memory["repeats"] else []
    if memory["kind"] == "commit" and memory["author"] and not memory["details"].get("own"):
        found.append(f"by {plain(memory['author'])}")
    return f"[{', '.join(found)}] " if found else ""


def place_in_file(memory: Json) -> str:
    """Return the instruction file and line that a rule was read from, or nothing."""
    details = memory["details"]
    return plain(f"{details['file']}:{details['line']}") if {"file", "line"} <= details.keys() else ""


def triggers(story: Json, effect: str) -> str:
    """Return the calls at which a memory has this effect: "refuses", "asks" or "reminds"."""
    calls = []
    for cue in story["cues"]:
        stops = "asks" if cue["asks"] else "refuses"
        if effect == (stops if story["enforced"] and cue["forbids"] else "reminds"):
            calls.append(cue["text"])
    return "; ".join(calls if len(calls) <= 5 else [*calls[:3], f"and {len(calls) - 3} more"])


def _width(text: str) -> int:
    bare = click.unstyle(text)
    if bare.isascii():
        return len(bare)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in bare)


def _cut(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = click.unstyle(text)[:room]
    while _width(text) >= room:
        text = text[:-1]
    return text + "…"


def left_out_lines(counts: Json) -> list[str]:
    return ["Left out:", *(f"{count:>8,}  {cause}" for cause, count in counts.items())] if counts else []
