"""Commands that start, stop and report on the daemon."""

import sys
from pathlib import Path

import click

from sayonce.cli import common
from sayonce.cli.common import Json, api, counted, plain, print_json
from sayonce.daemon import lock
from sayonce.edge import VERSION, paths, spool, web
from sayonce.errors import UnavailableError


@common.command("sayonce start -d")
@click.option("-d", "--daemon", "detach", is_flag=True, help="In the background. Otherwise it runs here.")
def start(detach: bool, as_json: bool) -> None:
    """Start the daemon. Any hook or command that needs it does that too."""
    if detach or web.running(paths.home()):
        state = api.get("/status")
        common.report(state, as_json, f"The daemon is running (pid {state['pid']}, {state['url']}).")
        return
    from sayonce.daemon.main import run

    if run(Path(paths.home()), echo=True):
        raise UnavailableError(paths.trouble(paths.home()) or "The daemon could not start.")


@common.command("sayonce stop")
def stop(as_json: bool) -> None:
    """Stop the daemon, until the next hook or command. See also `pause`."""
    stopped = stop_daemon()
    sentence = "Stopped." if stopped else "The daemon was not running."
    common.report({"running": False, "stopped": stopped}, as_json, sentence)


def stop_daemon() -> bool:
    return lock.stop_holder(Path(paths.home()))


@common.command("sayonce status", "sayonce status --wait --json")
@click.option("--wait", is_flag=True, help="Start the daemon, and return once nothing is pending.")
def status(wait: bool, as_json: bool) -> None:
    """Tell whether the daemon is running and well."""
    state = wait_until_settled() if wait else _state()
    if as_json:
        print_json(state)
        return
    if not state["running"]:
        click.echo("The daemon is not running. The next hook or command starts it.")
    facts = {
        "daemon": state["running"]
        and f"running, pid {state['pid']}, version {state['version']}, {state['url']}",
        "capture": state.get("paused") and "paused; `sayonce resume` starts it again",
        "embedder": state["embedder"],
        "because": state.get("fallback"),
        "stored": state["running"] and _stored(state),
        "pending": ", ".join(f"{count:,} {job}" for job, count in state["backlog"].items()),
        **{
            name.replace("_", " "): _flat(value)
            for name, value in state.items()
            if isinstance(value, dict) and name not in ("backlog", "megabytes")
        },
    }
    common.print_facts(facts)
    _print_problems(state)


def wait_until_settled() -> Json:
    while not (state := api.get("/status", wait=2)).pop("settled"):
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[KWaiting for {state['pending']:,} pending", nl=False, err=True)
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)
    return dict(state)


def overview() -> None:
    """Print how this project stands, and the likely next step. This is bare `sayonce`."""
    from sayonce.install.status import wiring_status

    project, state = api.get("/internal/project", cwd=paths.current_folder()), api.get("/status")
    click.secho(plain(project["name"]), bold=True, nl=False)
    counts = api.get("/internal/counts", cwd=paths.current_folder())  # The global ones apply here too.
    rules = counted(counts["standing"], "rule or decision", "rules and decisions")
    if counts["candidates"]:
        waiting = f"{counted(counts['candidates'], 'possible rule')} waiting for review"
        rules = f"{rules}, {waiting}" if counts["standing"] else waiting
    click.echo(
        f": {rules}, and {counted(counts['memories'] - counts['standing'], 'memory', 'memories')} of the work"
    )
    standing = api.get("/internal/rules", cwd=paths.current_folder(), limit=5)
    common.print_memories(standing["results"])
    if counts["standing"] > len(standing["results"]):
        click.secho("The rest: sayonce list --kind rule,feedback,decision,security,skill", dim=True)
    _print_problems(state)
    agents = wiring_status(paths.home())
    steps = [
        (not any(agent["wired"] for agent in agents), "sayonce install", "no agent is wired"),
        (any(agent["problem"] for agent in agents), "sayonce doctor", "an agent's hooks are not working"),
        (state["paused"], "sayonce resume", "capture is paused"),
        (project["excluded"], "sayonce projects exclude --undo", "this project is excluded"),
        (counts["reviews"], "sayonce review", f"{counted(counts['reviews'], 'question')} in all"),
        (not project["memories"], "sayonce backfill", "read this project's commits and sessions"),
        (True, "sayonce ui", "see what your agents know, and correct it"),
    ]
    command, why = next((command, why) for due, command, why in steps if due)
    click.echo(f"\nNext: {click.style(command, bold=True)} ({why})")


def _state() -> Json:
    home = paths.home()
    if web.running(home):
        return dict(api.get("/status"))
    spooled = len(spool.waiting(home))
    unknown = dict.fromkeys(["pid", "url", "embedder", "events", "memories"])
    return {"running": False, **unknown, "version": VERSION, "pending": spooled} | {
        "backlog": {"spool": spooled} if spooled else {},
        "troubles": list(filter(None, [paths.trouble(home)])),
    }


def _stored(state: Json) -> str:
    sizes = state.get("megabytes", {})
    parts = ", ".join(f"{name} {size:,.1f}" for name, size in sizes.items() if size)
    memories = counted(state["memories"], "memory", "memories")
    total = f"{memories}, {counted(state['events'], 'event')}, {sum(sizes.values()):,.1f} MB"
    return f"{total} ({parts})" if parts else total


def _flat(values: Json) -> str:
    causes = {"skipped_rows": " (damaged, oversized or of an unknown kind)"}
    return ", ".join(
        f"{name.replace('_', ' ')} {value}{causes.get(name, '')}"
        for name, value in values.items()
        if value not in (None, "")
    )


def _print_problems(state: Json) -> None:
    for trouble in state["troubles"]:
        click.secho(f"! {plain(trouble)}", fg="yellow")
