"""The two small scripts in SAYONCE_HOME that agents' settings point at.

Their paths outlive any upgrade or move of the package, so settings never need another edit, and
Codex keeps trusting the hook. The daemon rewrites them to point at its own code when it starts.
"""

import os
import shlex
import sys

from sayonce.edge import paths
from sayonce.edge.files import write_atomically

HOOK = "sayonce-hook"  # Takes the agent's name, and the payload on standard input.
BRIDGE = "sayonce-mcp"
_SCRIPTS = {HOOK: "hook.py", BRIDGE: "bridge.py"}


def path_of(home: str, launcher: str) -> str:
    return os.path.join(home, paths.LAUNCHERS, launcher + (".cmd" if os.name == "nt" else ""))


def write(home: str) -> None:
    paths.private_folder(home, paths.LAUNCHERS)
    for launcher, script in _SCRIPTS.items():
        # -I and -S skip the environment and site-packages, which is a third of Python's start.
        command = [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), script), home]
        if os.name == "nt":
            quoted = " ".join('"{}"'.format(part.replace("%", "%%")) for part in command)
            text = f"@chcp 65001 >nul\r\n@{quoted} %*\r\n" + ("@exit /b 0\r\n" if launcher == HOOK else "")
        else:
            text = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
        write_atomically(path_of(home, launcher), os.fsencode(text), mode=0o700)
