"""List, rename, merge, exclude and delete projects, and pause capture."""

from contextlib import suppress

from fastapi import APIRouter

from sayonce.api.routes.writing import Body
from sayonce.api.scope import Hidden, OneProject, TheCaller, TheContext, TheDaemon
from sayonce.edge import paths
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.memory.editing import projects
from sayonce.memory.editing.exclusion import set_excluded
from sayonce.model import Caller, Json

router = APIRouter(tags=["projects"])
_SETTLE_SECONDS = 10


class ProjectChange(Body):
    name: str


class Exclusion(Body):
    name: str  # Of a project or a folder. Empty for the project that holds `cwd`.
    cwd: str
    excluded: bool = True


class Deletion(Body):
    name: str
    cwd: str
    confirm: bool = False


class Target(Body):
    into: str


@router.get("/projects")
def list_projects(ctx: TheContext, hidden: Hidden) -> Json:
    """Every project that holds anything or was worked in, the latest first."""
    return {"projects": [row for row in projects.listing(ctx) if row["id"] not in hidden]}


@router.get("/internal/project", include_in_schema=False)
def show_project(ctx: TheContext, project: OneProject) -> Json:
    return projects.overview(ctx, project)


@router.patch("/internal/project", include_in_schema=False)
def rename_project(ctx: TheContext, project: OneProject, change: ProjectChange) -> Json:
    return projects.overview(ctx, ctx.projects.rename(project, change.name))


@router.post("/internal/project/exclude", include_in_schema=False)
def exclude_project(ctx: TheContext, caller: TheCaller, asked: Exclusion) -> Json:
    _refuse_agents(caller, "excludes a project")  # That switches off its enforced rules.
    project = projects.locate(ctx, asked.name, asked.cwd, create=asked.excluded)
    project = set_excluded(ctx, project, excluded=asked.excluded)
    return projects.overview(ctx, project) | {"stored": projects.holdings(ctx, project)}


@router.post("/internal/project/delete", include_in_schema=False)
def delete_project(daemon: TheDaemon, ctx: TheContext, caller: TheCaller, asked: Deletion) -> Json:
    """Without `confirm`, only count what would be destroyed."""
    from sayonce.sync.syncer import syncer_of

    _refuse_agents(caller, "deletes a project")
    project = projects.locate(ctx, asked.name, asked.cwd, create=False)
    stored, shared = projects.holdings(ctx, project), []
    if asked.confirm:
        for one in ctx.projects.exclusions.within([project]):
            with suppress(SayonceError):  # It has joined no team.
                shared.append(syncer_of(ctx).leave(one)["url"])
        projects.delete(ctx, project, lambda: daemon.settle(_SETTLE_SECONDS))
    return stored | {"deleted": asked.confirm, "still_on": shared}


@router.post("/internal/project/merge", include_in_schema=False)
def merge_project(ctx: TheContext, caller: TheCaller, project: OneProject, target: Target) -> Json:
    """Move all that it holds into another project, which takes over its folders too."""
    _refuse_agents(caller, "merges projects")
    return projects.overview(ctx, projects.merge(ctx, project, ctx.projects.named(target.into)))


@router.post("/pause")
def pause(ctx: TheContext) -> Json:
    """Capture nothing until `resume`. What happens meanwhile is never read later."""
    ctx.store.projects.pause(None, ctx.now())
    return {"paused": True}


@router.post("/resume")
def resume(ctx: TheContext, caller: TheCaller) -> Json:
    _refuse_agents(caller, "ends a pause")
    ctx.store.projects.resume(None, ctx.now())
    (ctx.home / paths.UNINSTALLED).unlink(missing_ok=True)
    return {"paused": False}


def _refuse_agents(caller: Caller, deed: str) -> None:
    if caller.agent:
        raise NotAllowedError(f"Only the user {deed}. Ask them to, in their terminal.")
