"""Record first, understand later: an event is redacted and committed before anything interprets it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sayonce import git
from sayonce.edge.trim import OUTPUT_LIMIT, TEXT_LIMIT, clean, clean_json
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.call_paths import in_absent_folder
from sayonce.memory.ingest.forgotten import event_without_forgotten
from sayonce.memory.ingest.gate import screened
from sayonce.memory.ingest.sanitise import MAX_FILES
from sayonce.model import Channel, Event, EventKind, Project, ToolCall
from sayonce.strings import digest

_MARKERS = (EventKind.START, EventKind.COMPACT, EventKind.END, EventKind.INTERRUPT)
_LONGEST_ID = 1_000
_CLOCK_SLACK = 2.0  # Seconds by which an event may seem to lie ahead.
_REPLY_OPENING = 40_000  # Characters. Each channel cuts a longer reply in its own way.
_TWIN_WINDOW = 3_600.0  # Seconds. The same words an hour apart were said twice.


def record(ctx: LocalContext, event: Event) -> Event | None:
    """Return the stored event, or None if it was known, is empty, or happened while capture was off.

    It may run git for a folder that is new to us, so resolve that before opening a transaction.
    """
    project = ctx.store.projects.get(event.project_id) if event.project_id else ctx.projects.at(event.cwd)
    if project is None or (allowed := screened(ctx, event, project)) is None:
        return None
    event = _redacted(_placed(ctx, allowed, project), ctx.config.privacy.patterns)
    if event.kind in (EventKind.PROMPT, EventKind.REPLY) and not event.text:
        return None
    fingerprint = _fingerprint(event)
    with ctx.store.write():
        if known := ctx.store.events.by_key(event.key):
            _merge(ctx, known, event)
            return None
        twin = ctx.store.events.unpaired(fingerprint, event.channel, event.time) if event.session else None
        if twin and (abs(twin.time - event.time) < _TWIN_WINDOW or (event.tool and event.tool.call_id)):
            ctx.store.events.pair(twin.id, event.key)
            _merge(ctx, twin, event)
            return None
        misdated = event.time > ctx.now() + _CLOCK_SLACK
        event = event_without_forgotten(ctx.store, event, fingerprint, 0.0 if misdated else event.time)
        if misdated:  # Or it would outrank all that is said until then.
            event = replace(event, time=round(ctx.now(), 3))
        if event.session:
            ctx.store.projects.mark_used(event.project_id or project.id, event.time)
        # Twenty jobs wake at this, and each would take the interpreter from the hook.
        ctx.store.after_commit(partial(ctx.scheduler.after_answer, ctx.scheduler.notify))
        return ctx.store.events.add(event, fingerprint, ctx.now())


def restore_event(ctx: LocalContext, exported: Event) -> Event:
    """Store an event of our own export, whose memories come with it. Returns the stored event."""
    event = _redacted(exported, ctx.config.privacy.patterns)
    with ctx.store.write():
        known = ctx.store.events.by_key(event.key)
        fingerprint = _fingerprint(event)
        event = event_without_forgotten(ctx.store, event, fingerprint, event.time)
        return known or ctx.store.events.add(event, fingerprint, ctx.now(), distilled=True)


def with_relative_files(call: ToolCall, cwd: str, root: Path) -> ToolCall:
    if cwd and not os.path.isdir(cwd):
        return in_absent_folder(call, cwd, root)

    def relative(file: str) -> str:
        path = os.path.normpath(os.path.join(cwd, file.replace("\0", "")))
        for spelling in (Path(path), Path(os.path.realpath(path))):
            if spelling.is_relative_to(root):
                return spelling.relative_to(root).as_posix()
        return path

    return replace(call, files=tuple(map(relative, call.files[:MAX_FILES])))


def _placed(ctx: LocalContext, event: Event, project: Project) -> Event:
    event = replace(event, time=round(event.time, 3))
    if event.cwd and (event.tool or event.channel is Channel.HOOK):
        root = ctx.projects.root_of(event.cwd, project)
        if event.tool:
            event = replace(event, tool=with_relative_files(event.tool, event.cwd, root))
        if event.channel is Channel.HOOK and not event.branch:
            event = replace(event, branch=git.branch(root))
    return event


def _redacted(event: Event, patterns: Sequence[str]) -> Event:
    def output(text: str) -> str:
        return clean(text, OUTPUT_LIMIT, patterns) if text else ""

    call = event.tool and replace(
        event.tool,
        name=output(event.tool.name),
        call_id=event.tool.call_id[:_LONGEST_ID],
        command=output(event.tool.command),
        diff=output(event.tool.diff),
        files=tuple(map(output, event.tool.files)),
    )
    return replace(
        event,
        key=event.key[:_LONGEST_ID],
        session=event.session and event.session[:_LONGEST_ID],
        subagent=event.subagent[:_LONGEST_ID],
        cwd=output(event.cwd),
        branch=output(event.branch),
        text=(output(event.text) if call else clean(event.text, TEXT_LIMIT, patterns)).strip(),
        tool=call,
        details=clean_json(event.details, OUTPUT_LIMIT, patterns),
    )


def _fingerprint(event: Event) -> str:
    if event.tool:
        what = event.tool.call_id or (event.tool.name, event.tool.command, event.tool.files)
    else:
        text = event.text[:_REPLY_OPENING] if event.kind is EventKind.REPLY else event.text
        what = "" if event.kind in _MARKERS else " ".join(text.split())
    return digest(event.agent, event.session, event.kind, what)


def _merge(ctx: LocalContext, known: Event, again: Event) -> None:
    """Take from a second report what the first lacked. Never its words: those may have been forgotten."""
    merged = replace(known, headless=known.headless or again.headless, branch=known.branch or again.branch)
    if known.kind is EventKind.PROMPT and merged.headless != known.headless:
        _process_again(ctx, known)
    if known.tool and again.tool:
        call = replace(
            known.tool,
            exit_code=again.tool.exit_code if known.tool.exit_code is None else known.tool.exit_code,
            failed=again.tool.failed if known.tool.failed is None else known.tool.failed,
            rejected=known.tool.rejected or again.tool.rejected,
        )
        merged = replace(merged, tool=call)
        if (call.failed, call.rejected) != (known.tool.failed, known.tool.rejected):
            _process_again(ctx, known)
    if merged != known:
        ctx.store.events.update(merged)


def _process_again(ctx: LocalContext, event: Event) -> None:
    ctx.store.events.mark([event.id], distilled=False)
    ctx.store.after_commit(ctx.scheduler.notify)
