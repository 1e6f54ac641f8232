"""The checks behind `doctor` that only the daemon can make."""

import os
from contextlib import suppress
from pathlib import Path

from sayonce import git, health
from sayonce.edge import paths
from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.model import DAY, Json

_LATELY = 30 * DAY


def diagnose(ctx: LocalContext) -> list[Json]:
    try:
        damage = "; ".join(ctx.store.db.problems()[:1])
        indexes = [] if damage else ctx.index.diagnosis()
    except SayonceError as error:
        damage, indexes = str(error), []
    else:
        damage = damage and f"It is damaged ({damage}). Run `sayonce doctor --repair`."
    ctx.problems()
    checks = [_check("database", damage, "whole"), *indexes]
    checks += [_check(part, trouble, "") for part, trouble in ctx.health.problems().items()]
    barred = (_folder_problem(Path(one.root)) for one in ctx.projects.in_use(ctx.now() - _LATELY) if one.root)
    told = " ".join(ctx.health.problems().values())
    checks += [_check("folder", problem, "") for problem in barred if problem and problem not in told]
    if ctx.store.projects.paused_since(None) is not None:
        if (ctx.home / paths.UNINSTALLED).exists():
            checks.append(_check("capture", "sayonce was uninstalled. `sayonce install` brings it back.", ""))
        else:
            checks.append(_check("capture", "It is paused. `sayonce resume` starts it again.", ""))
    folder = ctx.home / paths.SPOOL / paths.UNREADABLE
    if count := len(list(folder.glob("*"))):
        checks.append(
            _check("spool", f"{count} damaged events lie in {folder}. Look at them, then delete it.", "")
        )
    return checks


def unhooked_prompts(ctx: LocalContext) -> dict[str, list[float]]:
    with suppress(SayonceError):  # The database's own check tells of that.
        return ctx.store.events.unhooked_prompts()
    return {}


def _folder_problem(root: Path) -> str:
    if problem := health.access_problem(root):
        return problem
    if os.path.exists(root / ".git") and git.tips(root) is None:  # As when it has another owner.
        return f"git cannot read {root}, so its commits are missed. Run `git log` there to see why."
    return ""


def _check(name: str, problem: str, otherwise: str) -> Json:
    return {"name": name, "ok": not problem, "detail": problem or otherwise}
