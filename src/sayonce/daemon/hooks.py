"""Handle a hook: parse, enforce, record, capture, deliver. Spooled events are recorded here too."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from sayonce import agents, health
from sayonce.edge import gate, ipc, paths, payloads, spool
from sayonce.edge.fallback import UNCHECKED
from sayonce.errors import UnavailableError
from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.prompts import process_for_answer
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import Responder
from sayonce.memory.maintenance import deadlines
from sayonce.model import Answer, Event, EventKind, HookCall, Json, Moment
from sayonce.sources.instructions.watcher import InstructionWatcher

logger = logging.getLogger(__name__)


class Hooks:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._responder = Responder(ctx)
        self.instructions = InstructionWatcher(ctx)
        self._replaying = threading.Lock()
        # While the user's patterns cannot be read, events wait here: on disk they would not be masked.
        self._held: deque[HookCall] = deque()
        self._noted_gap = False  # In case the daemon ends before it can store them.

    def answer(self, fields: ipc.Fields, raw: bytes) -> tuple[ipc.Fields, bytes]:
        """What the hook prints. An `error` beside it tells the hook to spool the event."""
        self._ctx.scheduler.note_hook()
        with self._ctx.scheduler.foreground():
            if (payload := payloads.parse(raw)) is None:
                return {}, b""
            if "sayonce_probe" in payload:
                return {}, self._probe(str(payload["sayonce_probe"]))
            if gate.is_kept(payload):  # As the spool does, so that both ways store the same.
                config = self._ctx.config  # While it is suspended, nothing is stored.
                payload = gate.clean_payload(payload, () if config.is_suspended else config.privacy.patterns)
            if (call := _call_of(payload, fields)) is None:
                return {}, b""
            reply = ipc.Fields()
            answer = _unless_broken(lambda: self._responder.enforce(call), Answer(notice=UNCHECKED))
            if answer is None:
                _unless_broken(lambda: self._responder.read_ahead(call))
                try:
                    stored = self._record(call, fields, payload)
                except UnavailableError as error:  # What is already known can still be told.
                    reply, stored = {"error": str(error)}, []
                answer = _unless_broken(lambda: self.respond(call, stored)) or Answer()
            return reply, agents.render_answer(fields["agent"], _completed(payload, fields), answer).encode()

    def respond(self, call: HookCall, stored: Sequence[Event]) -> Answer:
        """Capture what the call's new events hold, then deliver what the agent should know."""
        ctx = self._ctx
        if call.moment is None or call.tool:
            return self._responder.respond(call, stored)
        project = call.project or ctx.projects.at(call.cwd)
        call = replace(call, project=project)
        if call.moment in (Moment.START, Moment.RESUME, Moment.AFTER_COMPACTION):
            with contextlib.suppress(UnavailableError):  # On a full disk, an older summary will do.
                # A new session is told where work stopped, and a running turn has not.
                distil.catch_up(ctx, project.id, with_running_turns=call.moment is not Moment.START)
                # After a cold start, the job for this has yet to run.
                deadlines.end_due(ctx, ctx.standing.of(ctx.projects.scope(project)))
                self.instructions.catch_up(call.cwd, project)
        if call.moment is not Moment.PROMPT or project.excluded:
            return self._responder.respond(call, stored)
        prompts = [event for event in stored if event.kind is EventKind.PROMPT]
        caught = [one for prompt in prompts for one in process_for_answer(ctx, prompt)]
        return self._responder.respond(call, stored, caught)

    def answered_too_late(self, fields: ipc.Fields, raw: bytes) -> None:
        payload = payloads.parse(raw) if fields.get("verb") == "hook" else None
        if payload and (call := _call_of(payload, fields)):
            self._responder.answered_too_late(call)

    def replay(self, seconds: float) -> bool:
        """Store spooled events for about this long. Returns whether more are waiting."""
        if not (self._held or spool.waiting(str(self._ctx.home))) or self._ctx.config.is_suspended:
            return False
        if not self._replaying.acquire(timeout=seconds):
            return True
        try:
            while self._held:
                self._store(self._held[0])
                self._responder.missed(self._held.popleft())
            if self._noted_gap:
                self._noted_gap = False
                (self._ctx.home / paths.GAP).unlink(missing_ok=True)
            waiting = spool.waiting(str(self._ctx.home))
            deadline = time.monotonic() + seconds  # Only now: listing a long spool may take all of it.
            for path in waiting:
                if time.monotonic() > deadline:
                    return True
                self._replay(path)
            return False
        finally:
            self._replaying.release()

    def _replay(self, path: str) -> None:
        try:
            fields, payload = spool.read(path)
            if call := _call_of(payload, fields):
                self._store(call)
                self._responder.missed(call)
        except UnavailableError:
            raise
        except Exception as error:  # One bad file must not hold up the rest.
            logger.warning("Set aside %s: %s", path, type(error).__name__)
            spool.set_aside(str(self._ctx.home), path)
        else:
            os.unlink(path)

    def _record(self, call: HookCall, fields: ipc.Fields, payload: Json) -> list[Event]:
        if self._ctx.config.is_suspended:
            self._keep_for_later(call, fields, payload)
            return []
        # The answer should know what was said while we were away, but a tool call waits for no writer.
        if call.moment not in (None, Moment.BEFORE_TOOL, Moment.TURN_END):
            self.replay(seconds=0.02 if call.tool else 0.15)
        return self._store(call)

    def _keep_for_later(self, call: HookCall, fields: ipc.Fields, payload: Json) -> None:
        home = str(self._ctx.home)
        if not call.events or (call.tool and spool.is_in_transcript(home, fields, payload)):
            return
        try:
            spool.put(home, fields, payload)
        except (ValueError, OSError):
            self._held.append(call)
            self._noted_gap |= spool.note_gap(home, fields, payload)

    def _store(self, call: HookCall) -> list[Event]:
        ctx = self._ctx
        try:
            stored = [new for event in call.events if (new := ingest.record(ctx, event))]
        except UnavailableError as error:
            ctx.health.report("store", str(error))
            health.record_outage(ctx.home, error)
            raise
        if stored and "store" in ctx.health.problems():
            ctx.health.clear("store")
            health.clear_outage(ctx.home)
        return stored

    def _probe(self, nonce: str) -> bytes:
        """Prove to `doctor` that a hook can reach a commit, and keep nothing."""
        self._ctx.store.state.set("probe", nonce)
        stored = str(self._ctx.store.state.get("probe"))
        self._ctx.store.state.delete("probe")
        return stored.encode()


def _unless_broken(step: Callable[[], Answer | None], otherwise: Answer | None = None) -> Answer | None:
    """Log a fault in answering, and answer `otherwise`: an error would make the hook spool the event."""
    try:
        return step()
    except Exception:
        logger.exception("A hook got no answer")
        return otherwise


def _call_of(payload: Json, fields: ipc.Fields) -> HookCall | None:
    return agents.parse_hook(
        fields["agent"], _completed(payload, fields), fields["id"], float(fields["time"])
    )


def _completed(payload: Json, fields: ipc.Fields) -> Json:
    """Add what only the hook's own process could know."""
    added: Json = {"sayonce_env": fields.get("env", "").split()}
    if fields["agent"] == "claude-code" and fields.get("entrypoint", "").startswith("sdk"):
        added["headless"] = True
    named = payload["cwd"] if isinstance(payload.get("cwd"), str) else ""
    # A relative one starts where the hook ran. Cursor, which names roots, runs hooks in a folder of its own.
    if named or "workspace_roots" not in payload:
        added["cwd"] = os.path.join(fields.get("cwd", ""), named) if named else fields.get("cwd", "")
    return payload | added
