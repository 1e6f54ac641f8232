"""Turn tool calls and replies into the few memories worth reading, by rules alone."""

from sayonce.memory.distil.backlog import catch_up, pending, step
from sayonce.memory.distil.fixes import failed, known_fix
from sayonce.memory.distil.handover import handover
from sayonce.memory.distil.news import since_then
from sayonce.memory.distil.summaries import where_work_stopped

__all__ = [
    "catch_up",
    "failed",
    "handover",
    "known_fix",
    "pending",
    "since_then",
    "step",
    "where_work_stopped",
]
