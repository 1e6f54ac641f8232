"""Codex CLI. Its hooks do not say how a command ended; its transcript does."""

import re
from dataclasses import replace
from pathlib import Path

from sayonce.agents import markup, places
from sayonce.agents.base import Agent
from sayonce.agents.shapes import integer, mapping, plain, string, unpacked
from sayonce.agents.tools import Result, exited
from sayonce.model import Action, Json, ToolCall

_ADDITIONS = frozenset(
    {
        *("environment_context", "user_instructions", "skill", "turn_aborted", "user_shell_command"),
        *("user_action", "subagent_notification", "hook_prompt", "image"),
    }
)
_IDE_REQUEST = "## My request for Codex:"
_HEADER_LINE = r"(?:Chunk ID|Wall time|Exit code|Process|Original token count|Total output lines)\b[^\n]*\n"
_HEADER = re.compile(rf"(?:{_HEADER_LINE}){{1,6}}Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")


def human_words(prompt: str) -> str:
    words = markup.without(prompt, _ADDITIONS)
    if words.startswith("# AGENTS.md instructions"):
        return ""
    if words.startswith("# ") and _IDE_REQUEST in words:
        return words.partition(_IDE_REQUEST)[2].strip()
    return words


def finished(call: ToolCall, response: object) -> Result:
    """A call's result from its output, which some versions head with the exit code."""
    output, code = plain(response), None
    if mapping(response).get("isError"):
        return replace(call, failed=True), output
    if header := _HEADER.match(output):
        status = _EXIT_CODE.search(header[0])
        output, code = output[header.end() :], int(status[1]) if status else None
    elif output.startswith('{"output"') and "metadata" in (old_form := unpacked(output)):
        output, code = string(old_form, "output"), integer(mapping(old_form["metadata"]).get("exit_code"))
    if call.action is Action.EDIT:
        applied = output.startswith("Success") or code == 0
        return replace(call, failed=not applied), "" if applied else output
    return exited(call, code), output


def _result(call: ToolCall, payload: Json) -> Result:
    return finished(call, payload.get("tool_response"))


def _folder() -> Path:
    return places.chosen("CODEX_HOME", Path.home() / ".codex")


AGENT = Agent(
    name="codex",
    title="Codex CLI",
    folder=_folder,
    transcripts=(("sessions", "**/*.jsonl"), ("archived_sessions", "**/*.jsonl")),
    human_words=human_words,
    result=_result,
)
