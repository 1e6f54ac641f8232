"""Jobs that embed new memories, and prepare what would make the next hook slow."""

from sayonce.language.compare import compare
from sayonce.language.detect import detect
from sayonce.language.triggers import triggers_for
from sayonce.language.triggers.steps import steps_for
from sayonce.memory.context import LocalContext
from sayonce.memory.search import prompts
from sayonce.model import DAY, Json
from sayonce.sources.backfill import is_reading_commits

_WARM_PROJECTS = 3


class Vectors:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._embedding = ctx.index.embedding

    def step(self) -> bool:
        self._embedding.open()
        return not is_reading_commits(self._ctx) and self._embedding.step()

    def pending(self) -> int:
        return self._embedding.pending() + (1 if self._embedding.unsettled else 0)

    def status(self) -> Json:
        reason = self._embedding.fallback_reason
        return {"fallback": reason} if reason else {}


def load_indexes(ctx: LocalContext) -> None:
    """Bring the in-memory indexes of the latest projects up to date."""
    projects = ctx.store.projects.all()[:_WARM_PROJECTS]
    filters = [where for project in projects for where in prompts.filters(ctx.projects.scope(project))]
    ctx.index.cache.warm(filters, ctx.scheduler.yield_to_foreground)


def warm_up(ctx: LocalContext) -> None:
    """Compile the language patterns, read common words, and derive the latest projects' triggers."""
    if not ctx.index.embedding.pending():  # Else an import may be under way, which would outdate them.
        ctx.index.cache.read_common_words(ctx.scheduler.yield_to_foreground)
    detect("No, from now on always use tabs instead of spaces, because the linter wants them.")
    compare("Use tabs.", "Use spaces.", None)
    latest = sorted(ctx.projects.in_use(ctx.now() - 7 * DAY), key=lambda project: -project.used_at)
    for project in latest[:_WARM_PROJECTS]:
        for memory in ctx.standing.of(ctx.projects.scope(project)):
            ctx.scheduler.yield_to_foreground()
            triggers_for(memory)
            steps_for(memory)
