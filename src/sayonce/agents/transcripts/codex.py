"""Codex's rollout files.

The newest versions describe each step as a completed item, earlier ones as an event of its own kind,
and the earliest keep only what the model saw. A call is reported by whichever account comes first.
"""

import re
from dataclasses import replace

from sayonce.agents import codex, diffs, tools
from sayonce.agents.shapes import integer, mapping, plain, string, unpacked
from sayonce.agents.transcripts.reader import TranscriptReader
from sayonce.language import markup
from sayonce.model import Action, Event, EventKind, Json, ToolCall
from sayonce.strings import digest

_BOOKKEEPING = ("token_usage_record", "world_state", "inter_agent_communication_metadata")
_BARE_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
_TIME_ORDERED_ID = re.compile(r"[\da-f]{8}-[\da-f]{4}-7[\da-f-]{21}")  # A UUID of version 7.
_COPY_PAUSE = 0.5  # Seconds. A fork writes its parent's rows in one go.
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)


class CodexReader(TranscriptReader):
    agent = codex.AGENT.name

    @staticmethod
    def recognises(row: Json) -> bool:
        wrapped = row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row
        return wrapped or _is_bare_header(row)

    def _read(self, row: Json) -> list[Event] | None:
        payload = mapping(row.get("payload"))
        if self._is_copied(row, payload):
            return []
        match kind := row.get("type"):
            case "event_msg":
                return self._step(mapping(payload.get("item")) if _is_item(payload) else payload)
            case "response_item":
                return self._model_item(payload)
            case "compacted":
                return self._mark(EventKind.COMPACT, "")
            case "session_meta":
                self._begin(payload)
            case "turn_context":
                self._place["cwd"] = string(payload, "cwd") or string(self._place, "cwd")
            case _ if _is_bare_header(row):
                self._begin(row)
            case _ if kind in _BARE_ITEMS:
                return self._bare_message(row) if kind == "message" else self._model_item(row)
            case _ if kind not in _BOOKKEEPING and "record_type" not in row:
                return None
        return []

    def _is_copied(self, row: Json, payload: Json) -> bool:
        """Return whether this row is history that a fork repeats, stamped with the time of the fork.

        The copy starts at another session's header or at a turn older than this session. It ends at a
        newer turn or, where ids do not tell the time, at the first pause.
        """
        notes, now = self._notes, self._place["time"]
        own_id, turn_id = string(notes, "id"), string(payload, "turn_id")
        dated = _TIME_ORDERED_ID.fullmatch(own_id) and _TIME_ORDERED_ID.fullmatch(turn_id)
        if row.get("type") == "session_meta" and own_id:
            notes["copying"] = notes.get("copying") or string(payload, "id") not in ("", own_id)
        elif dated and payload.get("type") == "task_started" and (notes.get("fork") or notes.get("copying")):
            notes["copying"] = turn_id[:13] < own_id[:13]
        elif now - notes.get("written_at", now) > _COPY_PAUSE:
            notes["copying"] = False
        notes["written_at"] = max(now, float(notes.get("written_at", 0)))
        return bool(notes.get("copying"))

    def _begin(self, meta: Json) -> None:
        if "session" in self._place:  # A resumed session repeats its header.
            return
        source, own_id = mapping(meta.get("source")), string(meta, "id") or "unnamed"
        self._notes |= {"id": string(meta, "id"), "fork": bool(meta.get("forked_from_id"))}
        spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
        is_subagent = "subagent" in source or meta.get("thread_source") == "subagent"
        self._place |= {
            "session": string(meta, "session_id") or string(spawn, "parent_thread_id") or own_id,
            "subagent": own_id if is_subagent else "",
            "cwd": string(meta, "cwd"),
            "branch": string(mapping(meta.get("git")), "branch"),
            "headless": meta.get("source") == "exec",
        }

    def _step(self, step: Json) -> list[Event]:
        text = string(step, "message") or plain(step.get("content"))
        match kind := step.get("type"):
            case "UserMessage" | "user_message":
                previous, self._notes["prompt"] = self._notes.get("prompt"), [kind, digest(text)]
                if previous and previous[0] != kind and previous[1] == digest(text):
                    self._notes["prompt"] = None  # The same prompt, in its other account.
                    return []
                self._begin_turn()
                return self._prompt(string(step, "id"), text)
            case "thread_rolled_back":
                self._roll_back(integer(step.get("num_turns")) or 0)
            case "AgentMessage" | "agent_message":
                self._hold_reply(string(step, "id"), text, final=step.get("phase") != "commentary")
            case "task_complete":
                if last := string(step, "last_agent_message"):
                    self._hold_reply(string(step, "turn_id"), last)
                return self.finish()
            case "turn_aborted":
                return self._mark(EventKind.INTERRUPT, string(step, "turn_id"))
            case "CommandExecution" | "exec_command_end":
                return self._reported(step, _command(step))
            case "FileChange" | "patch_apply_end":
                return self._reported(step, _file_change(step))
            case "McpToolCall" | "mcp_tool_call_end":
                return self._reported(step, _mcp_call(step))
        return []

    def _reported(self, step: Json, result: tools.Result) -> list[Event]:
        call = replace(result[0], call_id=string(step, "call_id", "id"))
        self._calls = {slot: held for slot, held in self._calls.items() if held.call_id != call.call_id}
        if step.get("status") == "declined":
            return self._tool((replace(call, rejected=True, failed=None, exit_code=None), ""))
        return self._tool((call, result[1]))

    def _model_item(self, item: Json) -> list[Event]:
        call_id, name = string(item, "call_id"), string(item, "name") or "shell"
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        match item.get("type"):
            case "function_call" if name == "write_stdin":  # It waits for an earlier command.
                if waiting := self._calls.pop(f"process {unpacked(arguments).get('session_id')}", None):
                    self._calls[call_id] = waiting
            case "custom_tool_call" if name == "exec":  # A script, each of whose calls is an item.
                self._reply = {}
            case "function_call" | "custom_tool_call" | "local_shell_call":
                name = "__".join(filter(None, (string(item, "namespace").rstrip("_"), name)))
                self._open_call(call_id, _described(name, arguments, call_id))
            case "function_call_output" | "custom_tool_call_output" if call_id in self._calls:
                return self._output(self._calls.pop(call_id), plain(item.get("output")))
        return []

    def _output(self, call: ToolCall, output: str) -> list[Event]:
        header = output.partition("\nOutput:")[0]
        if running := _STILL_RUNNING.search(header):
            self._calls[f"process {running[1]}"] = call
            return []
        if header.endswith("rejected by user"):
            return self._tool((replace(call, rejected=True), ""))
        if header.startswith("Command: "):
            output = output[header.rfind("\nChunk ID: ") + 1 :]
        return self._tool(codex.finished(call, output)) + self._answers(call, output, call.call_id)

    def _bare_message(self, message: Json) -> list[Event]:
        text = plain(message.get("content"))
        self._notes["messages"] = position = self._notes.get("messages", 0) + 1  # These rows have no time.
        identity = digest(self._place.get("session"), position)
        if message.get("role") == "assistant":
            self._hold_reply(identity, text)
        elif markup.leading_tag(text) == "environment_context":
            in_prose = text.partition("Current working directory: ")[2].partition("\n")[0]
            self._place["cwd"] = markup.inside(text, "cwd") or in_prose
        return self._prompt(identity, text) if message.get("role") == "user" else []


