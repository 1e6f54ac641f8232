"""What there is to know about an agent.

Most clients copied Claude Code's hooks, so its payloads and answers are the common form. An agent's
module states only where that agent differs.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sayonce.agents.shapes import integer, mapping, plain, string
from sayonce.agents.tools import Result, exited
from sayonce.model import Answer, Json, Moment, ToolCall


def common_result(call: ToolCall, payload: Json) -> Result:
    """For a `tool_response` of `output`, `exit_code` and `diff`, or an `error` beside it."""
    if error := string(payload, "error"):
        return replace(call, failed=True), error
    response = mapping(payload.get("tool_response"))
    call = replace(call, diff=string(response, "diff") or call.diff)
    return exited(call, integer(response.get("exit_code"))), plain(response.get("output"))


def common_answer(event: str, answer: Answer) -> Json:
    specific = present(additionalContext=answer.context)
    if answer.denial:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
    return present(
        hookSpecificOutput=specific and {"hookEventName": event, **specific}, systemMessage=answer.notice
    )


def present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    name: str
    title: str
    folder: Callable[[], Path]  # Its own settings. That this exists shows that the agent is in use.
    transcripts: tuple[tuple[str, str], ...] = ()  # A subfolder of that, and a pattern within it.
    translate: Callable[[Json], Json] = dict  # Its payload in the common form; empty to ignore it.
    human_words: Callable[[str], str] = str.strip  # What is left of a prompt without the client's additions.
    result: Callable[[ToolCall, Json], Result] = common_result
    answer: Callable[[str, Answer], Json] = common_answer  # Takes the agent's own name for the event.
    hears: frozenset[Moment] = frozenset(Moment)
    hears_before_tool: bool = True  # False if it can only be refused a call, not reminded.
