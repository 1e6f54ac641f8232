"""Pass a hook's input to the daemon unparsed, and return its answer. Any failure goes to `fallback.py`."""

import sys
import time

from sayonce.edge import ipc, paths, system

# Variables that tell of another program which runs Claude Code's hooks.
TELLTALES = ("CURSOR_VERSION", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR")
_FOLDERS = {"claude-code": "CLAUDE_PROJECT_DIR", "devin": "DEVIN_PROJECT_DIR"}
# Seconds kept back from the hook's time: for spooling after a hung daemon, and after a slow start.
_TO_SPOOL, _TO_EXIT = 0.3, 0.12


def relay(home: str, agent: str) -> bytes:
    home = paths.serving(home)
    if paths.disabled(home):
        _keep_transcript_out(home)
        return b""
    started, patience = time.monotonic(), _patience()
    payload = sys.stdin.buffer.read(ipc.MAX_BODY + 1)
    fields = {
        "id": system.urandom(8).hex(),
        "agent": agent,
        "time": str(time.time()),
        "cwd": system.variable(_FOLDERS.get(agent, "")) or paths.current_folder(),
        "env": " ".join(name for name in TELLTALES if system.variable(name)),
        "entrypoint": system.variable("CLAUDE_CODE_ENTRYPOINT"),
    }
    absent, output = False, None
    if len(payload) <= ipc.MAX_BODY:
        try:
            reply, output = ipc.ask(home, "hook", patience - _TO_SPOOL, payload, **fields)
            if "error" not in reply:
                return output
        except OSError as error:
            absent = not isinstance(error, TimeoutError)
    from sayonce.edge import fallback

    return fallback.cope(home, fields, payload, started + patience - _TO_EXIT, output, absent=absent)


def _keep_transcript_out(home: str) -> None:
    from sayonce.edge import payloads, places

    payload = payloads.parse(sys.stdin.buffer.read(ipc.MAX_BODY + 1)) or {}
    if isinstance(session := payload.get("session_id"), str) and system.exists(home):
        places.disable_session(home, session)


def _patience() -> float:
    seconds = system.variable("SAYONCE_HOOK_SECONDS")
    return max(1, int(seconds)) if seconds.isdecimal() else 1
