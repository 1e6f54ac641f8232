"""What there is to know about an agent.

Most clients copied Claude Code's hooks, so its payloads and answers are the common form. An agent's
module states only where that agent differs.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayonce.agents import diffs
from sayonce.agents.instructions import InstructionFiles
from sayonce.agents.shapes import integer, mapping, plain, string
from sayonce.agents.tools import Result, exited
from sayonce.agents.wiring import Launchers, Wiring
from sayonce.model import Action, Answer, Json, Moment, ToolCall

ReadSettings = Callable[[Path], Json]  # Gives the settings in a file, or none if it is absent.


def common_result(call: ToolCall, payload: Json) -> Result:
    """Read a `tool_response` of `output`, `exit_code`, `diff` and `created`, or an `error` beside it."""
    response = mapping(payload.get("tool_response"))
    call = exited(call, integer(response.get("exit_code")))
    if error := string(payload, "error"):
        return replace(call, failed=True), plain(response.get("output")) or error
    if call.action is Action.EDIT:
        diff = diffs.from_unified(string(response, "diff")) if len(call.files) == 1 else ""
        created = call.created or response.get("created") is True
        return replace(call, diff=diff or call.diff, created=created, failed=False), ""
    return call, plain(response.get("output"))


def common_answer(event: str, answer: Answer) -> Json:
    specific = present(additionalContext=answer.context)
    if answer.question:
        specific = {"permissionDecision": "ask", "permissionDecisionReason": answer.question}
    elif answer.denial:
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
    programs: tuple[str, ...] = ()  # So does one of these on PATH.
    wiring: Callable[[Launchers], Wiring]
    instructions: InstructionFiles = field(default_factory=InstructionFiles)
    advice: str = ""  # What the user must still do after `install`.
    hook_problem: Callable[[ReadSettings], str] = lambda read: ""  # Why it skips our hooks, and the cure.
    has_plugin: Callable[[ReadSettings], bool] = lambda read: False  # Ours, from its own marketplace.
    transcripts: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Subfolders, and how the files below end.
    translate: Callable[[Json], Json] = dict  # Its payload in the common form; empty to ignore it.
    unquoted: Callable[[str], str] = str  # A prompt without the quoting of the client's command line.
    comment: Callable[[ToolCall, str], str] = lambda call, output: ""  # Typed on refusing the call.
    result: Callable[[ToolCall, Json], Result] = common_result
    answer: Callable[[str, Answer], Json] = common_answer  # Takes the agent's own name for the event.
    moments: frozenset[Moment] = frozenset(Moment) - {Moment.TURN_END}  # At which it takes an answer.
    mcp_name: str = ""  # What its MCP client's name holds, if not `name`.
    is_desktop: bool = False  # It may start the MCP server in the home folder, whatever the project.
    may_drop_briefing: bool = False  # It does not wait for the answer at a session's start.
    shows_notices: bool = True
    can_ask: bool = False  # A hook can make it ask the user whether a call may run.
    can_remind: bool = True  # False if it can only be refused a call, not reminded.
