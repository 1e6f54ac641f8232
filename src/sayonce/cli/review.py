"""Review candidates, conflicts and stale memories, one by one or in bulk."""

import re
import sys
from collections import Counter
from collections.abc import Set

import click

from sayonce.cli import common
from sayonce.cli.common import MEMORY_ID, Json, api, counted, gist, plain, print_json
from sayonce.cli.write import describe_outcome, in_place_of, who_sees
from sayonce.errors import SayonceError

_ACTIONS = ("confirm", "keep", "reword", "reject", "retire", "global", "local")
_ONE_BY_ONE = 3  # More candidates than this are offered as a list.
# By the kind of review: a key, what it says, the action, and whether that is on the other memory.
_REWORD = ("e", "edit", "reword", False)
_CHOICES = {
    "candidate": [("y", "it lasts", "confirm", False), ("n", "it does not", "reject", False), _REWORD],
    "quarantined": [("y", "it is harmless", "confirm", False), ("n", "reject it", "reject", False)],
    "conflict": [("y", "the first holds", "confirm", False), ("n", "the second holds", "confirm", True),
                 ("b", "both hold", "keep", False)],
    "proposal": [("y", "accept the change", "confirm", True), ("n", "keep mine", "keep", False)],
    "retirement": [("y", "retire it", "retire", False), ("n", "keep it", "keep", False)],
}  # fmt: skip
_OTHERWISE = [("y", "it still holds", "keep", False), ("n", "retire it", "retire", False), _REWORD]
_UNDONE = {"results": "As before:", "withdrawn": "Taken out:", "kept": "Changed since, and so kept:"}
_BATCH = 1_000  # As many as the route takes.


