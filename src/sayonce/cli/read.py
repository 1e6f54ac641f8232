"""The Read commands, which find and show memories."""

import os
import re
import textwrap
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import click

from sayonce import git
from sayonce.cli import common
from sayonce.cli.common import MEMORY_ID, Json, api, plain, print_json, print_memories, print_table, when
from sayonce.edge import paths
from sayonce.edge.files import decode

_PLACE = re.compile(r"(.+?):([0-9]{1,9})(?::[0-9]+)?:?")  # Also as compilers print it, with a column.
_ONLY_A_BRIEFING = re.compile(r"\s*(?:<sayonce\b(?:(?!</sayonce>).)*</sayonce>\s*)?", re.DOTALL)
_MOST_LINES = 6


def _from_root(path: str) -> str:
    """Return a path as it is from the project's root. One that is nothing from here is left as it is."""
    here = Path(paths.current_folder())
    root, target = git.work_tree(here), Path(os.path.abspath(here / path))
    if not (root and target.is_relative_to(root)):
        return path
    is_from_here = path.split("/")[0] in ("", ".", "..") or (
        os.path.lexists(target) and not os.path.lexists(root / path)
    )
    return target.relative_to(root).as_posix() if is_from_here else path


def _filters(command: common.Function) -> common.Function:
    for option in (
        click.option("--as-of", metavar="TIME", help="What held then, even if it was replaced since."),
        click.option("--until", metavar="TIME", help="Only up to this time."),
        click.option(
            "--since", metavar="TIME", help='Only from this time on: a date, "monday", "last week".'
        ),
        click.option("--agent", metavar="NAME", help="Only from this agent's sessions."),
        click.option(
            "--file",
            metavar="PATH",
            callback=lambda _, __, path: path and _from_root(path),
            help="Only about this file or folder.",
        ),
        click.option("--tag", metavar="TAG", help="Only with this tag."),
        click.option("--kind", metavar="KIND", multiple=True, help="Only this kind. May be repeated."),
    ):
        command = option(command)
    return command


@common.command('sayonce search "why did we drop Redis"', "sayonce search port --as-of 2026-03-01")
@click.argument("query", nargs=-1, required=True)
@common.limit(10, 200)
@_filters
@common.in_projects
def search(query: tuple[str, ...], place: Json, as_json: bool, **filters: Any) -> None:
    """Find memories by their words and meaning. Also named `query`."""
    answer = api.get("/search", q=" ".join(query), **place, **filters)
    common.report_memories(
        answer, as_json, place, "Nothing matches." + (" --all-projects looks further." if place else "")
    )


@common.command("sayonce recent -l 20")
@common.limit(10)
@common.in_projects
def recent(limit: int, place: Json, as_json: bool) -> None:
    """Show the latest memories."""
    answer = api.get("/memories", limit=limit, **place)
    common.report_memories(
        answer, as_json, place, "No memories yet. `sayonce backfill` reads this project's past."
    )


@common.command("sayonce list --kind rule --kind decision", "sayonce list --status all -l 0", name="list")
@click.option(
    "--status", default="active", metavar="STATUS", help="active, candidate, superseded, quarantined or all."
)
@common.limit(50)
@_filters
@common.in_projects
def list_memories(place: Json, as_json: bool, **filters: Any) -> None:
    """List memories, newest first."""
    answer = api.get("/memories", **place, **filters)
    common.report_memories(answer, as_json, place, "There is no such memory.")
    if not as_json and 0 < filters["limit"] == len(answer["results"]):
        click.echo(f"That is the newest {filters['limit']:,}. `-l 0` lists all.", err=True)


@common.command("sayonce show 12 31", "sayonce show 58 --raw")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, type=MEMORY_ID)
@click.option("--raw", is_flag=True, help="Also print the captured events in full.")
def show(ids: tuple[int, ...], raw: bool, as_json: bool) -> None:
    """Show memories in full, with their sources and history."""
    stories = [api.get(f"/memories/{memory_id}") for memory_id in ids]
    if as_json:
        print_json({"results": stories})
        return
    for number, story in enumerate(stories):
        if number:
            click.echo()
        _print_details(story, raw=raw)


@common.command("sayonce timeline 58", 'sayonce timeline "refund test"')
@click.argument("around", metavar="[ID | QUERY]", nargs=-1)
@click.option("--before", type=click.IntRange(0, 100), default=5, metavar="N", help="Memories before it.")
@click.option("--after", type=click.IntRange(0, 100), default=5, metavar="N", help="Memories after it.")
@common.in_projects
def timeline(around: tuple[str, ...], before: int, after: int, place: Json, as_json: bool) -> None:
    """Show what happened before and after a memory."""
    words = " ".join(around)
    anchor = {"id": words.lstrip("#")} if words.lstrip("#").isdecimal() else {"q": words}
    answer = api.get("/timeline", before=before, after=after, **anchor, **place)
    common.report_memories(answer, as_json, place, "Nothing matches.")


