"""Where sayonce keeps its files.

Every hook imports this, so paths are plain strings, and `os` is imported only where a hook seldom goes.
"""

from sayonce.edge.system import SEP, exists, getcwd, variable

DATABASE = "memory.db"
CONFIG = "config.toml"
TOKEN = "token"
TEAM = "team.json"  # The servers that projects have joined, and their tokens.
SOCKET = "daemon.sock"
API_SOCKET = "api.sock"
LINE_PORT = "daemon.port"  # Takes the socket's place where there can be none.
LOCK = "daemon.lock"
STARTING = "daemon.starting"  # Touched at each start, so that twenty hooks start one process.
UNINSTALLED = "uninstalled"  # While it exists, nothing is sent and no daemon stays unless the user asks.
TROUBLE = "trouble"  # Why the daemon could not start or store, in one line.
NOTHING_ENFORCED = "nothing-enforced"  # Exists while the daemon knows that no rule is enforced.
GAP = "gap"  # Touched when an event could be neither stored nor spooled.
EXCLUDED = "excluded"  # Digests of the excluded places, for the hook.
DISABLED_SESSIONS = "disabled"  # An empty file for each session that ran with SAYONCE_DISABLED.
SPOOL = "spool"
UNREADABLE = "unreadable"  # Inside the spool.
LOGS = "logs"
BACKUPS = "backups"
CACHE = "cache"
LAUNCHERS = "bin"
TRIALS = "trials"  # Where `verify` runs agents: a folder for each run.
TRIAL_STORE = ".trial-store"  # In such a folder, beside the copy of the project.
TRIAL_ON = "on"  # In that store, for as long as the run has memory.
CODE = __file__.rsplit(SEP, 3)[0]  # The folder that holds the package.


def home() -> str:
    import os

    chosen = variable("SAYONCE_HOME") or os.path.join("~", ".sayonce")
    return serving(os.path.abspath(os.path.expanduser(chosen)))


def serving(home: str) -> str:
    """The store for this process: `home`, unless the process is part of a trial."""
    for place in (current_folder(), variable("SAYONCE_HOME")):
        if trial := trial_at(home, place):
            return trial + SEP + TRIAL_STORE
    return home


def trial_at(home: str, place: str) -> str:
    """The folder of the trial that holds this place, if any."""
    if SEP + TRIALS + SEP not in place:
        return ""
    import os

    trials = os.path.join(os.path.realpath(home), TRIALS, "")
    return trials + place.removeprefix(trials).partition(SEP)[0] if place.startswith(trials) else ""


def private_folder(*parts: str) -> str:
    """Make each missing level of this folder owner-only, and return its path."""
    import os

    path = ""
    for part in parts:
        path = os.path.join(path, part)
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def disabled(home: str) -> bool:
    if home.endswith(SEP + TRIAL_STORE) and not exists(home + SEP + TRIAL_ON):
        return True
    return variable("SAYONCE_DISABLED") not in ("", "0")


def token(home: str) -> str:
    with open(home + SEP + TOKEN, encoding="utf-8", errors="replace") as file:
        return file.read().strip()


def trouble(home: str) -> str:
    try:
        with open(home + SEP + TROUBLE, encoding="utf-8", errors="replace") as file:
            return file.read(600).strip()
    except OSError:
        return ""


def current_folder() -> str:
    try:
        return getcwd()
    except OSError:  # It was deleted.
        return variable("PWD")


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    import os

    return os.open(path, flags, 0o600)
