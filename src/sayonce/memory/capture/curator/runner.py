"""Decide when the curator runs, ask its model within the daily cap, and retry what fails."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sayonce import llm
from sayonce.backoff import Backoff
from sayonce.edge.trim import clean
from sayonce.errors import CutShortError, ModelError, ModelTimeoutError, SayonceError
from sayonce.memory.capture.curator import answer, batches, findings
from sayonce.memory.capture.curator.batches import MAX_PROMPTS, MAX_TOKENS, Batch
from sayonce.memory.capture.curator.request import INSTRUCTIONS
from sayonce.memory.capture.curator.usage import spend, usage
from sayonce.memory.context import LocalContext
from sayonce.model import DAY, EventKind, Json
from sayonce.store.events import Unread
from sayonce.strings import tokens

_AGENTS_WITH_MODELS = ("claude-code", "codex")
_DEFAULT_MODELS = {"claude-code": "sonnet", "anthropic": "claude-sonnet-4-5"}
_ENOUGH_PROMPTS = 50
_HOUR = 3_600.0
_ANSWER_TOKENS = 8_000
_OFF = (
    "The curator is off. `sayonce config curate.provider agent` lets your agent's model read your prompts, "
    "and `sayonce curate --dry-run` shows what it would be sent."
)


@dataclass(slots=True)
class _Provider:
    """How one model has been doing. One that fails holds up no other."""

    backoff: Backoff
    size: int = MAX_PROMPTS  # Halved while requests fail, to find the prompt or the length that is the cause.
    problem: str = ""


@dataclass(slots=True)
class _Report:
    changes: list[Json] = field(default_factory=list)
    prompts: int = 0
    requests: int = 0


class Curator:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._running = threading.Lock()
        self._settings = ctx.config.curate
        self._providers: dict[str, _Provider] = defaultdict(
            lambda: _Provider(Backoff(60.0, 4 * _HOUR, ctx.now))
        )
        self._failed_alone: dict[int, float] = {}  # When, by prompt. Each is tried again after the others.
        self._asked_at: dict[tuple[str, str], float] = {}

    def step(self) -> None:
        """Read the prompts that are due. The daemon calls this often."""
        ctx = self._ctx
        if ctx.config.curate.provider == "off" or ctx.store.projects.paused_since(None) is not None:
            return
        if not ctx.store.events.count_waiting([EventKind.PROMPT]):  # History is read in any order.
            self._run(forced=False)

    def run(self) -> Json:
        """Read every unread prompt now, and report what changed and what stood in the way."""
        if self._ctx.config.curate.provider == "off":
            raise SayonceError(_OFF)
        spent = usage(self._ctx)["tokens_in_all"]
        report = self._run(forced=True)
        return self.status() | {
            "prompts": report.prompts,
            "requests": report.requests,
            "tokens": max(0, usage(self._ctx)["tokens_in_all"] - spent),
            "results": report.changes,
        }

    def preview(self) -> Json:
        """Return the requests that `run` would send, given the rules that stand now."""
        requests: list[Json] = []
        for (name, project_id), unread in self._queues(heard_only=False).items():
            ids, project = [prompt.id for prompt in unread], self._ctx.store.projects.get(project_id)
            while batch := self._batch(project_id, ids, MAX_PROMPTS, MAX_TOKENS):
                if (request := batch.request).prompts:
                    place = {"provider": name, "project": project and project.name}
                    size = {"prompts": len(request.prompts), "tokens": request.tokens}
                    requests.append(place | size | {"text": request.material})
                ids = _after(ids, batch)
        totals = {name: sum(request[name] for request in requests) for name in ("prompts", "tokens")}
        return self.status() | totals | {"instructions": INSTRUCTIONS, "requests": requests}

    def status(self) -> Json:
        settings = self._ctx.config.curate
        unread = self._ctx.store.events.count_uncurated()
        others = {agent: count for agent, count in unread.items() if not self._provider_of(agent)}
        problems = [one.problem for one in list(self._providers.values()) if settings == self._settings]
        return {
            "provider": settings.provider,
            "unread": sum(unread.values()),
            **usage(self._ctx),
            "daily_tokens": settings.daily_tokens,
            "problem": " ".join(dict.fromkeys(filter(None, problems))) or None,
            "note": f"{sum(others.values()):,} typed to {' or '.join(others)} wait: with curate.provider "
            '"agent", only Claude Code and Codex read their own prompts.'
            if others
            else None,
        }

    def _run(self, *, forced: bool) -> _Report:
        ctx, report = self._ctx, _Report()
        with self._running:
            if ctx.config.curate != self._settings:
                self._settings = ctx.config.curate
                self._providers.clear()
            failed = set()
            for (name, project_id), unread in self._queues(heard_only=True).items():
                provider = self._providers[name]
                if name in failed or not (forced or self._is_due(name, project_id, unread)):
                    continue
                try:
                    for ids in self._groups(unread, forced=forced):
                        self._read(name, project_id, ids, report)
                except ModelError as error:
                    provider.problem = f"{clean(str(error), 500)} The prompts are kept, to be read later."
                    provider.backoff.fail(at_least=error.retry_after)
                    failed.add(name)
        return report

    def _groups(self, unread: list[Unread], *, forced: bool) -> Iterator[list[int]]:
        """Yield the prompts that may share requests, and then singly those that failed alone."""
        failed = {prompt.id: at for prompt in unread if (at := self._failed_alone.get(prompt.id))}
        yield [prompt.id for prompt in unread if prompt.id not in failed]
        for prompt_id in sorted(failed, key=failed.__getitem__):
            if forced or self._ctx.now() - failed[prompt_id] > DAY / 4:
                yield [prompt_id]

    def _read(self, name: str, project_id: str, ids: list[int], report: _Report) -> None:
        ctx, provider = self._ctx, self._providers[name]
        while not ctx.scheduler.stopping and ctx.config.curate == self._settings:
            left = self._settings.daily_tokens - usage(ctx)["tokens_today"]
            if not (batch := self._batch(project_id, ids, provider.size, min(MAX_TOKENS, left * 4 // 5))):
                return
            sent = [prompt.event.id for prompt in batch.request.prompts.values()]
            if sent and batch.request.tokens > left:
                raise ModelError(
                    f"Today's cap of {self._settings.daily_tokens:,} tokens is reached. "
                    "Wait until midnight UTC, or raise curate.daily_tokens."
                )
            if sent:
                report.requests += 1
            try:
                found = self._ask(name, project_id, batch) if sent else answer.Answer([], [])
            except ModelError as error:
                too_long = isinstance(error, CutShortError)
                if too_long or provider.backoff.is_failing:
                    provider.size = len(sent) // 2 or MAX_PROMPTS
                    if len(sent) == 1:
                        self._failed_alone[sent[0]] = ctx.now()
                if too_long and len(sent) > 1:
                    continue
                raise
            if sent:
                provider.size, provider.problem = min(MAX_PROMPTS, 2 * provider.size), ""
                provider.backoff.reset()
            if (changes := findings.apply(ctx, batch, found)) is not None:
                report.changes += changes
                report.prompts += len(batch.events)
                ids = _after(ids, batch)

    def _ask(self, name: str, project_id: str, batch: Batch) -> answer.Answer:
        """Make one request. It is counted before it is sent, so that no crash can pass the cap."""
        ctx, settings, request = self._ctx, self._settings, batch.request
        model = llm.Model(
            section="curate",
            provider=name,
            name=settings.model or _DEFAULT_MODELS.get(name, ""),
            url=settings.url,
            api_key=settings.api_key,
            allow_http=settings.allow_http,
            timeout=settings.timeout,
            max_tokens=_ANSWER_TOKENS,
        )
        self._asked_at[name, project_id] = ctx.now()
        spend(ctx, request.tokens)
        try:
            reply = llm.ask(model, INSTRUCTIONS, request.material)
        except ModelError as error:
            if not isinstance(error, ModelTimeoutError):  # A model that stalled may have read it all.
                spend(ctx, -request.tokens)
            raise
        read, written = reply.input_tokens or request.tokens, reply.output_tokens or tokens(reply.text)
        spend(ctx, read + written - request.tokens)
        if reply.cut_short:
            raise CutShortError(
                f"The model's answer was cut short at {_ANSWER_TOKENS:,} tokens, reasoning included."
            )
        return answer.parse(reply.text, request)

    def _batch(self, project_id: str, ids: list[int], size: int, budget: int) -> Batch | None:
        project = self._ctx.store.projects.get(project_id)
        if project is None or project.excluded:
            return None
        batch = batches.next_batch(self._ctx, project_id, ids, size, budget)
        return batch if batch.events else None

    def _queues(self, *, heard_only: bool) -> dict[tuple[str, str], list[Unread]]:
        """Return the unread prompts by provider and project, oldest first. The detector hears them before."""
        queues = defaultdict(list)
        for prompt in self._ctx.store.events.uncurated():
            if (name := self._provider_of(prompt.agent)) and (prompt.distilled or not heard_only):
                queues[name, prompt.project_id].append(prompt)
        return queues

    def _provider_of(self, agent: str) -> str | None:
        provider = self._ctx.config.curate.provider
        return provider if provider != "agent" else agent if agent in _AGENTS_WITH_MODELS else None

    def _is_due(self, name: str, project_id: str, unread: list[Unread]) -> bool:
        """Tell whether to ask now. Small requests are spaced out, since each repeats the instructions."""
        now, since = self._ctx.now(), unread[0].time
        if self._providers[name].backoff.remaining:
            return False
        if len(unread) >= _ENOUGH_PROMPTS or self._providers[name].backoff.is_failing:
            return True
        ended = self._ctx.store.events.of_project(project_id, EventKind.END, since, 1)
        is_over = bool(ended) or now - unread[-1].time > _HOUR
        return is_over and now - self._asked_at.get((name, project_id), 0.0) > _HOUR


def _after(ids: list[int], batch: Batch) -> list[int]:
    return ids[ids.index(batch.events[-1].id) + 1 :]
