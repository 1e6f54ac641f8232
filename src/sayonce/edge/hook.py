"""What an agent runs at each event: `hook.py HOME AGENT`. It always exits 0.

A script is compiled at every run, so the work is in `relay.py`, which is compiled once.
"""

import sys

if __name__ == "__main__":
    system = __import__("nt" if sys.platform == "win32" else "posix")
    try:
        sys.path.append(__file__[: -len("/sayonce/edge/hook.py")])
        from sayonce.edge.relay import relay

        sys.stdout.buffer.write(relay(sys.argv[1], sys.argv[2]))
        sys.stdout.buffer.flush()
    finally:
        system._exit(0)  # Whatever was raised: another code would block the agent.
