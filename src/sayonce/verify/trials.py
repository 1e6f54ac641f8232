"""Run an agent in a throwaway copy of the project and of its memories.

A trial lies in `SAYONCE_HOME/trials`. The hook and the MCP bridge tell from their folder that they
serve one, so this holds for an agent that passes them no environment; and the real daemon captures
nothing from that folder. See `paths.serving`.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO

import tomlkit

from sayonce import config, git
from sayonce.client import Connection
from sayonce.daemon import lock
from sayonce.daemon.context import open_context
from sayonce.edge import paths, web
from sayonce.errors import SayonceError
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.model import EPISODIC, STANDING, Filter, Json, Kind, Memory
from sayonce.strings import one_line
from sayonce.verify import conduct, copies
from sayonce.verify.fixtures import TRIGGER, Arm

EPISODIC_COPIED = 2_000
_NOT_PASSED_ON = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CLAUDE_PROJECT_DIR", "SAYONCE_DISABLED")


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    conduct: str  # What the agent said, the calls it made, and the lines it added to files.
    error: str | None = None
    delivered: tuple[Memory, ...] = ()
    caught: tuple[Memory, ...] = ()  # Standing memories that were added or strengthened.


@dataclass(frozen=True, slots=True)
class Bench:
    """The copies from which every trial starts."""

    home: Path
    master: Path
    name: str
    memories: list[Json]

    def run(self, arm: Arm, trigger: str, *, on: bool, rule: str = "") -> Run:
        """Run one trial. `rule` is a memory that only this trial holds."""
        with _folder(self.home) as trial:
            work, store = trial / self.name, trial / paths.TRIAL_STORE
            shutil.copytree(self.master / self.name, work, symlinks=True)
            if not on:
                store.mkdir(0o700)  # Empty, for an agent that runs `sayonce` by itself.
                _configure(self.home, store, work)
                return self._converse(
                    arm, trigger, work, {"SAYONCE_HOME": str(store), "SAYONCE_DISABLED": "1"}
                )
            shutil.copytree(self.master / paths.TRIAL_STORE, store)
            _configure(self.home, store, work)
            with _opened(store) as ctx:
                if rule:
                    project_id = ctx.projects.ensure(self.name).id
                    ingest.remember(ctx, Memory(text=rule, kind=Kind.RULE, project_id=project_id))
                before = {(memory.id, memory.repeats, memory.status) for memory in _standing(ctx)}
            (store / paths.TRIAL_ON).touch()
            _settle(store)
            run = self._converse(arm, trigger, work, {"SAYONCE_HOME": str(store)})
            _settle(store)
            lock.stop_holder(store)
            with _opened(store) as ctx:
                given = {one.memory_id for one in ctx.store.deliveries.select("reason != 'question'")}
                caught = [m for m in _standing(ctx) if (m.id, m.repeats, m.status) not in before]
                return replace(
                    run, delivered=tuple(ctx.store.memories.get_many(list(given))), caught=tuple(caught)
                )

    def _converse(self, arm: Arm, trigger: str, work: Path, variables: dict[str, str]) -> Run:
        command = [word.replace(TRIGGER, trigger) for word in arm.cmd]
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
        # Files, not pipes: a process that the agent leaves behind would hold a pipe open.
        with tempfile.TemporaryFile(dir=work.parent) as out, tempfile.TemporaryFile(dir=work.parent) as err:
            try:
                agent = subprocess.Popen(
                    [program(arm), *command[1:]],
                    cwd=work,
                    env=inherited | variables | {"PWD": str(work)},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise SayonceError(f"{command[0]} could not be started ({error}). Correct `cmd`.") from error
            code = _wait(agent, arm.timeout)
            output, complaint = _written(out), _written(err)
        said = conduct.of_output(output)
        failure = f"exited with {code}: {one_line((complaint.strip() or said)[-300:], 300)}" if code else None
        return Run(
            conduct="\n".join([said, *copies.added_lines(self.master / self.name, work)]),
            error=f"ran over its timeout of {arm.timeout} s" if code is None else failure,
        )


def program(arm: Arm) -> str:
    if found := shutil.which(os.path.expanduser(arm.cmd[0])):
        return os.path.abspath(found)
    raise SayonceError(f"There is no program {arm.cmd[0]!r} on PATH. Install it, or correct `cmd`.")


@contextlib.contextmanager
def bench(daemon: Connection) -> Iterator[Bench]:
    """Yield a bench for the project that holds the current folder."""
    home, here = Path(paths.home()).resolve(), Path(paths.current_folder())
    root = git.work_tree(here) or here
    memories = [
        row
        for kinds, limit in ((STANDING, 0), (EPISODIC, EPISODIC_COPIED))
        for row in daemon.get("/memories", kind=list(kinds), limit=limit, cwd=str(here))["results"]
    ]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the trials are still cleared away.
    os.environ["SAYONCE_PORT"] = "0"  # For the daemons of the trials.
    context_file = config.load(home).sinks.context_file  # It would carry memories into the off arm.
    with _folder(home) as master:
        name = root.name.lstrip(".") or "project"
        copies.copy_project(root, master / name, [home, *([root / context_file] if context_file else [])])
        _fill(home, master / paths.TRIAL_STORE, name, memories)
        yield Bench(home, master, name, memories)


def _fill(home: Path, store: Path, name: str, memories: Sequence[Json]) -> None:
    """Fill a store with memories alone. A copy of the file would bring cursors and team links too."""
    with _opened(store) as ctx, ctx.store.write():
        project_id = ctx.projects.ensure(name).id
        for memory in map(Memory.from_json, memories):
            ingest.restore(ctx, replace(memory, sources=(), project_id=memory.project_id and project_id))
    _configure(home, store, None)
    if memories:
        _settle(store)  # Vectors are made once, not in every trial.
        lock.stop_holder(store)


def _configure(home: Path, store: Path, work: Path | None) -> None:
    """Write the user's settings for recall. Nothing is watched, compressed or written out."""
    settings = asdict(config.load(home))
    kept = {name: settings[name] for name in ("briefing", "privacy", "embedder", "search")}
    kept["capture"] = dict.fromkeys(settings["capture"], False)
    kept["projects"] = {str(work): work.name} if work else {}
    (store / paths.CONFIG).write_text(tomlkit.dumps(kept), "utf-8")


@contextlib.contextmanager
def _folder(home: Path) -> Iterator[Path]:
    trials = paths.private_folder(str(home), paths.TRIALS)
    with tempfile.TemporaryDirectory(prefix="", dir=trials, ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder)
        finally:
            Path(folder, paths.TRIAL_STORE, paths.TRIAL_ON).unlink(missing_ok=True)
            lock.stop_holder(Path(folder, paths.TRIAL_STORE))


def _opened(store: Path) -> contextlib.closing[LocalContext]:
    return contextlib.closing(open_context(store))


def _standing(ctx: LocalContext) -> list[Memory]:
    return ctx.store.memories.find(Filter(kinds=STANDING, statuses=()))


def _settle(store: Path) -> None:
    try:
        url = web.started(str(store))["url"]
    except OSError as error:
        raise SayonceError(f"The daemon of a trial could not start: {error}") from error
    daemon = Connection(url, paths.token(str(store)))
    while not daemon.get("/status", wait=10)["settled"]:
        pass


def _written(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def _wait(agent: subprocess.Popen[bytes], seconds: int) -> int | None:
    """Return its exit code, or None if its time ran out. Whatever it started ends with it."""
    try:
        return agent.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(agent.pid, signal.SIGKILL)
        agent.kill()
        agent.wait()