@common.command("sayonce context", "sayonce context -t payments -o CONTEXT.md")
@click.option("-t", "--topic", default="", help="Also bring up what bears on this.")
@click.option(
    "-l", "--limit", type=click.IntRange(0, 200), default=8, metavar="N", help="Matches for the topic."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False),
    help="Write it to this file. Your own text there stays.",
)
@click.option(
    "--agent", default="", help="As this agent gets it, with the instruction files that it does not load."
)
@common.in_project
def context(topic: str, limit: int, output: str | None, agent: str, place: Json, as_json: bool) -> None:
    """Print the briefing that a new session would get."""
    asked = {"topic": topic, "limit": limit, "agent": agent, **place}
    briefing = _write_context(output, asked) if output else api.get("/context", **asked)
    if as_json:
        print_json(briefing)
    elif output:
        click.echo(f"Wrote {briefing['tokens']} tokens to {output}.")
    elif briefing["text"]:
        click.echo(plain(briefing["text"]))
    else:
        click.echo("An agent would be told nothing here.", err=True)
    if not as_json and (count := api.get("/internal/counts", **place)["candidates"]):
        rules = common.counted(count, "possible rule is", "possible rules are")
        click.echo(f"{rules} waiting, and not briefed until accepted: sayonce review", err=True)


def _write_context(output: str, asked: Json) -> Json:
    """Replace a file that holds only a briefing. Any other gets a marked block of the project's rules."""
    from sayonce import git
    from sayonce.sinks import context_file, files

    path = Path(os.path.realpath(output))
    if not path.parent.is_dir():
        raise click.BadParameter(f"the folder of {output} does not exist.", param_hint="--output")
    if path.exists() and not path.is_file():
        raise click.BadParameter(f"{output} is no regular file.", param_hint="--output")
    is_ours = not path.exists() or bool(_ONLY_A_BRIEFING.fullmatch(decode(path.read_bytes(), "replace")))
    with_global = is_ours and not git.work_tree(path.parent)  # `forget` cannot reach a commit.
    briefing: Json = api.get(
        "/context", overview=is_ours, rules_only=not is_ours, with_global=with_global, **asked
    )
    if is_ours:
        files.edit(path, lambda *_: f"{context_file.inert(briefing['text'])}\n", mode=0o644)
    else:
        files.edit(path, partial(context_file.with_block, path, "context", briefing["text"]))
    return briefing


def _print_details(story: Json, *, raw: bool) -> None:
    click.secho(f"#{story['id']} {story['kind']} {common.marks(story)}".rstrip(), bold=True)
    if common.has_own_title(story):
        click.secho(
            ("Curator: " if story["details"].get("curated") else "") + plain(story["title"]), bold=True
        )
    click.echo(plain(story["text"]) + "\n")
    details = story["details"]
    facts = {
        "project": story["project"] or "(global)",
        "from": ", ".join(filter(None, [story["origin"], story["author"], story["agent"]])),
        "session": story["session"],
        "time": when(story["time"], exact=True),
        "ended": story["valid_until"]
        and f"{when(story['valid_until'], exact=True)}, {details.get('retired', 'replaced')}",
        "also in": ", ".join(story["also_in"]),
        "tried": details.get("tried"),
        "read as": details.get("reading"),
        "stale": story["stale"],
        "suspect": details.get("suspicion"),
        "ref": story["ref"],
        "tags": ", ".join(story["tags"]),
        "files": ", ".join(story["files"]),
        "refuses": common.triggers(story, "refuses"),
        "asks before": common.triggers(story, "asks"),
        "comes up at": common.triggers(story, "reminds"),
        "delivered": story["delivered"] and common.counted(story["delivered"], "time"),
    }
    common.print_facts(facts)
    if story["history"]:
        click.secho("\nOther versions", dim=True)
        print_memories(story["history"])
    if story["events"]:
        click.secho("\nSources", dim=True)
    rows = []
    for event in story["events"]:
        call = event["tool"] or {}
        what = call.get("command") or " ".join(call.get("files", ())) or event["text"][:400]
        name = plain(call.get("name", event["kind"]))
        rows.append([when(event["time"], exact=True), name, " ".join(plain(what).split())])
        if raw:
            print_table([rows.pop()])
            click.echo(plain(event["text"] or call.get("diff", "")) + "\n")
    print_table(rows)


@common.command("sayonce graph SQLite", "sayonce graph cart.py")
@click.argument("entity", nargs=-1, required=True)
@common.in_projects
def graph(entity: tuple[str, ...], place: Json, as_json: bool) -> None:
    """Show what is known about a technology, file, folder or concept."""
    name = " ".join(entity)
    answer = api.get("/graph", entity=_from_root(name) if {".", "/"} & set(name) else name, **place)
    hint = "" if answer["found"] else " `sayonce entities` lists them."
    common.report(answer, as_json, answer["summary"] + hint)


