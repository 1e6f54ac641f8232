"""Turn a hook's payload into events, and our answer into what that client accepts."""

import json
import shlex
from dataclasses import replace

from sayonce.agents import prompts, tools
from sayonce.agents.base import Agent
from sayonce.agents.shapes import mapping, string
from sayonce.edge.trim import clean
from sayonce.model import Action, Answer, Channel, Event, EventKind, HookCall, Json, Moment, ToolCall
from sayonce.strings import digest

_STARTS = {"resume": Moment.RESUME, "fork": Moment.RESUME, "compact": Moment.AFTER_COMPACTION}
_MOMENTS = {
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "SubagentStart": Moment.SUBAGENT_START,
}
_IDS = {
    **dict.fromkeys(("UserPromptSubmit", "Stop"), ("prompt_id", "turn_id")),
    **dict.fromkeys(("PostToolUse", "PostToolUseFailure"), ("tool_use_id",)),
}
_CONTENT = ("hook_event_name", "prompt", "last_assistant_message", "tool_input", "tool_response", "error")
_MARKS = {"Interrupt": EventKind.INTERRUPT, "SessionEnd": EventKind.END}


def parse(agent: Agent, raw: Json, hook_id: str, now: float) -> HookCall | None:
    payload = agent.translate(raw)
    moment = _moment(payload)
    session = clean(string(payload, "session_id"), 1_000) or "unnamed"
    template = Event(
        key=f"{agent.name}:{session}:{_identity(payload) or hook_id}",
        kind=EventKind.START,
        channel=Channel.HOOK,
        time=now,
        agent=agent.name,
        session=session,
        cwd=string(payload, "cwd"),
        subagent=string(payload, "agent_id"),
        headless=payload.get("headless") is True,
    )
    tool: ToolCall | None = None
    if moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        name = string(payload, "tool_name")
        tool = tools.describe(name, payload.get("tool_input"), string(payload, "tool_use_id"))
        if not name or tools.is_ours(tool):
            return None
        events = []
        if moment is Moment.AFTER_TOOL:
            events = _tool_events(agent, tool, payload, template)
            tool = events[0].tool
        elif tool.action is Action.RUN and (
            folder := string(mapping(payload.get("tool_input")), "workdir", "dir_path", "working_directory")
        ):
            # Its paths start there.
            tool = replace(tool, command=f"cd {shlex.quote(folder)}; {tool.command}")
    else:
        events = _session_events(agent, payload, template)
    if moment not in agent.moments or (moment is Moment.PROMPT and not events):
        moment = None
    if not events and not moment:
        return None
    return HookCall(
        agent=agent.name,
        session=session,
        cwd=template.cwd,
        events=tuple(events),
        moment=moment,
        tool=tool,
        subagent=template.subagent,
        shows_notices=agent.shows_notices and not template.headless,
        may_drop_briefing=agent.may_drop_briefing,
        can_remind=agent.can_remind,
        can_ask=agent.can_ask and not template.headless,
    )


def render(agent: Agent, raw: Json, answer: Answer) -> str:
    moment = _moment(agent.translate(raw))
    if moment not in agent.moments:
        return ""
    if not agent.can_ask or raw.get("headless"):
        answer = replace(answer, question="")
    if moment is not Moment.BEFORE_TOOL:
        answer = replace(answer, denial="", question="")
    elif not agent.can_remind:
        answer = replace(answer, context="")
    output = agent.answer(string(raw, "hook_event_name"), answer)
    return json.dumps(output) if output else ""  # ASCII, so no console encoding can garble it.


def _identity(payload: Json) -> str:
    """Return what two hooks that report one fact agree on, where the agent gives that fact an id."""
    names = _IDS.get(string(payload, "hook_event_name"), ())
    if not any(string(payload, name) for name in names):
        return ""
    return digest(*(payload.get(name) for name in (*names, *_CONTENT)))


def _moment(payload: Json) -> Moment | None:
    name = string(payload, "hook_event_name")
    if name == "SessionStart":
        return _STARTS.get(string(payload, "source"), Moment.START)
    if name == "Stop":  # Once a hook has made the turn go on, another answer could do so for ever.
        return None if payload.get("stop_hook_active") or payload.get("agent_id") else Moment.TURN_END
    return _MOMENTS.get(name)


def _tool_events(agent: Agent, call: ToolCall, payload: Json, template: Event) -> list[Event]:
    """Return the event of a finished call, then those of what the user said to it."""
    result, response = agent.result(call, payload), payload.get("tool_response")
    return [
        *tools.tool_events(result, template),
        *prompts.from_answers(call, mapping(response).get("llmContent", response), template),
        *prompts.from_message(agent.comment(*result), replace(template, key=f"{template.key}:comment")),
    ]


def _session_events(agent: Agent, payload: Json, template: Event) -> list[Event]:
    if template.subagent:  # Its prompt is the parent's words, and its last message is a tool's result.
        return []
    match name := string(payload, "hook_event_name"):
        case "SessionStart":
            compacted = payload.get("source") == "compact"
            return [replace(template, kind=EventKind.COMPACT if compacted else EventKind.START)]
        case "UserPromptSubmit":
            return prompts.from_message(agent.unquoted(string(payload, "prompt")), template)
        case "Stop" if reply := string(payload, "last_assistant_message").strip():
            return [replace(template, kind=EventKind.REPLY, text=reply)]
    return [replace(template, kind=_MARKS[name])] if name in _MARKS else []
