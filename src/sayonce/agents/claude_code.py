"""Claude Code."""

import re
from dataclasses import replace
from pathlib import Path

from sayonce.agents import diffs, todos
from sayonce.agents.base import Agent, ReadSettings
from sayonce.agents.instructions import InstructionFiles
from sayonce.agents.places import env_path
from sayonce.agents.shapes import listing, mapping, plain, string
from sayonce.agents.tools import Result, exited
from sayonce.agents.wiring import SERVER, Launchers, Purpose, Setting, SharedFile, Wiring, hook_group, hooks
from sayonce.edge.gate import edits_a_block
from sayonce.language import markup
from sayonce.model import Action, Json, Moment, ToolCall

# Not Interrupt: a version that does not know an event raises a dialog, and the transcript has it too.
_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("SubagentStart", "Stop", "SessionEnd"),
)
_VS_CODE = "github.copilot-chat"  # The folder of its transcripts.
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d{1,9})\n?")


def failure(call: ToolCall, error: str) -> Result:
    error = markup.inside(error, "tool_use_error") or error
    if code := _EXIT_CODE.match(error):
        return exited(call, int(code[1])), error[code.end() :]
    return replace(call, failed=True), error


def success(call: ToolCall, response: object, shown: str = "") -> Result:
    """Return a finished call, from its structured `response` and the text `shown` to the model."""
    details = mapping(response)
    call = replace(call, failed=False)
    if call.action is Action.EDIT:
        diff = "" if edits_a_block(details) else diffs.from_hunks(details.get("structuredPatch")) or call.diff
        return replace(call, diff=diff, created=details.get("type") == "create"), ""
    if call.action is Action.PLAN:
        return replace(call, command=todos.from_response(details) or call.command), ""
    if call.action is not Action.RUN:
        names = "\n".join(map(str, listing(details.get("filenames"))))
        return call, plain(response) or string(details, "result") or names or shown
    output = "\n".join(filter(None, (string(details, "stdout"), string(details, "stderr"))))
    if details.get("backgroundTaskId") or details.get("interrupted"):  # It has not ended by itself.
        return replace(call, failed=None), output
    exit_is_harmless = "returnCodeInterpretation" in details  # Such as a grep that found nothing.
    return (call if exit_is_harmless else exited(call, 0)), (output if details else shown)


def _result(call: ToolCall, payload: Json) -> Result:
    if payload.get("hook_event_name") == "PostToolUseFailure":
        return failure(call, string(payload, "error"))
    return success(call, payload.get("tool_response"))


def _translate(payload: Json) -> Json:
    # Cursor, Copilot and Devin can run Claude Code's hooks beside their own, which report the same event.
    from_editor = "cursor_version" in payload or _VS_CODE in string(payload, "transcript_path").lower()
    return {} if from_editor or payload.get("sayonce_env") else payload


def _folder() -> Path:
    return env_path("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _wiring(launchers: Launchers) -> Wiring:
    group = hook_group(launchers.hook_command(AGENT.name))
    if launchers.needs_powershell:  # Its default is Git Bash, if there is one.
        group["hooks"][0]["shell"] = "powershell"
    approval = Setting(Purpose.APPROVAL, ("permissions", "allow"), f"mcp__{SERVER}", in_list=True)
    # Unless they are always loaded, the model sees only the tools' names and seldom uses them.
    server = launchers.server("mcpServers", type="stdio", alwaysLoad=True)
    return [
        SharedFile(_folder() / "settings.json", (*hooks(_EVENTS, group), approval)),
        SharedFile(env_path("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json", (server,)),
    ]


def _hook_problem(read: ReadSettings) -> str:
    path = _folder() / "settings.json"
    return (
        f"All hooks are off. Remove disableAllHooks from {path}." if read(path).get("disableAllHooks") else ""
    )


def _has_plugin(read: ReadSettings) -> bool:
    plugins = mapping(read(_folder() / "settings.json").get("enabledPlugins"))
    return any(enabled for name, enabled in plugins.items() if name.startswith(f"{SERVER}@"))


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    folder=_folder,
    programs=("claude",),
    wiring=_wiring,
    instructions=InstructionFiles(
        project=(
            ("CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md", "AGENTS.md .claude/AGENTS.md"),
            (".claude/rules/**/*.md",),
        ),
        user=(("CLAUDE.md rules/**/*.md",),),
        import_depth=4,
    ),
    hook_problem=_hook_problem,
    has_plugin=_has_plugin,
    transcripts=(("projects", (".jsonl",)),),
    translate=_translate,
    result=_result,
    moments=frozenset(Moment),
    can_ask=True,
)
