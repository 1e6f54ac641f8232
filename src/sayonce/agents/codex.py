"""Codex CLI. Its hooks do not say how a command ended; its transcript does."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sayonce.agents.base import Agent, ReadSettings, common_answer
from sayonce.agents.instructions import InstructionFiles
from sayonce.agents.places import env_path
from sayonce.agents.shapes import integer, mapping, mappings, plain, string, unpacked
from sayonce.agents.tools import Result, exited
from sayonce.agents.wiring import Launchers, Purpose, Setting, SharedFile, Wiring, hook_group, hooks
from sayonce.edge.launchers import HOOK
from sayonce.model import Action, Answer, Json, Moment, ToolCall

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop")
_ROLLOUTS = (".jsonl", ".jsonl.zst")  # It compresses those that have lain idle.
_LONGEST_SESSION_END = 3  # Seconds. Codex allows no more.
_LONGEST_FIRST_LINE = 1_000_000  # Characters. It holds the model's instructions.
_TRUST = 'Start `codex` and trust the sayonce hooks on its "Hooks need review" screen.'
_HEADER_LINE = r"(?:Chunk ID|Wall time|Exit code|Process|Original token count|Total output lines)\b[^\n]*\n"
_HEADER = re.compile(rf"(?:{_HEADER_LINE}){{1,6}}Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")


def finished(call: ToolCall, response: object) -> Result:
    """Return a call's result from its output, which some versions head with the exit code."""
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


def _translate(payload: Json) -> Json:
    """Mark the start and the prompts of `codex exec` as headless, which only the transcript says."""
    if payload.get("hook_event_name") not in ("SessionStart", "UserPromptSubmit"):
        return payload
    is_exec = _session_meta(string(payload, "transcript_path")).get("source") == "exec"
    return payload | {"headless": True} if is_exec else payload


def _session_meta(transcript: str) -> Json:
    """Return what a transcript's first line says of its session, or nothing if it cannot be read."""
    if not os.path.isfile(transcript):  # An ephemeral run has none.
        return {}
    try:
        with open(transcript, encoding="utf-8", errors="replace") as file:
            return mapping(unpacked(file.readline(_LONGEST_FIRST_LINE)).get("payload"))
    except OSError:
        return {}


def _result(call: ToolCall, payload: Json) -> Result:
    return finished(call, payload.get("tool_response"))


def _answer(event: str, answer: Answer) -> Json:
    if event == "Stop" and answer.context:  # It takes no context there.
        return {"decision": "block", "reason": answer.context}
    return common_answer(event, answer)


def _folder() -> Path:
    return env_path("CODEX_HOME", Path.home() / ".codex")


def _wiring(launchers: Launchers) -> Wiring:
    command = launchers.hook_command(AGENT.name)
    closing = hooks(["SessionEnd"], hook_group(command, _LONGEST_SESSION_END))
    server = launchers.server("mcp_servers", env_vars=["SAYONCE_DISABLED"])
    approval = Setting(Purpose.APPROVAL, (*server.keys, "default_tools_approval_mode"), "approve")
    return [
        SharedFile(_folder() / "hooks.json", (*hooks(_EVENTS, hook_group(command)), *closing)),
        SharedFile(_folder() / "config.toml", (server, approval)),
    ]


def _hook_problem(read: ReadSettings) -> str:
    """Return a warning if the user has not trusted our hooks, which Codex then skips silently."""
    file = _folder() / "hooks.json"
    states = mapping(mapping(read(_folder() / "config.toml").get("hooks")).get("state"))
    accepted, unchanged = [], []
    for event, place, hook in _our_hooks(read(file)):
        key = f"{event}:{place}"
        state = mapping(states.get(f"{file}:{key}") or states.get(f"{file.resolve()}:{key}"))
        accepted.append("trusted_hash" in state and state.get("enabled", True))
        unchanged.append(state.get("trusted_hash") == _fingerprint(event, hook))
    # If no fingerprint matches, this version of Codex may take them in another way.
    trusted = all(accepted) and (all(unchanged) or not any(unchanged))
    return "" if trusted else f"Its hooks are not trusted yet, so they do not run. {_TRUST}"


def _our_hooks(settings: Json) -> Iterator[tuple[str, str, Json]]:
    for event, groups in mapping(settings.get("hooks")).items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
        for outer, group in enumerate(mappings(groups)):
            for inner, hook in enumerate(mappings(group.get("hooks"))):
                if HOOK in string(hook, "command"):
                    yield name, f"{outer}:{inner}", hook


def _fingerprint(event: str, hook: Json) -> str:
    """Return what Codex stores when the user trusts a hook."""
    identity = {"event_name": event, "hooks": [{"async": False} | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


AGENT = Agent(
    name="codex",
    title="Codex CLI",
    folder=_folder,
    programs=("codex",),
    wiring=_wiring,
    instructions=InstructionFiles(
        project=(("AGENTS.override.md", "AGENTS.md"),),
        user=(("AGENTS.override.md", "AGENTS.md"),),
        loads_below=False,
        total_bytes=32 * 1_024,
    ),
    advice=_TRUST,
    hook_problem=_hook_problem,
    transcripts=(("sessions", _ROLLOUTS), ("archived_sessions", _ROLLOUTS)),
    translate=_translate,
    result=_result,
    answer=_answer,
    moments=frozenset(Moment),
)
