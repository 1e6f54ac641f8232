"""What an agent runs at each event: `hook.py HOME AGENT`. It relays bytes, and always exits 0.

A script is compiled at every run, so this one stays short and parses nothing.
"""

import os
import sys
import time

PATIENCE = 0.65  # Seconds, so that spooling still fits in the one second that we promise.
# Variables whose presence tells which program is really calling.
TELLTALES = ("CURSOR_VERSION",)


def main(home: str, agent: str) -> bytes:
    from sayonce.edge import line, paths

    home = paths.serving(home)
    if paths.disabled(home):
        return b""
    started = time.monotonic()
    payload = sys.stdin.buffer.read(line.MAX_BODY + 1)
    fields = {
        "id": os.urandom(8).hex(),
        "agent": agent,
        "time": str(time.time()),
        "cwd": os.environ.get("CLAUDE_PROJECT_DIR") or paths.current_folder(),
        "env": " ".join(name for name in TELLTALES if name in os.environ),
        "entrypoint": os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""),
    }
    absent = False
    if len(payload) <= line.MAX_BODY:
        try:
            reply, output = line.ask(home, "hook", PATIENCE, payload, **fields)
            if "error" not in reply:
                return output
        except OSError as error:
            absent = not isinstance(error, TimeoutError)
    from sayonce.edge import fallback

    return fallback.cope(home, fields, payload, started, absent=absent)


if __name__ == "__main__":
    try:
        sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
        sys.stdout.buffer.write(main(sys.argv[1], sys.argv[2]))
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # Whatever was raised: another code would block the agent.
