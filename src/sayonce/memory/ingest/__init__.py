"""The one way in. Hooks, watchers, importers, sync, the CLI and MCP all reach the store through here."""

from sayonce.memory.ingest.events import record, restore_event
from sayonce.memory.ingest.memories import refresh, remember, restore
from sayonce.memory.ingest.outcome import Outcome, Stored
from sayonce.memory.ingest.sanitise import admit
from sayonce.memory.ingest.transitions import remove, retire, rewrite

__all__ = [
    "Outcome",
    "Stored",
    "admit",
    "record",
    "refresh",
    "remember",
    "remove",
    "restore",
    "restore_event",
    "retire",
    "rewrite",
]
