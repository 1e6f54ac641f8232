"""Commands that save, mark and forget memories."""

import sys
from pathlib import Path

import click

from sayonce.cli import common
from sayonce.cli.common import MEMORY_ID, Json, api, counted, print_json, print_memories
from sayonce.edge import paths
from sayonce.edge.files import decode
from sayonce.errors import SayonceError

_IDS = click.argument("ids", metavar="ID...", nargs=-1, required=True, type=MEMORY_ID)


@common.command(
    'sayonce save "Use pnpm, never npm."', 'sayonce save "Staging is on port 7300." --replaces 12'
)
@click.argument("text", nargs=-1, required=True)
@click.option("-t", "--title", default="", help="By default, the text's first line.")
@click.option(
    "-T", "--kind", "--memory-type", "kind", metavar="KIND",
    help="rule, feedback, decision, security or note. By default, its wording decides.",
)  # fmt: skip
@click.option("--tags", default="", metavar="A,B", help="Tags, separated by commas.")
@click.option("--global", "everywhere", is_flag=True, help="It holds in every project.")
@click.option(
    "--path", "paths", metavar="GLOB", multiple=True,
    help="It holds only for these files, from the project's root. Quote the glob.",
)  # fmt: skip
@click.option("--private", is_flag=True, help="Do not share it with the project's team.")
@click.option("--replaces", type=MEMORY_ID, multiple=True, help="A memory that this one outdates.")
@common.in_project
def save(
    text: tuple[str, ...],
    title: str,
    kind: str | None,
    tags: str,
    everywhere: bool,
    paths: tuple[str, ...],
    private: bool,
    replaces: tuple[int, ...],
    place: Json,
    as_json: bool,
) -> None:
    """Save a memory yourself. A TEXT of - is read from standard input."""
    if everywhere and "project" in place:
        raise click.UsageError("Give --project or --global, not both.")
    words = _standard_input() if text == ("-",) else " ".join(text)
    draft: Json = {"text": words, "title": title, "kind": kind, "tags": tags.split(","), "replaces": replaces}
    draft |= {"paths": paths, "everywhere": everywhere, "private": private}
    stored = api.post("/memories", draft, **place)
    common.report(stored, as_json, describe_outcome(stored))


@common.command("sayonce forget 12", "sayonce forget 12 31 --confirm")
@_IDS
@click.option("--confirm", is_flag=True, help="Do it. Without this, only show what would go.")
def forget(ids: tuple[int, ...], confirm: bool, as_json: bool) -> None:
    """Destroy memories, and their words wherever they were copied."""
    if confirm:
        answer = api.post("/forget", {"ids": ids})
        told = f"Forgot {counted(len(answer['forgotten']), 'memory', 'memories')}."
        if left := ", ".join(f"#{number}" for number in answer["remaining"]):
            told += f" Related, but not copies, and so kept: {left}."
        common.report(answer, as_json, told)
        return
    plan = api.post("/forget/plan", {"ids": ids})
    if as_json:
        print_json({"forgotten": []} | plan)
    else:
        _print_plan(plan)
    raise SayonceError("Nothing was forgotten. Add --confirm to do what is listed, which cannot be undone.")


def _print_plan(plan: Json) -> None:
    headings = {
        "results": "To destroy:",
        "blanked": "Copies to blank, as they will read:",
        "remaining": "To keep, unless you name them too:",
    }
    for name, heading in headings.items():
        if plan[name]:
            click.echo(heading)
            print_memories(plan[name])
    if plan["events"] or plan["remaining_events"]:
        click.echo(f"Raw events: {plan['events']} to blank, {plan['remaining_events']} to keep.")


@common.command("sayonce pin 12", "sayonce pin 12 --off")
@_IDS
@click.option("--off", is_flag=True, help="Unpin.")
def pin(ids: tuple[int, ...], off: bool, as_json: bool) -> None:
    """Keep memories in every briefing, and never clean them up."""
    _mark(ids, {"pinned": not off}, as_json)


@common.command("sayonce enforce 12", "sayonce enforce 12 --off")
@_IDS
@click.option("--off", is_flag=True, help="Only remind again.")
def enforce(ids: tuple[int, ...], off: bool, as_json: bool) -> None:
    """Make a rule refuse the calls that would break it.

    If the rule asks for a step, such as running the tests, an agent that leaves it out is stopped once.
    """
    _mark(ids, {"enforced": not off}, as_json)


