"""What the hook does when the daemon is absent, hung or unable to store."""

import contextlib
import json
import os
import time
from typing import Any

from sayonce.edge import ipc, paths, spawn

UNCHECKED = "sayonce could not check this call against your enforced rules. To see why: sayonce doctor"
_WORTH_WAITING = ("sessionstart", "userpromptsubmit", "beforeagent", "beforesubmitprompt")
_BEFORE_TOOL = ("pretooluse", "beforetool")
_TO_ENFORCE = 3.0  # Further seconds for a call that an enforced rule may forbid. Agents allow 5 in all.


def cope(
    home: str, fields: ipc.Fields, raw: bytes, deadline: float, output: bytes | None, *, absent: bool
) -> bytes:
    """`output` is the answer of a daemon that could not store the event, or None if none came."""
    if absent:
        with contextlib.suppress(OSError):
            spawn.start_unless_starting(home)
    from sayonce.edge import payloads, spool  # Imported while the daemon starts.

    if (payload := payloads.parse(raw)) is None:
        return b""
    event = str(payload.get("hook_event_name", "")).lower()
    must_check = event in _BEFORE_TOOL and may_enforce(home)
    if (must_check and output is None) or (absent and event in _WORTH_WAITING):
        reply, output = _wait_for_answer(home, fields, raw, deadline + (_TO_ENFORCE if must_check else 0))
        if output is not None and "error" not in reply:
            return output
    if must_check and output is None:
        return json.dumps({"systemMessage": UNCHECKED}).encode()
    trouble = paths.trouble(home)
    # Tool calls are the bulk. A person's words are always kept, as is all that no transcript holds.
    crowded_out = (
        bool(trouble)
        and "tool_name" in payload
        and spool.is_in_transcript(home, fields, payload)
        and spool.is_full(home)
    )
    if not (event in _BEFORE_TOOL or "sayonce_probe" in payload or crowded_out):
        try:
            spool.put(home, fields, payload)
        except OSError as error:
            trouble = f"{home} cannot be written ({error.strerror}). Free disk space, or check permissions."
            spool.note_gap(home, fields, payload)
        except ValueError:
            trouble = "config.toml has a mistake, which `sayonce config` names."
            spool.note_gap(home, fields, payload)
    if not output and trouble and payload.get("hook_event_name") == "SessionStart":
        return json.dumps(session_warning(trouble)).encode()
    return output or b""


def may_enforce(home: str) -> bool:
    """Return whether a rule may be enforced. One may, until a daemon has said that none is."""
    has_store = os.path.exists(os.path.join(home, paths.DATABASE))
    return has_store and not os.path.exists(os.path.join(home, paths.NOTHING_ENFORCED))


def _wait_for_answer(
    home: str, fields: ipc.Fields, raw: bytes, deadline: float
) -> tuple[ipc.Fields, bytes | None]:
    while (left := deadline - time.monotonic()) > 0:
        try:
            return ipc.ask(home, "hook", left, raw, **fields)
        except OSError:
            if _failed_to_start(home):
                break
            time.sleep(0.02)
    return {}, None


def _failed_to_start(home: str) -> bool:
    try:
        trouble, start = (
            os.stat(os.path.join(home, name)).st_mtime for name in (paths.TROUBLE, paths.STARTING)
        )
    except OSError:
        return False
    return trouble >= start


def session_warning(trouble: str) -> dict[str, Any]:
    """Return the answer at a session's start that tells the user and the agent of this trouble."""
    words = "sayonce is not capturing: " + " ".join(trouble.replace("<", "‹").split())
    context = {"hookEventName": "SessionStart", "additionalContext": f"<sayonce>\n{words}\n</sayonce>"}
    return {"hookSpecificOutput": context, "systemMessage": words}
