"""The table of background jobs. The daemon imports it after it has begun to answer hooks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from sayonce.daemon import heap
from sayonce.daemon.hooks import Hooks
from sayonce.daemon.jobs import search, upkeep
from sayonce.daemon.jobs.compress import Compress
from sayonce.daemon.jobs.prompts import Prompts
from sayonce.daemon.workers import Job
from sayonce.edge import paths, spool
from sayonce.importers.claude_watcher import ClaudeMemoryWatcher
from sayonce.install.status import wired_agents
from sayonce.memory.capture import distil
from sayonce.memory.capture.curator import Curator
from sayonce.memory.context import LocalContext
from sayonce.memory.maintenance import deadlines
from sayonce.model import DAY, Json
from sayonce.sinks import SINKS, Feed
from sayonce.sources.backfill import Backfill, is_reading_commits
from sayonce.sources.commits.watcher import GitWatcher
from sayonce.sources.describe import Describer
from sayonce.sources.files.watcher import FileWatcher
from sayonce.sources.transcripts.places import unchosen_agents
from sayonce.sources.transcripts.reading import SKIPPED_ROWS
from sayonce.sources.transcripts.watcher import TranscriptWatcher

_SENDING = ("compress", "curator", "team")
_POLL_SECONDS = 2.0


def all_jobs(ctx: LocalContext, hooks: Hooks, curator: Curator) -> list[Job]:
    prompts, compress, team = Prompts(ctx), Compress(ctx), upkeep.TeamSync(ctx)
    vectors, linker = search.Vectors(ctx), ctx.index.linker
    jobs = [
        Job("spool", partial(hooks.replay, 0.1), 3.0, pending=lambda: len(spool.waiting(str(ctx.home)))),
        Job("prompts", prompts.step, lambda: prompts.interval, after_notify=0.2, pending=prompts.pending),
        # Soon, so that a session which starts next finds its briefing's summary ready.
        Job(
            "distil", partial(distil.step, ctx), after_notify=0.1, pending=partial(distil.pending, ctx.store)
        ),
        Job("old fixes", partial(distil.rejudge_old_fixes, ctx), DAY),
        # No agent waits for this, and turns that end in the meantime share a request.
        Job("compress", compress.step, 120.0, pending=compress.pending, status=compress.status),
        Job(
            "curator",
            curator.step,
            after_notify=5.0,
            status=lambda: {} if ctx.config.curate.provider == "off" else {"curator": curator.status()},
            awaited=False,
        ),
        *source_jobs(ctx),
        Job("instruction files", hooks.instructions.step, _POLL_SECONDS),
        # Soon, or the next prompt would wait while the indexes catch up.
        Job("search", partial(search.load_indexes, ctx), after_notify=0.04),
        Job("importance", lambda: ctx.index.cache.refresh_importance(), DAY / 4),
        Job("vectors", vectors.step, 30.0, after_notify=1.0, pending=vectors.pending, status=vectors.status),
        Job(
            "graph",
            lambda: not is_reading_commits(ctx) and linker.step(),
            after_notify=1.0,
            pending=linker.pending,
        ),
        Job("shed", ctx.index.shed_dead_vectors, 600.0),
        Job("enforcement", ctx.standing.signal_enforcement, 3_600.0),
        Job("warmth", partial(search.warm_up, ctx), 3_600.0, after_notify=5.0),
        Job("dream", upkeep.Dreaming(ctx).step),
        Job("skills", upkeep.SkillUpkeep(ctx).step, after_notify=0.2),
        Job("deadlines", partial(deadlines.end_due, ctx), after_notify=30.0),
        Job("staleness", partial(upkeep.check_staleness, ctx)),
        Job("size", upkeep.SizeCap(ctx).step, after_notify=1.0, status=partial(upkeep.megabytes, ctx)),
        Job("flush", partial(upkeep.flush, ctx), after_notify=2.0),
        # Opening a model leaves 20 MB behind, and so does a long text or an import.
        Job("heap", heap.release, 5.0, after_notify=1.0, awaited=False),
        Job("backup", partial(upkeep.back_up, ctx.store), 600.0),
        Job("team", team.step, team.interval, after_notify=1.0, status=team.status),
        *sink_jobs(ctx),
    ]
    return [_while_installed(ctx, job) if job.name in _SENDING else job for job in jobs]


def _while_installed(ctx: LocalContext, job: Job) -> Job:
    mark = ctx.home / paths.UNINSTALLED
    return replace(
        job,
        step=lambda: not mark.exists() and job.step(),
        pending=lambda: 0 if mark.exists() else job.pending(),
    )


def source_jobs(ctx: LocalContext) -> list[Job]:
    def unchosen() -> list[str]:
        return unchosen_agents(ctx, wired_agents(str(ctx.home)))

    transcripts, commits, files = TranscriptWatcher(ctx, unchosen), GitWatcher(ctx), FileWatcher(ctx)
    backfill, describer, notes = Backfill(ctx), Describer(ctx), ClaudeMemoryWatcher(ctx, unchosen)
    return [
        Job(
            "transcripts",
            transcripts.step,
            _POLL_SECONDS,
            pending=transcripts.pending,
            status=lambda: _problems(
                "transcripts", transcripts.problems, skipped_rows=ctx.store.state.get(SKIPPED_ROWS, 0)
            ),
        ),
        Job(
            "git",
            commits.step,
            _POLL_SECONDS,
            pending=commits.pending,
            status=lambda: _problems("git", commits.problems),
        ),
        Job(
            "files",
            files.step,
            lambda: 0.2 if files.is_dirty else _POLL_SECONDS,
            after_notify=0.2,  # A project's first prompt starts the watch.
            pending=files.pending,
            status=lambda: _problems("files", files.problems),
            close=files.close,
        ),
        Job("notes of Claude Code", notes.step, 2 * _POLL_SECONDS, pending=notes.pending),
        Job("backfill", backfill.step, after_notify=0.2, pending=backfill.pending),
        Job("commits and files", describer.step, after_notify=0.2, pending=describer.pending),
    ]


def sink_jobs(ctx: LocalContext) -> list[Job]:
    """Return a job for each sink, so that a slow one holds up no other."""
    return [
        Job(
            feed.name,
            feed.step,
            feed.interval,
            after_notify=0.2,
            pending=feed.pending,
            status=feed.status,
            close=feed.close,
        )
        for feed in (Feed(ctx, kind) for kind in SINKS)
    ]


def _problems(name: str, problems: Mapping[Any, str], **counts: int) -> Json:
    """Return a watcher's part of `status`, if anything is wrong. Agents are not told of these."""
    more = [f"And {len(problems) - 3:,} more."] if len(problems) > 3 else []
    facts = counts | {"problem": " ".join([*list(problems.values())[:3], *more])}
    return {name: shown} if (shown := {key: fact for key, fact in facts.items() if fact}) else {}
