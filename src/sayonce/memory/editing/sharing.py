"""Give a memory to the project's team, or take it back. All else is private to its author."""

from collections.abc import Sequence

from sayonce import links
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.language.injection import find_injection
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import STANDING, Caller, Filter, Kind, Memory, Origin, Status
from sayonce.store import Store, team_notices


def goes_to_team(memory: Memory) -> bool:
    """Return whether its words may reach the team. Nothing else decides that."""
    return memory.shared and memory.origin is not Origin.TEAM


def joined_projects(ctx: LocalContext, *, writable: bool = True) -> set[str]:
    """Return the ids of the projects that have a team: by default those in which the user can share."""
    joined = (link for link in links.load(ctx.home) if not (writable and link.read_only))
    projects = (ctx.store.projects.get(link.project_id) for link in joined)
    return {project.id for project in projects if project and not project.excluded}


def team_rules(store: Store, project_id: str) -> list[Memory]:
    """Return what stands for the team, whatever was muted or replaced here, in every member's order."""
    found = store.memories.find(Filter(projects=(project_id,), kinds=STANDING, statuses=()))
    rules = [
        memory
        for memory in found
        if (memory.shared or memory.origin is Origin.TEAM)
        and memory.details.get("for_team") == Status.ACTIVE
        and not find_injection(memory.text)  # A quarantine differs between the author and the others.
    ]
    return sorted(rules, key=lambda memory: memory.uid)


def set_shared(ctx: Context, caller: Caller, memories: Sequence[Memory], *, shared: bool) -> list[Memory]:
    """Share all of them or take all back, or else none. Pass memories read in the caller's transaction."""
    if caller.agent:
        raise NotAllowedError("Only the user decides what is shared. Ask them to, in their own terminal.")
    with ctx.store.write():
        for memory in memories:
            if memory.origin is Origin.TEAM:
                raise NotAllowedError(
                    f"#{memory.id} is a teammate's. To mute it here: sayonce review {memory.id} retire"
                )
            if shared and not memory.shared and (reason := why_unshareable(memory)):
                raise SayonceError(f"Nothing was shared: #{memory.id} {reason}")
        if shared:
            return [m if m.shared else transitions.share(ctx, transitions.confirm(ctx, m)) for m in memories]
        return [take_back(ctx, memory) for memory in memories]


def why_unshareable(memory: Memory) -> str:
    """Return the reason and its cure, or nothing if it can be shared."""
    if memory.status is not Status.ACTIVE:
        return f"is {memory.status}. First run `sayonce review {memory.id} confirm`."
    if memory.project_id is None:
        return "is global, and a team has one project. Save it in that project."
    if memory.instruction_file or memory.is_kept_by("claude-code"):
        return "was read from an agent's file. Save it in your own words."
    if "anchor" in memory.details:
        return "is a skill that quotes other memories. Share those."
    if memory.details.get("vague"):
        return f'says little by itself. First run `sayonce review {memory.id} reword "..."`.'
    return ""


def shared_in(store: Store, project_id: str) -> list[Memory]:
    """Return the user's memories that are in force for the team, even if replaced here in private."""
    return [
        m
        for m in store.memories.shared(project_id)
        if m.status is not Status.SUPERSEDED or was_replaced_in_private(store, m)
    ]


def was_replaced_in_private(store: Store, old: Memory) -> bool:
    """Return whether a private memory took its place. For the team, it then still stands."""
    successors = store.memories.replacing(old.uid)
    return any(
        not (new.shared or new.origin is Origin.TEAM)
        and (old.valid_until or 0) <= max(new.last_said, old.time)
        for new in successors
    )


def shareable(store: Store, project_id: str, kinds: tuple[Kind, ...] = STANDING) -> list[Memory]:
    """Return the project's private memories that the user could share, newest first."""
    found = store.memories.find(Filter(projects=(project_id,), kinds=kinds))
    return [m for m in found if not (m.shared or m.origin is Origin.TEAM or why_unshareable(m))]


def was_saved_openly(memory: Memory) -> bool:
    """Return whether the user saved it by hand, and never chose to keep it private."""
    by_hand = memory.origin is Origin.USER and not (memory.sources or memory.agent)
    return by_hand and memory.details.keys().isdisjoint(("caught_by", "confidence", "rewords", "private"))


def suggestions(store: Store, project_id: str) -> list[Memory]:
    """Return the private rules that the user had to repeat, and the fixes whose error keeps coming back."""
    found = shareable(store, project_id, (*STANDING, Kind.FIX))
    recurring = (memory for memory in found if memory.repeats or len(memory.details.get("needed", ())) > 1)
    return [memory for memory in recurring if not memory.details.get("private")]


def suggest_once(store: Store, project_id: str) -> None:
    """Tell the user of the suggestions that are new."""
    told = store.state.get("share_suggested", [])
    if new := [memory.id for memory in suggestions(store, project_id) if memory.id not in told]:
        with store.write():
            store.state.set("share_suggested", [*told, *new])
            what = "1 private memory keeps" if len(new) == 1 else f"{len(new)} private memories keep"
            team_notices.add(
                store, project_id, f"{what} coming up, and may help your team. See `sayonce share`."
            )


def take_back(ctx: Context, memory: Memory) -> Memory:
    """Make it private, with its earlier versions, or the team would keep nearly the same words."""
    if not memory.shared:
        return transitions.keep_private(ctx, memory)
    private = transitions.unshare(ctx, memory)
    for old in filter(None, map(ctx.store.memories.by_uid, memory.replaces)):
        if old.shared and old.status is Status.SUPERSEDED:
            take_back(ctx, old)
    return private
