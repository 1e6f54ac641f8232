"""Turn waiting commit and file events into memories."""

from collections import deque

from sayonce.memory import ingest
from sayonce.memory.core import Core
from sayonce.model import Event, EventKind, Memory
from sayonce.sources.commits import memories, origin
from sayonce.sources.files import news

_KINDS = (EventKind.COMMIT, EventKind.FILE)
_BATCH = 25  # Hooks wait for the transaction, so it stays short.
_MOST_UNLINKED = 20


class Describer:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._unlinked: deque[tuple[Event, float]] = deque(maxlen=_MOST_UNLINKED)  # With when to give up.
        self._linked_at = 0  # The last event that had arrived when those were tried.

    def step(self) -> bool:
        core, drafts = self._core, self._drafts()
        if not drafts:
            self._link_late()
            return False
        with core.store.write():
            for event, draft in drafts:
                if draft and event.kind is EventKind.FILE:
                    ingest.remember(core, draft)
                elif draft:
                    memories.store(core, event, draft)
                    if not (event.past or event.details.get("foreign")):
                        self._unlinked.append((event, core.now() + origin.LONGEST_CALL))
            core.store.events.mark((event.id for event, _ in drafts), distilled=True)
        return True

    def pending(self) -> int:
        return self._core.store.events.count_waiting(_KINDS)

    def _drafts(self) -> list[tuple[Event, Memory | None]]:
        drafts: list[tuple[Event, Memory | None]] = []
        for event in self._core.store.events.waiting(_KINDS, _BATCH):
            draft = (memories if event.kind is EventKind.COMMIT else news).draft(self._core, event)
            alike = draft and any(other and other.uid == draft.uid for _, other in drafts)
            if drafts and (alike or "rewrites" in event.details):
                break  # It builds on a memory that this batch has yet to store.
            drafts.append((event, draft))
        return drafts

    def _link_late(self) -> None:
        core = self._core
        while self._unlinked and self._unlinked[0][1] < core.now():
            self._unlinked.popleft()
        if self._unlinked and self._linked_at != (last := core.store.events.last_id()):
            self._linked_at = last
            for entry in list(self._unlinked):
                core.pace.give_way()
                if memories.link(core, entry[0]):
                    self._unlinked.remove(entry)
