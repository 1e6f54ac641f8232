"""Commands that wire agents to sayonce, check that wiring, undo it, and upgrade sayonce."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path

import click

from sayonce.agents import AGENTS
from sayonce.agents.base import Agent
from sayonce.agents.wiring import Purpose
from sayonce.cli import common
from sayonce.cli.backfill import offer_backfill
from sayonce.cli.common import Json, agreed, api, plain, print_json, print_table
from sayonce.cli.curate import offer_curator, turn_curator_on
from sayonce.cli.daemon import stop_daemon
from sayonce.cli.move import offer_imports
from sayonce.edge import VERSION, launchers, paths, web
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.install import engine, probes, status
from sayonce.install import upgrade as upgrading
from sayonce.install.engine import SettingsEdit
from sayonce.install.files import SettingsError
from sayonce.install.probes import check

_YES = click.option("-y", "--yes", is_flag=True, help="Answer yes to every question.")
_APPROVAL = "Let agents use sayonce's memory tools without asking you each time?"
_WATCHING = (
    "Its daemon also reads the new transcripts of your agents, and the commits of the projects that they\n"
    "work in. All of it stays on this machine; `sayonce config` has the switches."
)
_NEXT_WITH_AGENT = (
    'Start a new session, and say something like "From now on, use pnpm, not npm."\n'
    "The next one will know. Run `sayonce` to see what was kept."
)
_NEXT_WITHOUT = 'Try `sayonce save "Use pnpm, not npm"`, then `sayonce search pnpm`.'
_AGENT_NAMES = click.argument(
    "names", nargs=-1, type=click.Choice(list(AGENTS), case_sensitive=False), metavar="[AGENT]..."
)
_WAS_PAUSED = "paused before"  # In the mark of an uninstall: the pause is the user's own.


@click.command(
    epilog=f"Agents: {', '.join(AGENTS)}.\n\n"
    + common.examples("sayonce install", "sayonce install claude-code codex --yes")
)
@_AGENT_NAMES
@_YES
@click.option("--no-backfill", is_flag=True, help="Do not offer to read past sessions and commits.")
@click.option("--curate", is_flag=True, help="Let your agent's model find the rules in your prompts.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@common.as_json
def install(
    names: tuple[str, ...], yes: bool, no_backfill: bool, curate: bool, dry_run: bool, as_json: bool
) -> None:
    """Wire your agents to sayonce, and start the daemon."""
    home, report = paths.home(), _report(as_json)
    agents = [
        agent for agent in AGENTS.values() if (agent.name in names if names else status.is_found(agent))
    ]
    if not agents:
        click.echo("Found no coding agent here. Once there is one, run `sayonce install` again.")
    plans, errors = _plans(agents, home)
    planned = [change for changes in plans.values() for change in changes]
    if planned:
        click.echo("sayonce would add to these files, and leave the rest of them as it is:\n")
        _print_changes(planned)
        click.echo(f"{_WATCHING}\n")
    if not dry_run:
        chosen, approve = _choose(plans, yes, named=bool(names))
        if plans and not chosen and sys.stdin.isatty():  # A person said no, which covers the watchers too.
            click.echo("Nothing was changed, and the daemon was not started.")
        else:
            _start_daemon(home)
            errors += _wire(chosen, home, approve)
            if not no_backfill:  # First, so that a project which is left out is not imported either.
                offer_backfill(yes, status.wired_agents(home))
            offer_imports(yes)
            if curate:
                turn_curator_on()
            elif any(agent.name in ("claude-code", "codex") for agent in agents):
                offer_curator(yes)
            _say_what_is_next(home)
    report(_outcome(planned, home))
    _raise_all(errors)


@common.command("sayonce uninstall", "sayonce uninstall codex")
@_AGENT_NAMES
@_YES
def uninstall(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Take sayonce out of these agents' settings, or all. Memories are kept."""
    if web.calling_agent():  # It would lift every enforced rule.
        raise SayonceError("Only the user uninstalls sayonce. Ask them to, in their terminal.")
    home, report = paths.home(), _report(as_json)
    chosen = names or tuple(AGENTS)
    was_wired = status.wired_agents(home)
    changes, errors = engine.plan_undo(home, chosen)
    if changes:
        click.echo("sayonce would take its own entries out of these files:\n")
        _print_changes(changes)
        if not (yes or agreed("Go ahead?", required=True)):
            report(_outcome(changes, home))
            return
    errors += engine.undo(engine.plan_undo(home, chosen)[0], home, chosen)
    is_whole = not names or (bool(was_wired) and set(was_wired) <= set(names))
    if is_whole:
        _stop_recording(home)
    if is_whole and not errors:
        click.echo("sayonce is unwired, and its daemon is stopped. Restart any agent that is open.")
    elif not errors:
        titles = ", ".join(AGENTS[name].title for name in dict.fromkeys(names))
        click.echo(f"Unwired: {titles}. Restart what is open." if changes else f"Not wired: {titles}.")
    for agent in filter(status.has_plugin, (AGENTS[name] for name in chosen)):
        click.echo(f"{agent.title} still has the plugin. Remove it there with `/plugin uninstall sayonce`.")
    if is_whole and Path(home, paths.DATABASE).exists():
        click.echo(
            f"Your memories stay in {common.short_path(Path(home))}. Delete that folder to destroy them."
        )
    if is_whole and (program := Path(sys.prefix)).match("sayonce/venv"):  # Where install.sh puts it.
        folder = shlex.quote(str(program.parent))
        click.echo(f"To remove the program too: rm -r {folder} ~/.local/bin/sayonce")
    report(_outcome(changes, home))
    _raise_all(errors)


