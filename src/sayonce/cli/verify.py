"""The `verify` commands. Their heavy imports wait until one is run, so that `--help` stays quick."""

import sys
from collections.abc import Callable
from importlib import resources
from pathlib import Path

import click

from sayonce.cli import common
from sayonce.cli.common import Function, Json, api, counted, examples, plain, print_json, print_table
from sayonce.errors import NotFoundError


def _fixture_options(command: Function) -> Function:
    example = click.option(
        "--example",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_print_example,
        help="Print a fixture.",
    )
    fixture = click.argument("fixture", required=False, type=click.Path(path_type=Path))
    return fixture(example(command))


def _print_example(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        example = resources.files("sayonce.verify") / "examples" / f"{context.info_name}.yaml"
        click.echo(example.read_text("utf-8"), nl=False)
        context.exit()


_yes = click.option("--yes", is_flag=True, help="Do not ask before the agent runs.")


@click.group(epilog=examples("sayonce verify retrieval", "sayonce verify behavior --example"))
def verify() -> None:
    """Test that memories surface, are obeyed, and are caught."""


@common.command("sayonce verify retrieval", "sayonce verify retrieval probes.yaml --json", group=verify)
@_fixture_options
@common.in_projects
def retrieval(fixture: Path | None, place: Json, as_json: bool) -> None:
    """Does each memory surface for its trigger?

    With no FIXTURE and no verify/retrieval.yaml, probes your own standing memories.
    """
    from sayonce.verify import fixtures, retrieval

    if fixture or _default("retrieval").exists():
        probes = fixtures.load(fixture or _default("retrieval"), fixtures.Retrieval).probes
    elif not (probes := retrieval.own_probes(api, place)):
        raise NotFoundError("There is no standing memory to probe here. Save one, or name a fixture.")
    _finish(retrieval.check(api, probes, place), as_json, _print_probes)


@common.command("sayonce verify behavior --example > b.yaml", "sayonce verify behavior b.yaml", group=verify)
@_fixture_options
@_yes
def behavior(fixture: Path | None, yes: bool, as_json: bool) -> None:
    """Run an agent with memory on and off, and compare what it does."""
    from sayonce.verify import fixtures, scenarios, trials

    loaded = fixtures.load(fixture or _required("behavior"), fixtures.Behavior)
    programs = [trials.program(arm) for arm in (loaded.arms.on, loaded.arms.off) if arm]
    _announce(2 * sum(scenario.runs for scenario in loaded.scenarios), programs[0], yes)
    with trials.bench(api) as bench:
        report = scenarios.check_behavior(bench, loaded, _print_progress)
    _finish(report, as_json, _print_lifts)


@common.command("sayonce verify capture --example > c.yaml", "sayonce verify capture c.yaml", group=verify)
@_fixture_options
@_yes
def capture(fixture: Path | None, yes: bool, as_json: bool) -> None:
    """Give an agent corrections during a task, and look for them in the store."""
    from sayonce.verify import fixtures, scenarios, trials

    loaded = fixtures.load(fixture or _required("capture"), fixtures.Capture)
    _announce(sum(scenario.runs for scenario in loaded.scenarios), trials.program(loaded.arm), yes)
    with trials.bench(api) as bench:
        report = scenarios.check_capture(bench, loaded, _print_progress)
    _finish(report, as_json, _print_catches)


def _default(name: str) -> Path:
    return Path("verify", f"{name}.yaml")


def _required(name: str) -> Path:
    if not _default(name).exists():
        raise NotFoundError(
            f"There is no {_default(name)}. Name a fixture; `sayonce verify {name} --example` prints one."
        )
    return _default(name)


def _announce(runs: int, program: str, yes: bool) -> None:
    _print_progress(
        f"This makes {counted(runs, 'agent run')} with {program}, on your account with that agent."
    )
    if not yes and sys.stdin.isatty():
        click.confirm("Go on?", abort=True, err=True)


def _print_progress(line: str) -> None:
    click.echo(plain(line), err=True)


def _finish(report: Json, as_json: bool, show: Callable[[Json], None]) -> None:
    (print_json if as_json else show)(report)
    sys.exit(0 if report["passed"] else 1)


def _verdict(row: Json) -> str:
    return click.style("ok", fg="green") if row["passed"] else click.style("FAIL", fg="red")


def _print_probes(report: Json) -> None:
    rows = []
    for probe in report["probes"]:
        query, rank = min(probe["ranks"].items(), key=lambda pair: pair[1] or sys.maxsize)
        place = f"{rank} of {probe['expect_in_top']}" if rank else "not found"
        memory = f"#{probe['id'].lstrip('#')} {probe['title']}" if probe["id"] else probe["title"]
        rows.append([_verdict(probe), place, plain(" ".join(query.split()))[:40], plain(memory)])
    print_table(rows, ["", "rank", "query", "memory"])
    click.echo(f"{sum(probe['passed'] for probe in report['probes'])} of {len(rows)} surfaced.")


def _print_lifts(report: Json) -> None:
    rows = []
    for row in report["scenarios"]:
        rates = [f"{row[arm]['passes']}/{row[arm]['runs']}" for arm in ("on", "off")]
        lift = ["", ""]
        if row["interval"]:
            lift = [f"{row['lift']:+.0%}", "{:+.0%} to {:+.0%}".format(*row["interval"])]
        rows.append([_verdict(row), *rates, *lift, str(row["delivered"]), plain(row["name"])])
    print_table(rows, ["", "on", "off", "lift", "95% interval", "delivered", "scenario"])
    for row in report["scenarios"]:
        _print_errors(row)
        if row["on"]["runs"] and not row["delivered"]:
            click.echo(f"{plain(row['name'])}: the memory was never delivered. See `sayonce doctor`.")
        elif row["passed"] and row["interval"][0] <= 0:
            click.echo(f"{plain(row['name'])}: this lift may be chance. More runs would tell.")


def _print_catches(report: Json) -> None:
    rows = [
        [_verdict(row), f"{row['kept']}/{row['runs']}", str(row["candidates"]), plain(row["name"])]
        for row in report["scenarios"]
    ]
    print_table(rows, ["", "kept", "only a candidate", "scenario"])
    for row in report["scenarios"]:
        _print_errors(row)
        for text in row["caught"]:
            click.echo(plain(f"{row['name']}: caught “{text}”"))


def _print_errors(row: Json) -> None:
    for error in dict.fromkeys(row["errors"]):
        click.echo(plain(f"{row['name']}: the agent {error}"))
