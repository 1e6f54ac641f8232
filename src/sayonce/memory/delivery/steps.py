"""Judge from a session's events whether a step that a rule asks for was left out.

Whatever may have done the step, such as a script, a make target or a subagent, counts as having done it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sayonce.edge import spool
from sayonce.language.triggers.globs import in_scope
from sayonce.language.triggers.steps import Step, steps_for, waives
from sayonce.language.triggers.trigger import run_meets
from sayonce.language.triggers.vocabulary import CODE
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import render
from sayonce.model import Action, Channel, Event, EventKind, HookCall, Json, Kind, Memory, Moment
from sayonce.strings import one_line
from sayonce.toolchain import effects
from sayonce.toolchain.chores import chores_of, may_do
from sayonce.toolchain.command import START
from sayonce.toolchain.invocations import Invocation, invocations
from sayonce.toolchain.workspace import Workspace

# By the reason under which a naming is logged.
HEADINGS = {
    "held": "Held back by a rule that the user enforces. Run this step first. If it does not apply, "
    "make the same call again, and say why.",
    "step": "A step that the user enforces was left out. Run it now, or say why it does not apply. "
    "Then give your whole answer.",
    "skipped": "Your last turn left out a step:",
}
_LOOK_BACK = 300  # Events.
_KINDS = (EventKind.PROMPT, EventKind.TOOL, EventKind.REPLY, EventKind.INTERRUPT)
_ENDS = (EventKind.REPLY, EventKind.INTERRUPT)
_RUNS_NOTHING = re.compile(
    r"(?i)todo|^web|plan|question|user_input|toolsearch|^task(?:create|update|list|get)"
)
_SCRATCH = ("**/{tmp,temp,scratch,node_modules}", ".{claude,codex,git}", "**/{tmp,temp,scratch,debug}[_.-]*")
_LASTING = re.compile(r"(?i)\b(?:for now|from now|today|session|until|any ?more|for the rest|stop)\b")
_UNDOING = (("stash",), ("restore",), ("checkout",), ("reset",), ("revert",))
_HOOKED = (("commit",), ("push",))
_HOOKS_RAN = re.compile(
    r"(?i)husky|lint-staged|lefthook|pre-(?:commit|push)|\bpass(?:ed)?\b|\[COMPLETED\]|[✔✓]"
)
_EDITORS = ("cat", "echo", "printf", "sed", "awk", "perl", "tee", "apply_patch", "patch")


@dataclass(frozen=True, slots=True)
class Omission:
    rule: Memory
    step: Step

    @property
    def line(self) -> str:
        return f"#{self.rule.id} {one_line(render.words(self.rule), render.GIST)} (not run: {self.step})"


def left_out(
    ctx: LocalContext, rules: Sequence[Memory], call: HookCall, workspace: Workspace
) -> list[Omission]:
    """Return the steps missing now, or at a prompt in the turn before, unless that turn was told."""
    if call.moment is Moment.PROMPT and not _follows_reply(ctx, call.session):
        return []  # The turn was cut short, or goes on.
    wanted = [
        Omission(rule, step) for rule in rules if rule.kind is not Kind.SKILL for step in steps_for(rule)
    ]
    if call.tool:
        runs = invocations(call.tool.command) if call.tool.action is Action.RUN else ()
        wanted = [
            one for one in wanted if one.step.before and any(_is_occasion(one.step, run) for run in runs)
        ]
    if not wanted or ctx.config.is_suspended or spool.waiting(str(ctx.home)):  # Some events may be missing.
        return []
    events = ctx.store.events.of_session(call.session, _KINDS, last=_LOOK_BACK)
    is_whole = len(events) < _LOOK_BACK
    if call.tool:
        about_to = Event(key="", kind=EventKind.TOOL, channel=Channel.HOOK, time=ctx.now(), cwd=call.cwd)
        events.append(replace(about_to, tool=call.tool))
    elif call.moment is Moment.PROMPT:
        while events and events[-1].kind is EventKind.PROMPT:
            prompt = events.pop().text
            wanted = [one for one in wanted if not waives(prompt, one.step)]
    turn = Turn(events, workspace.root, is_whole=is_whole)
    told = ctx.store.deliveries.in_session(call.session, turn.events[0].time) if turn.events else []
    named = {delivery.memory_id for delivery in told if delivery.reason in ("step", "held")}
    missing = {}
    for one in wanted:
        due = None if one.rule.id in named else turn.missed(one.rule, one.step)
        if due and due.time >= one.rule.time and (due is events[-1] or not call.tool):
            missing[one.step] = one
    return list(missing.values())


def _follows_reply(ctx: LocalContext, session: str) -> bool:
    last = ctx.store.events.of_session(session, (EventKind.TOOL, *_ENDS), last=1)
    return any(event.kind is EventKind.REPLY for event in last)


def trial(ctx: LocalContext, rule: Memory) -> Json:
    """List a rule's steps, and count the turns that left one out in the session where it was said."""
    steps = steps_for(rule)
    events = (
        ctx.store.events.of_session(rule.session, _KINDS, until=rule.time, last=_LOOK_BACK)
        if steps and rule.session
        else []
    )
    verdicts = []
    for end, event in enumerate(events, 1):
        if event.kind is EventKind.REPLY:
            root = ctx.projects.root_of(event.cwd, ctx.projects.at(event.cwd, register=False))
            turn = Turn(events[:end], str(root), is_whole=len(events) < _LOOK_BACK)
            verdicts.append(any(turn.missed(rule, step) for step in steps))
    return {
        "steps": list(map(str, steps)),
        "turns": len(verdicts),
        "skipped": sum(verdicts),
        "last": any(verdicts[-1:]),
    }