@common.command("sayonce promote 12", "sayonce promote 12 31 --to CLAUDE.md --confirm")
@_IDS
@click.option("--to", default="", metavar="FILE", help="By default, the file that most agents load.")
@click.option("--confirm", is_flag=True, help="Do it. Without this, only show the diff.")
def promote(ids: tuple[int, ...], to: str, confirm: bool, as_json: bool) -> None:
    """Write rules into an instruction file, such as AGENTS.md."""
    answer = api.post("/promote", {"ids": ids, "to": to, "confirm": confirm}, cwd=paths.current_folder())
    file = common.short_path(Path(answer["file"]))
    if answer["written"]:
        readers = ", ".join(answer["loaded_by"]) or "none"
        outcome = f"Wrote {file}. Agents that load it: {readers}. Others are still briefed."
        outcome += "\nTo take it back, edit the file: `sayonce undo` does not."
    else:
        outcome = (
            "Nothing was written. Add --confirm to do that." if answer["diff"] else f"{file} has it already."
        )
    common.report(answer, as_json, common.plain(f"{answer['diff']}\n\n{outcome}".lstrip()))


def describe_outcome(stored: Json) -> str:
    name = f"#{stored['id']}"
    shared = " It is shared with your team." if stored["shared"] else ""
    match stored["outcome"]:
        case "forgotten":
            return "Not saved: this was forgotten a moment ago."
        case "unchanged":
            return f"Already known as {name}.{shared}"
        case "repeated":
            return f"Already known as {name}, which you have now said {stored['repeats'] + 1} times.{shared}"
        case "proposed":
            return (
                f"Proposed ({name}). It would change the user's own memory, so it waits for `sayonce review`."
            )
    place = f"in {common.plain(stored['project'])}" if stored["project"] else "for every project"
    if globs := stored["details"].get("paths"):
        place += f", only for {common.plain(', '.join(globs))}"
    status = "" if stored["status"] == "active" else f"{stored['status']} "
    return f"Saved {status}{stored['kind']} {name} {place}{in_place_of(stored)}.{who_sees(stored)}"


def in_place_of(stored: Json) -> str:
    olds = [api.get(f"/memories/{old}") for old in stored.get("replaced", ())]
    named = " and ".join(f'#{old["id"]} "{common.gist(old)[:70].rstrip(".")}"' for old in olds)
    lifted = any(old["details"].get("was_enforced") for old in olds) and not stored["enforced"]
    again = (
        f". That was enforced, and this is not. To enforce it: sayonce enforce {stored['id']}"
        if lifted
        else ""
    )
    return named and f", in place of {named}{again}"


def who_sees(stored: Json) -> str:
    """Return a sentence on what the team gets of a new memory, or nothing if no team is concerned."""
    olds, number = [api.get(f"/memories/{old}") for old in stored.get("replaced", ())], stored["id"]
    theirs = next((old for old in olds if old["origin"] == "team"), None)
    if stored["shared"] and theirs:
        author = common.plain(theirs["author"])
        return f" It holds for you. What it changes goes to {author} as a proposal."
    if stored["shared"]:
        return f" It is shared with your team; to take it back: sayonce share {number} --off"
    if stored["origin"] != "team" and (old := theirs or next((old for old in olds if old["shared"]), None)):
        return f" It is private, so your team still has #{old['id']}. To share it: sayonce share {number}"
    return " It is private." if stored["details"].get("private") and not olds else ""


def _mark(ids: tuple[int, ...], marks: Json, as_json: bool) -> None:
    """Set the marks on each memory. One that is refused does not stop the others."""
    answer = api.request("PATCH", "/memories", marks | {"ids": ids})
    memories, refusals = answer["results"], answer["refused"]
    if memories and as_json:
        print_json({"results": memories})
    elif memories:
        print_memories(memories)
        for memory in memories if marks.get("enforced") else ():
            story, name = api.get(f"/memories/{memory['id']}"), f"#{memory['id']}"
            if refused := common.triggers(story, "refuses"):
                click.echo(f"{name} now refuses: {common.plain(refused)}.")
            if asked := common.triggers(story, "asks"):
                click.echo(f"{name} now asks you before: {common.plain(asked)}.")
                click.echo(
                    "Claude Code shows the question. Other agents, and headless runs, are refused the call."
                )
            _print_steps(name, memory["trial"])
    if refusals:
        raise SayonceError("\n".join(refusals))


def _print_steps(name: str, trial: Json) -> None:
    if not trial["steps"]:
        return
    click.echo(f"{name} now checks that the agent runs: {common.plain('; '.join(trial['steps']))}.")
    click.echo(
        "If it does not, it is told once: at the call that the step must precede, or when its turn ends."
    )
    if not trial["turns"]:
        click.echo("No turn from before you said it is recorded, so this could not be tried out.")
        return
    last = "including" if trial["last"] else "but not in"
    found = f"{trial['skipped']} of {counted(trial['turns'], 'turn', 'turns')}"
    click.echo(
        f"Tried on the session where you said it: the step was missing in {found}"
        + (f", {last} the one just before." if trial["skipped"] else ". Any script counts as the step.")
    )


def _standard_input() -> str:
    try:
        return decode(sys.stdin.buffer.read()).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise SayonceError("The input is not UTF-8 text, so nothing was saved. Convert it first.") from error
