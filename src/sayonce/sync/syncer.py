"""Join, leave, and keep every joined project in step with its server."""

import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from sayonce import links
from sayonce.backoff import Backoff
from sayonce.errors import SayonceError, UnavailableError
from sayonce.links import Link
from sayonce.memory.context import LocalContext
from sayonce.memory.editing import sharing
from sayonce.model import Caller, Json, Memory, Project, iso
from sayonce.strings import one_line
from sayonce.sync import wire
from sayonce.sync.channel import channels_of, connect, understood
from sayonce.sync.pull import pull
from sayonce.sync.push import push

PULL_SECONDS = 15.0
_SUGGEST_SECONDS = 3_600.0


@dataclass(slots=True)
class _Health:
    due: float = 0.0
    backoff: Backoff = field(default_factory=lambda: Backoff(2.0, 120.0))
    synced_at: float | None = None
    error: str | None = None


class Syncer:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._lock = threading.RLock()
        self._health: dict[str, _Health] = {}
        self._suggest_at = 0.0

    def join(
        self,
        project: Project,
        link: Link,
        *,
        personal: bool,
        confirm: bool,
        share: Collection[int] | None = None,
    ) -> Json:
        """Join a server, and share the memories with the ids in `share`; by default those saved by hand.

        Without `confirm`, send only the git identity, and tell what would follow.
        """
        if project.excluded:
            raise SayonceError(f"{project.name} is excluded. `sayonce projects exclude --undo` changes that.")
        keys = self._ctx.store.projects.keys(project.id)
        asked = wire.Join(
            name=project.name,
            remotes=[value[:500] for kind, value in keys if kind == "remote"][:20],
            roots=[value for kind, value in keys if kind == "root"][:20],
            personal=personal,
            dry_run=not confirm,
        )
        joined = understood(wire.Joined, connect(link).post("/sync/join", asked.model_dump()))
        link = replace(link, member=joined.member, read_only=joined.read_only, spaces=joined.spaces)
        ctx = self._ctx
        with self._lock:
            with ctx.store.write():
                chosen, kept = ([], []) if link.read_only else self._choose(project, share)
                if confirm:
                    sharing.set_shared(ctx, Caller(), chosen, shared=True)
                    declined = [one for one in kept if one.shared or sharing.was_saved_openly(one)]
                    sharing.set_shared(ctx, Caller(), declined, shared=False)
                    for channel in channels_of(ctx, link):
                        channel.start_over()
            if confirm:
                self._replace_link(project, link)
        lists = {"results": [one.to_json() for one in chosen], "private": [one.to_json() for one in kept]}
        return joined.model_dump(exclude={"spaces"}) | {"url": link.url} | lists

    def _choose(self, project: Project, ids: Collection[int] | None) -> tuple[list[Memory], list[Memory]]:
        """Split what could be shared into what will be, and the rest."""
        store = self._ctx.store
        offered = [*sharing.shared_in(store, project.id), *sharing.shareable(store, project.id)]
        if ids is None:
            ids = {one.id for one in offered if one.shared or sharing.was_saved_openly(one)}
        return [one for one in offered if one.id in ids], [one for one in offered if one.id not in ids]

    def leave(self, project: Project) -> Json:
        with self._lock:
            link = self._link_of(project)
            self._replace_link(project, None)
        return {"project": project.name, "url": link.url}

    def sync(self, project: Project | None = None) -> Json:
        """Push and pull, for this project or for all. One server's failure does not hold up another."""
        totals, failures = {"sent": 0, "received": 0}, []
        with self._lock:
            if not (joined := [self._link_of(project)] if project else links.load(self._ctx.home)):
                raise SayonceError("No project has joined a team. Run `sayonce team join URL --token TOKEN`.")
            for link in joined:
                try:
                    more = True
                    while more and not self._ctx.scheduler.stopping:
                        more = self._exchange(link, totals, pulling=True)
                except SayonceError as error:
                    failures.append(error)
        if failures:
            raise type(failures[0])(f"{failures[0]} Nothing is lost: sync will try again by itself.")
        return totals

    def step(self) -> bool:
        """Send what is new at once, and ask for the team's news now and then."""
        more = False
        with self._lock:
            for link in links.load(self._ctx.home):
                health = self._health.setdefault(link.project_id, _Health())
                due = time.monotonic() >= health.due
                if due or not health.backoff.is_failing:
                    try:
                        more |= self._exchange(link, {"sent": 0, "received": 0}, pulling=due)
                    except SayonceError:
                        continue  # It is noted in the link's health.
        if time.monotonic() >= self._suggest_at:
            self._suggest_at = time.monotonic() + _SUGGEST_SECONDS
            for project_id in sharing.joined_projects(self._ctx):
                sharing.suggest_once(self._ctx.store, project_id)
        return more

    def status(self) -> list[Json]:
        rows = []
        for link in links.load(self._ctx.home):
            health = self._health.get(link.project_id, _Health())
            project = self._ctx.store.projects.get(link.project_id)
            rows.append(
                {
                    "project": project and project.name,
                    "url": link.url,
                    "member": link.member,
                    "read_only": link.read_only,
                    "personal": "global" in link.spaces,
                    "synced_at": health.synced_at and iso(health.synced_at),
                    "error": health.error,
                }
            )
        return rows

    def _exchange(self, link: Link, totals: dict[str, int], *, pulling: bool) -> bool:
        """A batch for each channel. Returns whether more is waiting."""
        health, trouble = self._health.setdefault(link.project_id, _Health()), f"team:{link.project_id}"
        more = False
        try:
            for channel in channels_of(self._ctx, link):
                sent, unsent = (0, False) if link.read_only else push(channel)
                # Ours go first: the server merges, and what comes back then holds both sides.
                received, unread = pull(channel) if (pulling or sent) and not unsent else (0, False)
                totals["sent"] += sent
                totals["received"] += received
                # What has arrived may call for an answer, or be news to another channel.
                more |= unsent or unread or received > 0
                if unsent or unread:  # The team is told nothing on the strength of half the story.
                    break
        except SayonceError as error:
            health.backoff.fail()
            health.due, health.error = time.monotonic() + health.backoff.remaining, one_line(str(error), 400)
            if not isinstance(error, UnavailableError):  # To be offline is no fault.
                self._ctx.health.report(
                    trouble,
                    f"Team sync with {link.url} has stopped: the server refuses it. "
                    "`sayonce team status` tells why, and `sayonce team leave` ends it.",
                )
            raise
        if more:
            health.due = 0.0
        elif pulling:
            self._health[link.project_id] = _Health(
                time.monotonic() + PULL_SECONDS, synced_at=self._ctx.now()
            )
            self._ctx.health.clear(trouble)
        return more

    def _link_of(self, project: Project) -> Link:
        for link in links.load(self._ctx.home):
            if self._is_for(link, project):
                return link
        raise SayonceError(f"{project.name} has joined no team. `sayonce team status` lists those that have.")

    def _is_for(self, link: Link, project: Project) -> bool:
        linked = self._ctx.store.projects.get(link.project_id)  # It may have been merged into another.
        return linked is not None and linked.id == project.id

    def _replace_link(self, project: Project, link: Link | None) -> None:
        known = links.load(self._ctx.home)
        others = [other for other in known if not self._is_for(other, project)]
        links.save(self._ctx.home, [*others, link] if link else others)
        for old in (old for old in known if old not in others):
            self._health.pop(old.project_id, None)
            self._ctx.health.clear(f"team:{old.project_id}")


def syncer_of(ctx: LocalContext) -> Syncer:
    """The daemon's job and its routes share one, so that they take turns."""
    return _SYNCERS.setdefault(ctx, Syncer(ctx))


_SYNCERS: dict[LocalContext, Syncer] = {}
