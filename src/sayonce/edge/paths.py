"""Where sayonce keeps its files. Plain strings, since importing pathlib would double a hook's time."""

import os

DATABASE = "memory.db"
CONFIG = "config.toml"
TOKEN = "token"
SOCKET = "daemon.sock"
LINE_PORT = "daemon.port"  # Takes the socket's place where there can be none.
LOCK = "daemon.lock"
TROUBLE = "trouble"  # Why the daemon could not start or store, in one line.
SPOOL = "spool"
UNREADABLE = "unreadable"  # Inside the spool.
LOGS = "logs"
BACKUPS = "backups"
CACHE = "cache"
LAUNCHERS = "bin"


def home() -> str:
    chosen = os.environ.get("SAYONCE_HOME") or os.path.join("~", ".sayonce")
    return os.path.abspath(os.path.expanduser(chosen))


def private_folder(*parts: str) -> str:
    """Make each missing level of this folder owner-only, and return its path."""
    path = ""
    for part in parts:
        path = os.path.join(path, part)
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def disabled() -> bool:
    return os.environ.get("SAYONCE_DISABLED", "") not in ("", "0")
