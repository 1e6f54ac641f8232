"""The keys in the JSON of each reporting command, when run on the store that a release pinned."""

import json
import shlex

COMMANDS = (
    *("status", "stats -d 1", "config", "projects", "recent", "list --status all -l 0", "search pnpm"),
    *("similar queue", "timeline pnpm", "context", "graph Postgres", "entities", "replay one", "review"),
    *("show 3", "skill list", "dream --dry-run", "cleanup", "backfill --dry-run", "verify retrieval"),
    *(
        "doctor",
        "team status",
        "ui",
        "save 'Logs are in UTC.'",
        "pin 3",
        "forget 3",
        "pause",
        "resume",
        "stop",
    ),
)
_WITHOUT_PROJECT = {"status", "config", "projects", "show", "backfill", "doctor", "team", "pin", "forget"}
_WITHOUT_PROJECT |= {"pause", "resume", "stop"}
# The keys of these are data, or are not promised.
_OPEN = {"details", "kinds", "backlog", "captured", "saved", "disk", "ranks"}


def shapes(home):
    home.settle()
    found = {}
    for command in COMMANDS:
        words = shlex.split(command)
        place = [] if words[0] in _WITHOUT_PROJECT else ["--project", "shop"]
        found[command] = sorted(
            set(_paths(json.loads(home.run(*words, *place, "--json", check=False).stdout)))
        )
    return found


def _paths(value):
    if isinstance(value, list):
        yield from (path for item in value for path in _paths(item))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from (f"{key}.{path}" for path in _paths(None if key in _OPEN else item))
