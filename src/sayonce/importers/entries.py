"""What every reader hands to the loader."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from sayonce.model import Memory

Item = TypeVar("Item")


class LeftOut(Exception):
    """Nothing is wrong with this row, but it does not come in. The message completes "3 rows ..."."""


@dataclass(frozen=True, slots=True)
class Entry(Generic[Item]):
    place: str  # Where a person would look for it: "line 12", "observations 7".
    read: Callable[[], Item]  # Raises SayonceError or LeftOut, which cost this entry alone.


@dataclass(frozen=True, slots=True)
class Draft:
    """A memory on its way in. `memory.project` is the name that the row gave, if it gave one."""

    memory: Memory
    is_global: bool = False


Drafts = Iterable[Entry[Draft]]
