"""What became of a draft."""

from dataclasses import dataclass
from enum import StrEnum

from sayonce.model import Memory


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    REPEATED = "repeated"  # `memory` is the earlier one, now stronger.
    PROPOSED = "proposed"  # It would replace what its origin may not, and waits for the user.
    FORGOTTEN = "forgotten"  # Not stored.


@dataclass(frozen=True, slots=True)
class Stored:
    memory: Memory
    outcome: Outcome
    replaced: tuple[Memory, ...] = ()