def _is_item(payload: Json) -> bool:
    return payload.get("type") == "item_completed"


def _is_bare_header(row: Json) -> bool:
    return row.keys() >= {"id", "timestamp", "instructions"}


def _described(name: str, arguments: object, call_id: str) -> ToolCall:
    call = tools.describe(name, arguments, call_id)
    command = unpacked(arguments).get("command")
    if isinstance(command, list) and command[:1] == ["apply_patch"]:  # Early versions patch by shell.
        return tools.describe("apply_patch", command[-1], call_id)
    return call


def _command(step: Json) -> tools.Result:
    call = tools.exited(tools.describe("Bash", step), integer(step.get("exit_code")))
    return call, string(step, "aggregated_output", "formatted_output")


def _file_change(step: Json) -> tools.Result:
    changes = {file: mapping(change) for file, change in mapping(step.get("changes")).items()}
    moved_to = [target for change in changes.values() if (target := string(change, "move_path"))]
    failed = step.get("success") is False or step.get("status") == "failed"
    call = ToolCall(
        name="apply_patch",
        action=Action.EDIT,
        files=(*changes, *moved_to),
        diff="\n".join(map(_diff, changes.values())),
        created={string(change, "type") for change in changes.values()} == {"add"},
        failed=failed,
    )
    return call, string(step, "stderr") if failed else ""


def _diff(change: Json) -> str:
    content = string(change, "content")
    if change.get("type") == "delete":
        return diffs.between(content, "")
    return diffs.from_unified(string(change, "unified_diff")) or diffs.between("", content)


def _mcp_call(step: Json) -> tools.Result:
    asked = mapping(step.get("invocation")) or step
    call = tools.describe(f"mcp__{string(asked, 'server')}__{string(asked, 'tool')}", asked.get("arguments"))
    result = mapping(step.get("result"))
    if error := string(result, "Err") or string(mapping(step.get("error")), "message"):
        return replace(call, failed=True), error
    return codex.finished(call, result.get("Ok", result))
