"""What every reader hands to the loader."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from sayonce.model import Memory

Item = TypeVar("Item")


class LeftOut(Exception):
    """Nothing is wrong with this row, but it does not come in. The message says what such rows are."""


@dataclass(frozen=True, slots=True)
class Entry(Generic[Item]):
    place: str  # Where a person would look for it: "line 12", "observations 7".
    read: Callable[[], Item | None]  # None if another row holds the same. An error costs this entry alone.


@dataclass(frozen=True, slots=True)
class Draft:
    """A memory on its way in. `memory.project` is the name that the row gave, if it gave one."""

    memory: Memory
    is_global: bool = False
    replacing: tuple[Memory, ...] = ()


Drafts = Iterable[Entry[Draft]]
