"""Answer a hook: what the agent should know at this moment, and what the user should hear."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sayonce.edge.trim import clean
from sayonce.errors import UnavailableError
from sayonce.memory.capture.distil import fixes
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import enforcement, notices, questions, relevance, render, steps
from sayonce.memory.delivery.briefing import brief
from sayonce.memory.delivery.handover import handover
from sayonce.memory.delivery.priority import without_sources_of_skills
from sayonce.memory.delivery.reminders import Reminders
from sayonce.memory.delivery.sessions import SessionState, SessionStates
from sayonce.memory.ingest import Stored
from sayonce.memory.ingest.events import with_relative_files
from sayonce.memory.ingest.gate import is_captured, screened_call
from sayonce.memory.queries.instructions import instructions_at
from sayonce.memory.search.instructions import Instructions
from sayonce.memory.search.standing import Scope
from sayonce.model import (
    Answer,
    Channel,
    Delivery,
    Event,
    EventKind,
    Filter,
    HookCall,
    Kind,
    Memory,
    Moment,
    Project,
    Status,
    ToolCall,
)
from sayonce.strings import tokens
from sayonce.toolchain.workspace import Workspace

_MAX_NEWS = 3
_MAX_REMINDERS = 2
_MAX_STEPS = 3
_HANDOVER_TOKENS = 900
_TAG_TOKENS = 6
_HANDOVER_LASTS = 6 * 3_600.0  # Seconds.
_AT_PROMPT_TOKENS = 600  # When a late briefing shares the answer.
_QUESTION_TOKENS = 250
_LOG_SECONDS = 0.3


@dataclass(slots=True)
class _Reply:
    """An answer in the making, with the log of what it delivers."""

    call: HookCall
    project: Project
    state: SessionState
    now: float
    room: int = render.MAX_BYTES // 4 - _QUESTION_TOKENS
    lines: list[str] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)

    def log(self, memory: Memory, reason: str, line: str, trigger: str = "") -> None:
        self.state.note(memory.id, reason)
        self.deliveries.append(
            Delivery(
                memory_id=memory.id,
                project_id=self.project.id or None,
                session=self.call.session,
                time=self.now,
                reason=reason,
                tokens=tokens(line),
                trigger=trigger,
            )
        )

    def tell(self, heading: str, memories: Sequence[Memory], reason: str, trigger: str = "") -> None:
        for memory in memories:
            line = render.line(memory, self.now, with_occasion=reason != "cue")
            if tokens("\n".join([*self.lines, heading, line])) < self.room:
                self.lines += [line] if heading in self.lines else [heading, line]
                self.log(memory, reason, line, trigger)


class Responder:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._sessions = SessionStates(ctx)
        self._reminders = Reminders(ctx)

    def enforce(self, call: HookCall) -> Answer | None:
        """Return the refusal of a tool call that an enforced rule forbids. Deciding it writes nothing."""
        if call.moment is not Moment.BEFORE_TOOL or call.tool is None:
            return None
        if (project := self._project(call, register=False)).excluded:
            return None
        reply = _Reply(call, project, self._sessions.of(call.session, call.subagent), self._ctx.now())
        answer = self._denial(reply, call.tool)
        self._log(reply)
        return answer

    def read_ahead(self, call: HookCall) -> None:
        """Start on the slowest part of a prompt's answer, while the prompt is being stored."""
        if call.moment is Moment.PROMPT:
            relevance.read_ahead(self._ctx, _prompt_of(call))

    def _recall(self, call: HookCall, scope: Scope, instructions: Instructions) -> list[Memory]:
        """Return the memories that bear on the call's prompt, and that its session does not hold yet."""
        return relevance.bearing_on(
            self._ctx,
            _prompt_of(call),
            scope,
            session=call.session,
            agent=call.agent,
            exclude=frozenset(self._sessions.of(call.session, call.subagent).held),
            untold=instructions.untold,
        )

    def respond(
        self,
        call: HookCall,
        stored: Sequence[Event],
        caught: Sequence[Stored] = (),
    ) -> Answer:
        """Build the answer from the call's new events, and what was caught in its prompt."""
        ctx = self._ctx
        if any(event.kind is EventKind.COMPACT for event in call.events):
            self._sessions.of(call.session, call.subagent).compacted(ctx.now())
        if call.moment is None or (project := self._project(call)).excluded:
            return Answer()
        if call.moment is Moment.TURN_END and not self._enforced(project):
            return Answer()
        reply = _Reply(call, project, self._sessions.of(call.session, call.subagent), ctx.now())
        if call.may_drop_briefing and call.moment is Moment.PROMPT and self._is_first_prompt(call):
            reply.state.owe(Moment.START, reply.now)
        owed = reply.state.owed
        if call.moment is Moment.PROMPT:
            answer = self._with_opening(reply, owed, lambda: self._at_prompt(reply, caught))
        elif call.moment is Moment.TURN_END:
            answer = Answer(context=render.block(self._left_out(reply, self._enforced(project), "step")))
        elif tool := call.tool:
            # It waits for a call at which the model reads our words, and not only a refusal.
            owed = owed if (call.moment is Moment.BEFORE_TOOL) == call.can_remind else None
            answer = self._with_opening(reply, owed, lambda: self._at_tool(reply, tool, stored))
        else:
            answer = self._at_opening(reply, call.moment)
        self._log(reply)
        return answer

    def _is_first_prompt(self, call: HookCall) -> bool:
        own = len(call.events)
        return len(self._ctx.store.events.of_session(call.session, [EventKind.PROMPT], last=own + 1)) <= own

    def _log(self, reply: _Reply) -> None:
        def write() -> None:
            with contextlib.suppress(UnavailableError):
                self._ctx.events.log_deliveries(reply.deliveries)

        if not reply.deliveries:
            return
        if all(one.reason in ("briefing", "news", "prompt") for one in reply.deliveries):
            self._ctx.scheduler.after_answer(write)  # The next hook reads none of these from the store.
        elif self._ctx.store.db.frees_within(_LOG_SECONDS):
            write()
        else:  # A refusal that waited out a long write would come after the hook had let the call pass.
            threading.Thread(target=write, name="deliveries", daemon=True).start()

    def _project(self, call: HookCall, *, register: bool = True) -> Project:
        return call.project or self._ctx.projects.at(call.cwd, register=register)

    def missed(self, call: HookCall) -> None:
        """Note that the hook gave up on this call. If it opened a session, the briefing is owed."""
        if call.moment in (Moment.START, Moment.RESUME, Moment.AFTER_COMPACTION):
            self._sessions.of(call.session, call.subagent).owe(call.moment, self._ctx.now())

    def answered_too_late(self, call: HookCall) -> None:
        """Note that the hook left before our answer came. A briefing in that answer is owed again."""
        state = self._sessions.of(call.session, call.subagent)
        if state.late_briefing and state.late_briefing[0] == call:
            state.owe(state.late_briefing[1], self._ctx.now())
        self.missed(call)

    def _with_opening(self, reply: _Reply, owed: Moment | None, respond: Callable[[], Answer]) -> Answer:
        if owed is None:
            return respond()
        opening = self._at_opening(reply, owed, reserved=_AT_PROMPT_TOKENS)
        reply.room = _AT_PROMPT_TOKENS - _QUESTION_TOKENS
        answer = respond()
        reply.state.late_briefing = reply.call, owed
        return replace(answer, context="\n".join(filter(None, [opening.context, answer.context])))

    def _at_opening(self, reply: _Reply, moment: Moment, reserved: int = 0) -> Answer:
        ctx, call = self._ctx, reply.call
        if moment is Moment.RESUME and reply.now - reply.state.handed_over_at < _HANDOVER_LASTS:
            return Answer()  # A script may resume at every turn, and the last hand-over is still in view.
        reply.state.seen_until, reply.state.owed = reply.now, None
        goes_on = moment in (Moment.RESUME, Moment.AFTER_COMPACTION) and bool(
            ctx.events.last_of(call.session, (EventKind.PROMPT, EventKind.TOOL))
        )
        briefing = brief(
            ctx,
            reply.project,
            checkout=ctx.projects.root_of(call.cwd, reply.project),
            session=call.session,
            agent=call.agent,
            cwd=call.cwd,
            rules_only=moment is Moment.SUBAGENT_START or goes_on,
            reserved=reserved + (_HANDOVER_TOKENS + _TAG_TOKENS if goes_on else 0),
        )
        so_far = ""
        if goes_on:
            told = {item.memory.id for item in briefing.items}
            so_far = render.block([handover(ctx.store, call.session, _HANDOVER_TOKENS, told)])
            reply.state.handed_over_at = reply.now if moment is Moment.RESUME else 0.0
        for item in briefing.items:
            reply.log(item.memory, "briefing", item.line)
            if item.memory.kind is Kind.SESSION_SUMMARY:  # It quotes observations, which need no recall then.
                work = Filter(session=item.memory.session, kinds=(Kind.OBSERVATION,))
                quoted = (m.id for m in ctx.store.memories.find(work, 5) if m.text[:40] in briefing.text)
                reply.state.held.update(quoted)
        return Answer(
            context="\n".join(filter(None, [briefing.text, so_far])),
            notice=notices.at_start(ctx, reply.project)
            if moment is Moment.START and call.shows_notices
            else "",
        )

    def _at_prompt(self, reply: _Reply, caught: Sequence[Stored]) -> Answer:
        ctx, state = self._ctx, reply.state
        scope = ctx.projects.scope(reply.project)
        state.held.update(memory.id for one in caught for memory in (one.memory, *one.replaced))
        state.just_said = {one.memory.id for one in caught}
        instructions = self._instructions(reply.call, reply.project)
        untold = instructions.untold
        news = [
            memory
            for memory in [one for one in ctx.standing.of(scope) if one.id not in untold][:50]
            if memory.recorded_at > state.seen_until
            and memory.time > state.seen_until - 3_600  # Not an import of old rules.
            and memory.session != reply.call.session
            and memory.id not in state.held
            and not memory.paths
            and not memory.is_kept_by(reply.call.agent)
            and not memory.details.get("made_from")  # A skill says nothing that its sources did not.
        ]
        reply.tell("New since this session began:", news[:_MAX_NEWS], "news")
        in_force = {memory.id for memory in ctx.standing.of(scope) if not memory.paths}
        recalled = self._recall(reply.call, scope, instructions)
        recalled = [memory for memory in recalled if memory.id in in_force or not memory.standing]
        held = [memory for memory in ctx.standing.of(scope) if memory.id in state.held]
        recalled = [m for m in without_sources_of_skills([*held, *recalled]) if m.id not in state.held]
        recalled = _without_padding(recalled, _prompt_of(reply.call), caught)
        reply.tell("From memory, in case it helps:", recalled, "prompt")
        rules = [rule for rule in ctx.standing.of(scope) if rule.id not in instructions.muted]
        reply.lines += self._left_out(reply, rules, "skipped")
        notice = notices.after_prompt(ctx.store, caught, instructions, shown=reply.call.shows_notices)
        unsure = questions.worth_asking(caught, beside_a_sure_one=bool(notice))
        if unsure and state.questions < questions.MOST:
            state.questions += 1
            reply.lines.append(questions.about(ctx, unsure, scope))
            reply.log(unsure, "question", reply.lines[-1])
        return Answer(context=render.block(reply.lines), notice=notice)

    def _instructions(self, call: HookCall, project: Project) -> Instructions:
        return instructions_at(self._ctx, project, call.cwd, call.agent)

    def _workspace(self, reply: _Reply) -> Workspace:
        return Workspace(reply.call.cwd, str(self._ctx.projects.root_of(reply.call.cwd, reply.project)))

    def _denial(self, reply: _Reply, tool: ToolCall) -> Answer | None:
        ctx = self._ctx
        if not (rules := self._enforced(reply.project)):
            return None
        refused = enforcement.refusal(rules, tool, self._workspace(reply))
        asks = bool(refused and refused[1].question and reply.call.can_ask)
        # The user is not asked about a call that would be held back anyway.
        if (asks or not refused) and (lines := self._left_out(reply, rules, "held")):
            return Answer(denial=render.block(lines))
        if not refused:
            return None
        rule, answer = refused
        reply.log(rule, "ask" if asks else "denial", answer.denial, _logged_call(ctx, tool, reply))
        return answer

    def _enforced(self, project: Project) -> list[Memory]:
        return [rule for rule in self._ctx.standing.of(self._ctx.projects.scope(project)) if rule.enforced]

    def _left_out(self, reply: _Reply, rules: Sequence[Memory], reason: str) -> list[str]:
        """Return the lines that name the steps left out, if there are any."""
        missing = steps.left_out(self._ctx, rules, reply.call, self._workspace(reply))[:_MAX_STEPS]
        for one in missing:
            reply.log(one.rule, reason, one.line, str(one.step))
        return [steps.HEADINGS[reason], *(one.line for one in missing)] if missing else []

    def _at_tool(self, reply: _Reply, tool: ToolCall, stored: Sequence[Event]) -> Answer:
        ctx, call, reminded = self._ctx, reply.call, reply.state.reminded
        scope = ctx.projects.scope(reply.project)
        if (call.moment is Moment.BEFORE_TOOL) == call.can_remind:
            workspace = self._workspace(reply)
            due = [
                memory
                for memory, trigger in self._reminders.cued_by(tool, scope, workspace)
                if memory.id not in reminded and not memory.is_kept_by(call.agent)
                if trigger.forbids or memory.id not in reply.state.just_said
            ]
            scoped = self._reminders.scoped_to(tool, scope, workspace)
            if scoped or any(memory.instruction_file for memory in due):
                instructions = self._instructions(call, reply.project)
                due, untold = [m for m in due if m.id not in instructions.muted], instructions.untold
                scoped = [memory for memory in scoped if memory.id not in untold]
            if due:
                heading = "This applies to the call that you just made:"
                reply.tell(heading, due[:_MAX_REMINDERS], "cue", _logged_call(ctx, tool, reply))
            if due := [m for m in scoped if m.id not in reply.state.held and not m.is_kept_by(call.agent)]:
                reply.tell("For the files that you just touched:", due, "cue", _logged_call(ctx, tool, reply))
        for event in stored:
            fix = fixes.known_fix(ctx.store, scope, event) if fixes.failed(event) else None
            if fix and fix.id not in reminded and not _witnessed(fix, reply):
                reply.tell(
                    "This failure has been fixed before:", [fix], "fix", _logged_call(ctx, tool, reply)
                )
        return Answer(context=render.block(reply.lines))