@common.command("sayonce entities -l 100")
@common.limit(40)
@common.in_projects
def entities(limit: int, place: Json, as_json: bool) -> None:
    """List the things that memories name most."""
    answer = api.get("/entities", limit=limit, **place)
    if as_json:
        print_json(answer)
    elif answer["entities"]:
        rows = [[f"{row['mentions']:>8,}", row["type"], plain(row["name"])] for row in answer["entities"]]
        print_table(rows, ["memories", "type", "name"])
    else:
        click.echo("No memory names a technology, module, file or concept yet.")


@common.command('sayonce similar "money should not be a float"')
@click.argument("text", nargs=-1, required=True)
@common.limit(5, 200)
@common.in_projects
def similar(text: tuple[str, ...], limit: int, place: Json, as_json: bool) -> None:
    """Find the memories nearest in meaning to a text."""
    answer = api.get("/similar", q=" ".join(text), limit=limit, **place)
    common.report_memories(answer, as_json, place, "Nothing is similar.")


@common.command("sayonce recap", 'sayonce recap --since "last week" --project shop')
@click.option("--since", metavar="TIME", help="From this time on. By default, your last day of work.")
@click.option("--until", metavar="TIME", help="Only up to this time.")
@click.option("--project", metavar="NAME", help="Only this project.")
def recap(as_json: bool, **query: str | None) -> None:
    """Say what you did, by day and project, and what is open."""
    answer = api.get("/recap", **query)
    blocks: dict[str, list[str]] = {}
    for row in answer["days"]:
        day = date.fromisoformat(row["day"])
        done = [one["title"] + (f" ({one['commit'][:7]})" if one["commit"] else "") for one in row["done"]]
        blocks.setdefault(f"{day:%A} {day.day} {day:%B}", []).extend(_branch_lines(row, done))
    for row in answer["open"]:
        blocks.setdefault("Open", []).extend(_branch_lines(row, row["items"]))
    text = "\n\n".join("\n".join([heading, *lines]) for heading, lines in blocks.items())
    common.report(answer, as_json, plain(text) or f"No work is recorded since {when(answer['since'])}.")


def _branch_lines(row: Json, items: list[str]) -> list[str]:
    branch = f" ({row['branch']})" if row["branch"] else ""
    return [f"- {row['project']}{branch}", *(f"  - {item}" for item in items)]


@common.command("sayonce replay last", "sayonce replay 3f2a > session.md")
@click.argument("session")
@common.in_project
def replay(session: str, place: Json, as_json: bool) -> None:
    """Print a session, and what has been learned since.

    SESSION is the agent's id for it, the start of that id, or `last`.
    """
    report = api.get("/replay", session=session, **place)
    common.report(report, as_json, report["markdown"].removesuffix("\n"))


@common.command("sayonce why src/cart.py:42", "sayonce why src/cart.py")
@click.argument("place", metavar="PATH[:LINE]")
def why(place: str, as_json: bool) -> None:
    """Trace a file or line to its commit, prompt and decisions."""
    found = None if os.path.lexists(place) else _PLACE.fullmatch(place)
    path, line = (found[1], int(found[2])) if found else (place, None)
    if line == 0:
        raise click.BadParameter("lines are counted from 1.")
    answer = api.get("/why", path=os.path.join(paths.current_folder(), path), line=line)
    if as_json:
        print_json(answer)
        return
    heading = click.style(plain(answer["path"]) + (f":{line}" if line else ""), bold=True)
    click.echo(f"{heading}  {plain(answer['text'] or '')[:200]}".rstrip())
    for change in answer["changes"]:
        _print_change(change)
    if answer["history_cut"]:
        click.echo("\nThis shallow clone lacks its earlier history. `git fetch --unshallow` gets it.")
    elif not answer["changes"]:
        click.echo("\nIt is in no commit, and no recorded session wrote it.")
    if answer["rules"]:
        click.echo("\nAlso about this file:")
        for memory in answer["rules"]:
            _print_memory(memory)


def _print_change(change: Json) -> None:
    commit, time_shown = change["commit"], when(change["time"], exact=True)
    if commit:
        number = f"  #{commit['memory']['id']}" if commit["memory"] else ""
        name = click.style(commit["hash"][:7], fg="yellow")
        click.echo(f"\n{name}  {time_shown}  {plain(commit['author'])}{number}")
        _print_labelled("commit", commit["message"] or "(forgotten)")
    else:
        click.echo(f"\n{click.style('not committed', fg='yellow')}  {time_shown}")
    for prompt in change["prompts"]:
        _print_labelled("asked", prompt["text"])
    for memory in change["decisions"]:
        _print_memory(memory)
    session = change["session"]
    _print_labelled("session", f"{session} ({change['agent']})" if session else "none on record")


def _print_memory(memory: Json) -> None:
    _print_labelled(memory["kind"], f"#{memory['id']} {common.marks(memory)}{common.gist(memory)}")


def _print_labelled(label: str, text: str) -> None:
    lines = [row for paragraph in plain(text).splitlines() for row in textwrap.wrap(paragraph, 96)]
    shown = lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]
    click.echo(f"  {click.style(f'{label:9}', dim=True)}" + f"\n{'':11}".join(shown))