@dataclass(frozen=True, slots=True)
class _Act:
    """One thing that the agent did: an edit, a command of a shell line, or something opaque."""

    event: Event
    run: Invocation | None = None
    changed: Sequence[str] = ()
    deleted: Sequence[str] = ()
    is_opaque: bool = False

    @property
    def alters_files(self) -> bool:
        if self.run:
            return bool(self.changed or self.deleted or effects.written(self.run))
        return not self.is_opaque


class Turn:
    """The last turn among a session's events. With `is_whole`, they go back to the session's start."""

    def __init__(self, events: Sequence[Event], root: str, *, is_whole: bool = True) -> None:
        self._session, self._root, self._is_whole = events, root, is_whole
        # The user may speak again while the agent works.
        start = max(
            (at for at, event in enumerate(events) if event.kind is EventKind.PROMPT), default=len(events)
        )
        self.events: Sequence[Event] = ()
        if start < len(events):
            while start and events[start - 1].kind not in _ENDS:
                start -= 1
            self.events = events[start:] if start or is_whole else ()

    def missed(self, rule: Memory, step: Step) -> Event | None:
        """Return the event of this turn that called for the step, if the step is surely missing."""
        if not self.events or self._is_excused(rule, step):
            return None
        due = self._missed_before(rule, step) if step.before else self._missed_after(rule, step)
        return due if due and due.time >= self.events[0].time else None

    def _is_excused(self, rule: Memory, step: Step) -> bool:
        if any(
            event.kind is EventKind.INTERRUPT or (event.tool and event.tool.rejected) for event in self.events
        ):
            return True
        return any(
            waives(event.text.replace(rule.text, ""), step)
            for event in self._session
            if event.kind is EventKind.PROMPT
            and (event.details.get("chosen") or not event.details.get("generated"))
            if event.time >= self.events[0].time
            or (event.time > rule.last_said and _LASTING.search(event.text))
        )

    def _missed_after(self, rule: Memory, step: Step) -> Event | None:
        gone: list[str] = []
        for act in self._acts_backwards(self.events):
            if _may_be(step, act) or (act.run and act.run.program == "git" and act.run.words[:1] in _UNDOING):
                return None
            gone += act.deleted
            if step.calls:
                if _calls_for(step, act) and not rule.paths:
                    return act.event
            elif any(_matters(rule, step, file) and not in_scope(gone, file) for file in act.changed):
                return act.event
        return None

    def _missed_before(self, rule: Memory, step: Step) -> Event | None:
        """The step is still good from an earlier turn, if no code has changed since."""
        due, saw_changes = None, False
        for act in self._acts_backwards(self._session):
            if due is None:
                if act.event.time < self.events[0].time:
                    return None
                due = act.event if _calls_for(step, act) else None
                if due and act.is_opaque:
                    return None
            elif _may_be(step, act) or (_calls_for(step, act) and act.event is not due):
                return None
            elif any(_matters(rule, step, file) for file in act.changed):
                return due
            saw_changes |= act.alters_files
        # Changes that are not code need no step. Those that the session did not make may be anything.
        return due if self._is_whole and not (saw_changes or rule.paths) else None

    def _acts_backwards(self, events: Sequence[Event]) -> Iterator[_Act]:
        for event in reversed(events):
            yield from reversed(list(self._acts(event)))

    def _acts(self, event: Event) -> Iterator[_Act]:
        if not (call := event.tool) or call.rejected:
            return
        workspace = Workspace(event.cwd, self._root)

        def inside(paths: Sequence[str], folder: str = START) -> list[str]:
            full = (workspace.absolute(path, folder) for path in paths if "$" not in path)
            return [found for path in full if path and (found := workspace.relative(path))]

        if event.subagent or (call.action is Action.OTHER and not _RUNS_NOTHING.search(call.name)):
            yield _Act(event, is_opaque=True)
        elif call.action is Action.EDIT and not call.failed:
            yield _Act(event, changed=inside(call.files, self._root))
        elif call.action is Action.RUN:
            if not (runs := invocations(call.command)):
                yield _Act(event, is_opaque=True)
            for run in runs:
                written = [*run.command.writes, *effects.written(run)] if run.program in _EDITORS else []
                changed = [] if call.failed else inside(written, run.folder)
                hooked = run.program == "git" and run.words[:1] in _HOOKED and _HOOKS_RAN.search(event.text)
                yield _Act(event, run, changed, inside(effects.deleted(run), run.folder), bool(hooked))


def _is_occasion(step: Step, run: Invocation) -> bool:
    return any(run_meets(call, run) for call in step.calls)


def _calls_for(step: Step, act: _Act) -> bool:
    return bool(act.run and _is_occasion(step, act.run) and act.event.tool and not act.event.tool.failed)


def _may_be(step: Step, act: _Act) -> bool:
    if act.is_opaque or act.run is None or _is_occasion(step, act.run):
        return act.is_opaque
    return may_do(act.run, {step.chore} if step.chore else chores_of(step.command), step.command)


def _matters(rule: Memory, step: Step, file: str) -> bool:
    if rule.paths and not in_scope(rule.paths, file):
        return False
    return in_scope(step.files, file) if step.files else file.endswith(CODE) and not in_scope(_SCRATCH, file)