def _witnessed(fix: Memory, reply: _Reply) -> bool:
    """Return whether the agent found this fix itself, and still has it in view."""
    return fix.session == reply.call.session and not reply.call.subagent and fix.time > reply.state.since


def _prompt_of(call: HookCall) -> str:
    return "\n".join(event.text for event in call.events)


def _without_padding(recalled: list[Memory], prompt: str, caught: Sequence[Stored]) -> list[Memory]:
    """Drop all past work if the prompt only states a rule."""
    if sum(len(one.memory.text) for one in caught if one.memory.status is Status.ACTIVE) > 0.7 * len(prompt):
        return [memory for memory in recalled if memory.standing]
    return recalled


def _logged_call(ctx: LocalContext, tool: ToolCall, reply: _Reply) -> str:
    """Return the call as the log of deliveries keeps it, which is not at all if it would not be captured."""
    if ctx.config.is_suspended or not is_captured(ctx, reply.project, reply.now):
        return ""
    event = Event(key="", kind=EventKind.TOOL, channel=Channel.HOOK, time=reply.now, cwd=reply.call.cwd)
    tool = screened_call(ctx, tool, event)
    tool = with_relative_files(tool, reply.call.cwd, ctx.projects.root_of(reply.call.cwd, reply.project))
    return clean(tool.command or " ".join(tool.files), 1_000, ctx.config.privacy.patterns)
