"""`backfill` reads past sessions and commits, and `install` offers that."""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from sayonce.cli import common, review
from sayonce.cli.common import Json, api, counted, plain, print_json, short_path
from sayonce.cli.projects import set_excluded
from sayonce.edge import paths
from sayonce.errors import SayonceError

_IN_BACKGROUND = "Backfill goes on in the background. `sayonce backfill` shows its progress and its rules."
_QUESTION = "Read them now? To exclude some and read the rest, give their numbers [Y/n]"
_INSTALL_WAITS = 10.0  # Seconds.
_BYTES_PER_COMMIT = 2_500  # Of transcript, which take about as long to read.


@common.command("sayonce backfill", "sayonce backfill --dry-run", "sayonce backfill --project shop")
@click.option("--project", metavar="NAME", default="", help="Only this project.")
@click.option("--dry-run", is_flag=True, help="List what there is to read, and read nothing.")
def backfill(project: str, dry_run: bool, as_json: bool) -> None:
    """Read the sessions and commits that came before sayonce.

    It covers every agent's transcripts, this repository, and every other that sayonce knows.
    In a terminal it first lists the projects, and lets you leave some out.
    """
    if as_json:
        state = _request(dry_run=dry_run, project=project)
        print_json(state if dry_run else _follow(state, float("inf")))
        return
    found = _request(dry_run=True, project=project)
    if dry_run or found["projects"]:
        click.echo(f"Left to read: {_amount(found) or 'nothing'}.")
    _print_projects(found)
    asks = sys.stdin.isatty() and len(found["projects"]) > 1
    if not dry_run and (not asks or _choose(found["projects"])):
        _print_outcome(_follow(_request(dry_run=False, project=project), float("inf")), ask=True)


def offer_backfill(yes: bool, agents: Sequence[str]) -> None:
    here = not _is_in_own_source()
    found = _request(dry_run=True, agents=agents, here=here)
    if not (amount := _amount(found)):
        return
    click.echo(f"\nsayonce can start from what is already on this machine: {amount}.")
    _print_projects(found)
    if yes or _choose(found["projects"]):
        # A person waits for the rules that the history holds, and can press Ctrl-C.
        seconds = float("inf") if sys.stdin.isatty() and not yes else _INSTALL_WAITS
        _print_outcome(_follow(_request(dry_run=False, agents=agents, here=here), seconds), ask=not yes)
    else:
        click.echo("`sayonce backfill` reads them at any later time.")


def _is_in_own_source() -> bool:
    """Return whether this is the folder that sayonce was installed from: no project of the user's."""
    from sayonce.install.upgrade import source

    try:
        folder = source().folder
    except SayonceError:
        return False
    return folder is not None and folder.samefile(paths.current_folder())


def _print_projects(found: Json) -> None:
    rows = [
        [
            f"  {number}",
            plain(one["name"]),
            _amount(one | {"bytes": 0}),
            plain(short_path(Path(one["folder"]))),
        ]
        for number, one in enumerate(found["projects"], 1)
    ]
    if rows:
        common.print_table(rows)
    if skipped := found["excluded_transcripts"]:
        click.echo(
            f"Left out: {counted(skipped, 'transcript')} of excluded places, or of folders that are gone."
        )


def _choose(projects: list[Json]) -> bool:
    """Ask whether to read them, and exclude the projects that the user leaves out."""
    folders = {str(number): one["folder"] for number, one in enumerate(projects, 1)}
    while True:
        try:
            answer = click.prompt(_QUESTION, default="y", show_default=False).strip().lower()
        except click.Abort as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise
            click.echo(f"\n{common.UNANSWERED}", err=True)
            return False
        if answer in ("y", "yes", "n", "no"):
            return answer.startswith("y")
        if (numbers := answer.replace(",", " ").split()) and set(numbers) <= folders.keys():
            for folder in dict.fromkeys(folders[number] for number in numbers):
                name = set_excluded(folder, excluded=True)["name"]
                click.echo(f"Excluded: {plain(name)}. `sayonce projects exclude --undo` changes that.")
            return True
        click.echo(f"Answer y, n, or numbers from 1 to {len(folders)}.", err=True)


def _request(*, dry_run: bool, project: str = "", agents: Sequence[str] = (), here: bool = True) -> Json:
    from sayonce import git
    from sayonce.agents import transcripts

    root = git.work_tree(Path(paths.current_folder())) if here else None
    body = {"dry_run": dry_run, "folders": transcripts.folders(), "project": project, "agents": list(agents)}
    return dict(api.post("/internal/backfill", body, cwd=root and str(root)))


def _follow(state: Json, seconds: float) -> Json:
    """Show progress until it ends, the time is up or Ctrl-C is pressed. The daemon goes on regardless."""
    deadline, stream = time.monotonic() + seconds, sys.stderr
    bar = click.progressbar(length=100, label="Reading the past", file=stream, hidden=not stream.isatty())
    with contextlib.suppress(KeyboardInterrupt), bar:
        while state["running"] and time.monotonic() < deadline:
            time.sleep(0.1)
            state = api.get("/internal/backfill")
            read = state["bytes_read"] + _BYTES_PER_COMMIT * state["commits_read"]
            whole = state["bytes"] + _BYTES_PER_COMMIT * state["commits"]
            bar.update(max(0, (99 * read // max(whole, 1) if state["running"] else 100) - bar.pos))
    return state


def _amount(state: Json) -> str:
    size = f" ({state['bytes'] / 1e6:,.0f} MB)" if state["bytes"] >= 1e6 else ""
    parts = [counted(state["transcripts"], "transcript") + size] if state["transcripts"] else []
    return " and ".join(parts + ([counted(state["commits"], "commit")] if state["commits"] else []))


def _print_outcome(state: Json, *, ask: bool) -> None:
    if state["running"]:
        click.echo(_IN_BACKGROUND)
    elif state["transcripts"] or state["commits_added"]:
        prompts = (
            f"{counted(state['prompts_added'], 'prompt')} from {counted(state['transcripts'], 'transcript')}"
        )
        commits = counted(state["commits_added"], "commit")
        click.echo(f"Read {prompts}, and {commits}." if state["transcripts"] else f"Read {commits}.")
    else:
        click.echo("There was nothing new to read.")
    if state["unreadable"]:
        named = "" if state["unreadable"] == len(state["problems"]) else " The daemon's log names all."
        lines = [f"{state['unreadable']:,} could not be read.{named}", *state["problems"]]
        click.echo(common.plain("\n  ".join(lines)), err=True)
    if state["left_out"]:
        click.echo("\n".join(common.left_out_lines(state["left_out"])))
    if not state["running"]:  # One that ended in the background has its rules counted by the next.
        review.offer_from_history(ask=ask and state["prompts_added"] > 0)