@common.command("sayonce upgrade")
def upgrade(as_json: bool) -> None:
    """Reinstall from where sayonce came from, and restart the daemon."""
    origin, report = upgrading.source(), _report(as_json)
    click.echo(f"Upgrading sayonce {VERSION} from {origin.requirement}.")
    if pulled := upgrading.pull(origin):
        click.echo(pulled)
    if sys.platform == "win32":  # It cannot replace a library that is loaded.
        stop_daemon()
    upgrading.reinstall(origin)
    stop_daemon()
    for arguments in (["--version"], ["doctor"]):  # In a new process, since this one is the old code.
        subprocess.run([sys.executable, "-P", "-m", "sayonce.cli", *arguments], stdout=sys.stdout)
    if not (daemon := web.running(paths.home())):
        raise SayonceError(
            f"The new version is installed, but did not start. See {web.log_of(paths.home())}."
        )
    report({"source": origin.requirement, "previous": VERSION, "version": daemon["version"]})


def _report(as_json: bool) -> Callable[[Json], None]:
    """Return the function that prints the outcome. With --json, earlier output goes to standard error."""
    talk = click.get_current_context().with_resource(ExitStack())
    if as_json:
        talk.enter_context(redirect_stdout(sys.stderr))

    def report(outcome: Json) -> None:
        talk.close()
        if as_json:
            print_json(outcome)

    return report


def _outcome(planned: Sequence[SettingsEdit], home: str) -> Json:
    files = [{"agent": change.receipt.agent, "path": str(change.file.path)} for change in planned]
    return {"planned": files, "agents": status.wiring_status(home)}


def _plans(agents: Sequence[Agent], home: str) -> tuple[dict[Agent, list[SettingsEdit]], list[SettingsError]]:
    plans, errors = {}, []
    for agent in agents:
        try:
            if changes := engine.plan(agent, home, approve=True):
                plans[agent] = changes
            else:
                click.echo(f"{agent.title} is already wired. {status.hook_problem(agent)}".strip())
        except SettingsError as error:
            errors.append(error)
    return plans, errors


def _choose(plans: dict[Agent, list[SettingsEdit]], yes: bool, *, named: bool) -> tuple[list[Agent], bool]:
    """Return the agents to wire, and whether to pre-approve our tools in them."""
    purposes = {purpose for changes in plans.values() for change in changes for purpose in change.purposes}
    if purposes - {Purpose.APPROVAL} and not (yes or agreed("Go ahead?", required=named)):
        return [], False
    return list(plans), Purpose.APPROVAL in purposes and (yes or agreed(_APPROVAL))


def _start_daemon(home: str) -> None:
    if web.started(home)["version"] == VERSION:  # Those of a newer installation stay.
        launchers.write(home)
    if (mark := Path(home, paths.UNINSTALLED)).exists():
        try:
            if mark.read_text("utf-8") != _WAS_PAUSED:
                api.post("/resume")
        except NotAllowedError:  # An agent is installing.
            click.echo(
                "Capture has been paused since `uninstall`. In your terminal, run `sayonce resume`.", err=True
            )
        mark.unlink(missing_ok=True)


def _stop_recording(home: str) -> None:
    """Pause capture and sync, and stop the daemon. That holds if a later command starts it again."""
    mark = Path(home, paths.UNINSTALLED)
    if Path(home, paths.DATABASE).exists() and not mark.exists():
        mark.touch(0o600)
        with suppress(SayonceError):  # A daemon that cannot start records nothing either.
            if api.get("/status")["paused"]:
                mark.write_text(_WAS_PAUSED, "utf-8")
            else:
                api.post("/pause")
    engine.remove_launchers(home)
    stop_daemon()


