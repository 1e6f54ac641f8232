"""Copilot CLI's session logs. Its hooks do not report a reply, or who wrote a prompt; these rows do."""

import re
from dataclasses import replace

from sayonce.agents import copilot, tools
from sayonce.agents.shapes import mapping, string
from sayonce.agents.transcripts.reader import TranscriptReader
from sayonce.model import Event, EventKind, Json
from sayonce.strings import digest

# What its hooks call each tool. They give no call's id, so the two reports of a call are matched by name.
_HOOK_NAMES = {
    **dict.fromkeys(("bash", "powershell"), "Bash"),
    **dict.fromkeys(("edit", "str_replace_editor", "apply_patch"), "Edit"),
    **dict.fromkeys(("grep", "rg"), "Grep"),
    "view": "Read",
    "create": "Write",
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
    "update_todo": "TodoWrite",
    "task": "Agent",
}
_BOOKKEEPING = (
    *("session.", "assistant.", "hook.", "system.", "subagent.", "skill.", "permission.", "tool."),
    *("tool_search.", "external_tool.", "human_response.", "mcp."),
)
_HOOK_CONTEXT = re.compile(
    r'\n\nTool "[^"\n]{1,200}" succeeded\. Additional guidance from postToolUse hooks:'
)
_HEADLESS = "You are running in non-interactive mode"


class CopilotReader(TranscriptReader):
    agent = copilot.AGENT.name

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") == "session.start" and "sessionId" in mapping(row.get("data"))

    def _read(self, row: Json) -> list[Event] | None:
        row_id, data = string(row, "id"), mapping(row.get("data"))
        self._place["subagent"] = string(row, "agentId") or string(data, "parentToolCallId")
        match kind := string(row, "type"):
            case "session.start" | "session.resume" | "session.context_changed":
                self._locate(mapping(data.get("context")) | data)
            case "system.message" if not self._place["subagent"]:
                self._place["headless"] = _HEADLESS in string(data, "content")[:500]
            case "user.message":
                return self._user(row_id, data)
            case "assistant.message":
                self._hold_reply(row_id, string(data, "content"), final=not data.get("toolRequests"))
            case "session.task_complete":
                self._hold_reply(row_id, string(data, "summary"))
            case "assistant.turn_end" if not self._place["subagent"]:
                return self.finish()
            case "tool.execution_start":
                name, arguments = string(data, "toolName"), data.get("arguments")
                call = tools.describe(copilot.tool_name(_HOOK_NAMES.get(name, name), arguments), arguments)
                self._open_call(string(data, "toolCallId"), call)
            case "tool.execution_complete":
                return self._result(row_id, data)
            case "permission.completed":
                return self._said(row_id, string(mapping(data.get("result")), "feedback"))
            case "hook.end" if data.get("hookType") == "agentStop":
                self._notes["stop_reason"] = digest(string(mapping(data.get("output")), "reason").strip())
            case "session.compaction_complete" if data.get("success"):
                return self._mark(EventKind.COMPACT, row_id)
            case "abort":
                return self._mark(EventKind.INTERRUPT, row_id)
            case _ if not kind.startswith(_BOOKKEEPING):
                return None
        return []

    def _locate(self, data: Json) -> None:
        named = {"session": "sessionId", "cwd": "cwd", "branch": "branch"}
        self._place |= {field: value for field, key in named.items() if (value := string(data, key))}
        self._place["headless"] = False

    def _user(self, row_id: str, data: Json) -> list[Event]:
        if string(data, "source") not in ("", "user"):  # A skill, another agent, or the autopilot.
            return []
        events = self._prompt(row_id, message := string(data, "content"))
        if digest(message.strip()) == self._notes.get("stop_reason"):
            # Somebody's Stop hook wrote this. Ours heard it as a prompt, so it must be taken back.
            self.rolled_back += [event.key for event in events if event.kind is EventKind.PROMPT]
        return events

    def _result(self, row_id: str, data: Json) -> list[Event]:
        error = mapping(data.get("error"))
        call = self._calls.pop(string(data, "toolCallId"), None)
        if call is None or error.get("code") == "denied":  # It never ran.
            return []
        if error.get("code") == "rejected":
            return self._tool((replace(call, rejected=True), ""), row_id)
        shown = _HOOK_CONTEXT.split(string(mapping(data.get("result")), "content"))[0]
        return self._tool(copilot.finished(call, shown, string(error, "message")), row_id)
