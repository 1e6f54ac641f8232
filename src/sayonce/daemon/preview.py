"""Run a prompt or a command through the hook's own code, in a transaction that is rolled back."""

import uuid
from dataclasses import replace

from sayonce import agents
from sayonce.daemon.hooks import Hooks
from sayonce.edge import gate, paths
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery.responder import Responder
from sayonce.memory.queries.dashboard import capture_problem
from sayonce.memory.search.standing import Scope, StandingCache
from sayonce.model import HookCall, Json, Kind, Memory, Project

_MOST_CHANGES = 100


class _Uncached(StandingCache):
    """Reads the rules anew each time: no real hook may be given one that was only tried."""

    def of(self, scope: Scope) -> list[Memory]:
        self._clear()
        return super().of(scope)


def preview(ctx: LocalContext, project: Project, text: str, *, is_command: bool) -> Json:
    """Return what the agent and the user would be told, and each memory as the call would leave it."""
    store = ctx.store
    ctx = replace(ctx, standing=_Uncached(store, ctx.home / paths.NOTHING_ENFORCED))
    call = _call(ctx, project, text, is_command=is_command)
    with ctx.scheduler.foreground(), store.db.rolled_back():
        last_change, last_id = store.memories.last_change(), store.db.last_id("memories")
        if (answer := Responder(ctx).enforce(call)) is None:
            stored = [] if ctx.config.is_suspended else [ingest.record(ctx, event) for event in call.events]
            answer = Hooks(ctx).respond(call, list(filter(None, stored)))
        changed = [change.memory for change in store.memories.changes(last_change, _MOST_CHANGES)]
        ids = [delivery.memory_id for delivery in store.deliveries.in_session(call.session)]
    return {
        "text": answer.question or answer.denial or answer.context,
        "notice": answer.notice,
        "refused": bool(answer.denial and not answer.question),
        "asks": bool(answer.question),
        "ids": [memory_id for memory_id in ids if memory_id <= last_id],
        "changed": [
            m.to_json() | {"new": m.id > last_id} for m in changed if m and m.kind is not Kind.PROMPT
        ],
        "problem": capture_problem(ctx, project),
    }


def _call(ctx: LocalContext, project: Project, text: str, *, is_command: bool) -> HookCall:
    """Return the call that a new session of Claude Code would make. The project's folder may be absent."""
    session = uuid.uuid4().hex
    payload: Json = {"session_id": session, "cwd": project.root or ""}
    if is_command:
        payload |= {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": text}}
    else:
        payload |= {"hook_event_name": "UserPromptSubmit", "prompt": text}
    if gate.is_kept(payload):
        payload = gate.clean_payload(payload, ctx.config.privacy.patterns)
    call = agents.parse_hook("claude-code", payload, session, ctx.now()) or HookCall(
        agent="", session=session, cwd=""
    )
    return replace(
        call,
        project=replace(project, excluded=ctx.projects.is_excluded(project.id)),
        events=tuple(replace(event, project_id=project.id) for event in call.events),
    )