def _wire(agents: Sequence[Agent], home: str, approve: bool) -> list[SettingsError]:
    errors = []
    for agent in agents:
        try:  # Planned again, because a running agent may have saved its settings during the question.
            engine.apply(engine.plan(agent, home, approve=approve), home)
        except SettingsError as error:
            errors.append(error)
        else:
            click.echo(f"{agent.title} is wired. {status.hook_problem(agent) or agent.advice}".strip())
    return errors


def _say_what_is_next(home: str) -> None:
    wired = any(row["wired"] for row in status.wiring_status(home))
    click.echo(f"\nThe daemon is running. {_NEXT_WITH_AGENT if wired else _NEXT_WITHOUT}")


def _print_changes(changes: Sequence[SettingsEdit]) -> None:
    rows, previous = [], ""
    for change in changes:
        title = AGENTS[change.receipt.agent].title
        heading = "" if title == previous else title
        rows.append([f"  {heading}", common.short_path(change.file.path), ", ".join(change.purposes)])
        previous = title
    print_table(rows)
    click.echo()


def _raise_all(errors: Sequence[SettingsError]) -> None:
    if errors:
        raise SayonceError("\n".join(map(str, errors)))


@common.command("sayonce doctor", "sayonce doctor --repair")
@click.option("--repair", is_flag=True, help="First mend the store, and any wiring that is incomplete.")
def doctor(repair: bool, as_json: bool) -> None:
    """Check that memory is captured and served, end to end."""
    home = paths.home()
    repairs = _repair(home) if repair else []
    checks, unhooked_prompts = _daemon_checks(home)
    checks += [*_agent_checks(home, unhooked_prompts)]
    checks += _instruction_checks() if checks[0]["ok"] else []
    failed = sum(not one["ok"] for one in checks)
    if as_json:
        print_json({"ok": not failed, "checks": checks, "repairs": repairs})
    else:
        for line in repairs:
            click.echo(plain(line))
        width = max(len(one["name"]) for one in checks)
        for one in checks:  # Not a table, which would cut off the cure.
            mark = click.style("ok  ", fg="green") if one["ok"] else click.style("FAIL", fg="red")
            mark = click.style("note", fg="yellow") if one.get("note") else mark
            click.echo(f"{mark}  {one['name']:{width}}  {plain(one['detail'])}")
    if failed:
        raise SayonceError(f"{common.counted(failed, 'check')} failed. Each says what to do.")


def _repair(home: str) -> list[str]:
    from sayonce.daemon.repair import repair  # Slow to import, and seldom needed.

    stop_daemon()  # The next one writes the launchers anew.
    return [*repair(home), *status.complete_wiring(home)]


def _daemon_checks(home: str) -> tuple[list[Json], dict[str, list[float]]]:
    """Return the checks, and the times of each agent's prompts for which no hook ran."""
    try:
        daemon = web.started(home)
        inside = api.get("/internal/diagnosis")
    except (OSError, SayonceError) as error:
        return [check("daemon", False, str(error))], {}
    running = check("daemon", True, f"version {daemon['version']}, pid {daemon['pid']}, {daemon['url']}")
    if paths.disabled(paths.home()):
        probed = [check("hook", False, "SAYONCE_DISABLED is set in this shell. Unset it.")]
    else:
        probed = [probes.hook(home), probes.bridge(home)]
    return [running, *inside["checks"], *probed], inside.get("unhooked_prompts", {})


def _instruction_checks() -> list[Json]:
    """Return the files that bear on this folder, and a note on each waste. None of that is a failure."""
    try:
        found = api.get("/instructions", cwd=paths.current_folder())
    except SayonceError as error:
        return [check("instructions", True, str(error)) | {"note": True}]
    files = ", ".join(f"{name} ({common.counted(rules, 'rule')})" for name, rules in found["files"].items())
    notes = [check("instructions", True, finding) | {"note": True} for finding in found["findings"]]
    return [check("instructions", True, files), *notes] if files else notes


def _agent_checks(home: str, unhooked_prompts: dict[str, list[float]]) -> list[Json]:
    checks = []
    for row in status.wiring_status(home):
        if row["found"] or row["wired"] or row["problem"]:
            state = "wired" if row["wired"] else f"not wired; `sayonce install {row['agent']}` would do that"
            agent, problem = AGENTS[row["agent"]], row["problem"]
            if row["wired"] and not problem:
                problem = status.silence(agent, home, unhooked_prompts.get(agent.name, []))
            checks.append(check(agent.title, not problem, problem or state))
    return checks or [check("agents", True, "none was found; once there is one, run `sayonce install`")]