@common.command(
    "sayonce review", "sayonce review 12 14 reject", 'sayonce review 12 reword "Use pnpm in web/ only."'
)
@click.argument("words", metavar="[ID... ACTION [TEXT]]", nargs=-1)
@click.option("--reason", default="", help="Why. It is stored with the ruling.")
@click.option("--only", metavar="KEY", help="Answer only this question about it, as `review` lists it.")
@common.in_projects
def review(words: tuple[str, ...], reason: str, only: str | None, place: Json, as_json: bool) -> None:
    """Settle candidates, conflicts and stale memories, or rule on any.

    \b
    confirm  it is right; of two that conflict, it replaces the other; if it had ended, it is back
    keep     leave things as they are
    reword   replace it by TEXT
    reject   it never held; what it replaced comes back
    retire   it no longer holds
    global   it holds in every project
    local    it holds in this project only
    """
    if words:
        ids, action, text = _read(words)
        if action in ("global", "local"):
            answer = _move(ids, action, place)
        elif len(ids) > 1:
            ruling = {"ids": ids, "action": action, "reason": reason, "reviews": [only] if only else None}
            answer = api.post("/reviews", ruling)
        else:
            answer = _rule(ids[0], action, text, reason, only)
        if as_json:
            print_json(answer)
        else:
            click.echo("\n".join(map(_result, answer.get("results", [answer]))))
        return
    waiting = api.get("/reviews", **place)
    if as_json:
        print_json(waiting)
    elif not waiting["results"]:
        if place and api.get("/reviews")["results"]:
            click.echo("Nothing waits for review here. For other projects: sayonce review --all-projects")
        else:
            click.echo("Nothing waits for review.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        many = [memory for memory in waiting["results"] if memory["review"]["kind"] == "candidate"]
        many = many if len(many) > _ONE_BY_ONE else []
        if _go_through([memory for memory in waiting["results"] if memory not in many], reason) and many:
            click.echo(f"{counted(len(many), 'possible rule')}, which no agent is told yet:")
            _choose_in_bulk(many, reason)
    else:
        asked = Counter(one["id"] for memory in waiting["results"] for one in _subjects(memory))
        for memory in waiting["results"]:
            _print_question(memory)
            click.echo(f"  {' | '.join(_commands_for(memory, asked))}")
        click.echo("In a terminal, `sayonce review` asks about each in turn.")


@common.command("sayonce undo")
def undo(as_json: bool) -> None:
    """Take back your last save, ruling, pin or enforcement.

    It may have been made by a command or in the viewer. Run it again to go further back, up to 100 changes.
    What has changed since is kept. It does not cover `forget`, `promote`, imports or changes to projects.
    To take back a rule that was caught in a prompt: `sayonce review ID reject`.
    """
    answer = api.post("/undo", {})
    if as_json:
        print_json(answer)
        return
    click.echo(f"Undid the {answer['action']} ({common.when(answer['time'])}).")
    for name, heading in _UNDONE.items():
        if answer[name]:
            click.echo(heading)
            common.print_memories(answer[name])


def _read(words: tuple[str, ...]) -> tuple[list[int], str, str]:
    """Return the ids, the action and the text. The action may also come before the ids."""
    place = next((place for place, word in enumerate(words) if word.lower() in _ACTIONS), None)
    if place is None:
        raise click.UsageError(f"After the id comes one of: {', '.join(_ACTIONS)}.")
    action, numbers, text = words[place].lower(), words[:place], words[place + 1 :]
    if not numbers:
        numbers, text = (text[:1], text[1:]) if action == "reword" else (text, ())
    if not numbers:
        raise click.UsageError(f"Add the memory's id, as in `sayonce review 12 {action}`.")
    ids = [MEMORY_ID.convert(number, None, click.get_current_context()) for number in numbers]
    if any(text) and action != "reword":
        raise click.UsageError(
            "Put every id before the action. Only reword takes a text; a reason needs --reason."
        )
    if len(ids) > 1 and action == "reword":
        raise click.UsageError(f"Give one id at a time to {action}.")
    return ids, action, " ".join(text).strip()


def _rule(memory_id: int, action: str, text: str, reason: str, only: str | None) -> Json:
    revision = {"action": action, "text": text, "reason": reason, "reviews": [only] if only else None}
    return dict(api.post(f"/memories/{memory_id}/revise", revision))


def _move(ids: list[int], action: str, place: Json) -> Json:
    marks = {"ids": ids, f"make_{action}": True}
    answer = api.request("PATCH", "/memories", marks, **(place if action == "local" else {}))
    if answer["refused"]:
        raise SayonceError("\n".join(answer["refused"]))
    return dict(answer if len(ids) > 1 else answer["results"][0])


def _result(stored: Json) -> str:
    if stored.get("outcome") == "proposed":
        return describe_outcome(stored)
    if stored.get("outcome") == "unchanged":
        return f"#{stored['id']} is as it was."
    if stored["status"] == "superseded":
        return _ended(api.get(f"/memories/{stored['id']}"))
    reviews = api.get(f"/memories/{stored['id']}")["reviews"]
    doubt = any(one["kind"] == "conflict" and not one["settled_at"] for one in reviews)
    team = who_sees(stored) if stored.get("replaced") else ""
    scope = " as a note of today" if stored["kind"] == "note" and stored.get("replaced") else ""
    scope += "" if stored["project"] else " in every project"
    warning = " It may disagree with another: see `sayonce review`." if doubt else ""
    return f"#{stored['id']} stands{scope}{in_place_of(stored)}.{warning}{team}"


def _ended(story: Json) -> str:
    """Say that a memory has ended, what is back in its place, and which files still say it."""
    name = f"#{story['id']}"
    olds = [old for old in story["history"] if old["uid"] in story["replaces"] and not old["retired_at"]]
    back = ", ".join(f"#{old['id']}" for old in olds)
    again = f" In force again: {back}." if back else ""
    if story["origin"] == "team":
        return f"{name} is muted for you. Only {plain(story['author'])} can end it for the team.{again}"
    whom = ", for your team too" if story["shared"] else ""
    said = f"{name} no longer applies{whom}. It stays as history; `sayonce forget` would destroy it.{again}"
    if places := ", ".join(filter(None, [common.place_in_file(story), *story["also_in"]])):
        said += f"\nAgents still read it in {plain(places)}. Delete it there too."
    return said


def _choices(memory: Json) -> list[tuple[str, str, str, bool]]:
    kind, other = memory["review"]["kind"], memory["review"]["other"]
    return _CHOICES.get("retirement" if kind == "proposal" and not other else kind, _OTHERWISE)


def _subjects(memory: Json) -> list[Json]:
    return list(filter(None, (memory, memory["review"]["other"])))


def _commands_for(memory: Json, asked: Counter[int]) -> list[str]:
    """Return the command for each choice. They differ: confirming a memory rejects a proposal on it."""
    only = (
        f" --only {memory['review']['key']}" if any(asked[one["id"]] > 1 for one in _subjects(memory)) else ""
    )
    return [
        f"{label}: sayonce review {(memory['review']['other'] if on_other else memory)['id']} {action}{only}"
        for _, label, action, on_other in _choices(memory)
        if action != "reword"
    ]


def _go_through(memories: list[Json], reason: str) -> bool:
    """Ask about each in turn. Returns False if the user quits."""
    for number, memory in enumerate(memories, 1):
        click.secho(f"{number} of {len(memories)}", dim=True)
        _print_question(memory)
        choices, other = _choices(memory), memory["review"]["other"]
        offered = [*(f"[{key}] {label}" for key, label, _, _ in choices), "[s] skip", "[q] quit"]
        click.echo("  ".join(offered))
        while (pressed := click.getchar().lower()) not in ("s", "q", *(choice[0] for choice in choices)):
            pass
        if pressed == "q":
            return False
        for key, _, action, on_other in choices:
            if key == pressed:
                text = click.prompt("New wording") if action == "reword" else ""
                subject = other if on_other else memory
                try:
                    click.echo(_result(_rule(subject["id"], action, text, reason, memory["review"]["key"])))
                except SayonceError as refusal:  # An earlier answer may have settled it.
                    click.echo(refusal)
        click.echo()
    return True


def _print_question(memory: Json) -> None:
    review = memory["review"]
    click.echo(f"{click.style(review['kind'], fg='yellow')}: {plain(review['evidence'])}")
    for shown in _subjects(memory):
        click.echo(f"  #{shown['id']} {gist(shown)} ({common.when(shown['time'])})")
    if review.get("suspect"):
        click.echo(f"  The suspect words: {plain(review['suspect'][1][:600])}")


def waiting_candidates() -> list[Json]:
    """Return the candidates of all projects: the most repeated first, then the likeliest."""
    return [one for one in api.get("/reviews")["results"] if one["review"]["kind"] == "candidate"]


def offer_from_history(*, ask: bool, but: Set[int] = frozenset()) -> None:
    """Offer the rules that were found in transcripts. Only a person at a terminal accepts any."""
    if not (found := [one for one in waiting_candidates() if one["id"] not in but]):
        return
    click.echo(f"\nYour history holds {counted(len(found), 'possible rule')}, which no agent is told yet.")
    if ask and sys.stdin.isatty() and sys.stdout.isatty():
        _choose_in_bulk(found)
    else:
        click.echo("To accept or reject them: sayonce review --all-projects")


def _choose_in_bulk(candidates: list[Json], reason: str = "") -> None:
    candidates = candidates[:_BATCH]
    several = len({one["project"] for one in candidates}) > 1
    for number, one in enumerate(candidates, 1):
        notes = [plain(one["project"] or "every project")] if several or not one["project"] else []
        notes += [f"said {one['repeats'] + 1} times"] if one["repeats"] else []
        aside = click.style(f" ({', '.join([*notes, one['time'][:10]])})", dim=True)
        click.echo(f"{number:>3}. {gist(one, whole=True)}{aside}")
    chosen = click.prompt(
        "\nAccept which? all, none, or numbers such as 1 3-5",
        default="none",
        value_proc=lambda answer: chosen_numbers(answer, len(candidates)),
    )
    ids = [one["id"] for number, one in enumerate(candidates, 1) if number in chosen]
    others = [one["id"] for one in candidates if one["id"] not in ids]
    if ids:
        results = api.post("/reviews", {"ids": ids, "action": "confirm", "reason": reason})["results"]
        outdated = sum(one["status"] != "active" for one in results)
        note = f" Of those, later rules replace {outdated}." if outdated else ""
        click.echo(f"Accepted {len(ids)}.{note}")
    # Accepting one may have replaced another.
    others = [one["id"] for one in waiting_candidates() if one["id"] in others]
    if others and click.confirm(f"Reject the {len(others)} left?", default=False):
        api.post("/reviews", {"ids": others, "action": "reject", "reason": reason})
        click.echo(f"Rejected {len(others)}.")
    elif others:
        click.echo("They wait in `sayonce review --all-projects`.")


def chosen_numbers(answer: str, count: int) -> set[int]:
    answer = answer.strip().lower()
    chosen: set[int] = set()
    for part in {"all": f"1-{count}", "none": ""}.get(answer, answer).replace(",", " ").split():
        span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not (span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= count):
            raise click.UsageError(f"Answer all, none, or numbers from 1 to {count}.")
        chosen.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return chosen
