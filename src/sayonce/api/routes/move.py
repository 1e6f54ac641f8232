"""Import a file of this machine, and export. Both answer in JSON Lines, as they go."""

import json
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from sayonce.api.scope import AnyProject, Hidden, TheCaller, TheContext
from sayonce.errors import SayonceError
from sayonce.model import Project

router = APIRouter(tags=["moving"])
_JSON_LINES = "application/jsonl"
_PROGRESS_SECONDS = 0.2
_CHUNK = 1 << 18


class Source(BaseModel, extra="forbid"):
    path: str  # Not in a `Body`, which would change a name that is not UTF-8.


@router.post("/import", response_class=StreamingResponse)
def import_file(
    ctx: TheContext, caller: TheCaller, source: Source, project: str = "", cwd: str = ""
) -> StreamingResponse:
    """Lines of `{"progress": 0.4}`, then the report or `{"error": ...}`. Closing the connection stops it.

    Rows that name no project join `project`, which need not exist yet, or that of the folder `cwd`.
    """
    from sayonce.importers.formats import import_path  # Most daemons never import anything.

    def current() -> Project:
        if not (project or cwd):
            raise SayonceError("It names no project. Give `project` or `cwd`.")
        return ctx.projects.ensure(project) if project else ctx.projects.at(cwd)

    path = Path(source.path)
    if not path.is_absolute() or "\0" in source.path:
        raise SayonceError("`path` must be the absolute path of a file on this machine.")
    reports = import_path(ctx, path, current, by_agent=bool(caller.agent))
    report = next(reports)  # A file that cannot be read at all still gets its HTTP status.

    def lines() -> Iterator[str]:
        told_at = 0.0
        try:
            for _ in reports:
                if time.monotonic() - told_at > _PROGRESS_SECONDS:
                    told_at = time.monotonic()
                    yield json.dumps({"progress": report.progress}) + "\n"
            yield json.dumps(report.to_json()) + "\n"
        except SayonceError as error:
            yield json.dumps({"error": str(error)}) + "\n"

    return StreamingResponse(lines(), media_type=_JSON_LINES)


@router.get("/export", response_class=StreamingResponse)
def export(ctx: TheContext, project: AnyProject, hidden: Hidden) -> StreamingResponse:
    """All that the store holds, or all of one project."""
    from sayonce.importers.export import export_lines

    return StreamingResponse(_in_chunks(export_lines(ctx, project, hidden)), media_type=_JSON_LINES)


def _in_chunks(lines: Iterator[str]) -> Iterator[bytes]:
    """Join small pieces, since each piece of a response costs a change of threads."""
    for first in lines:
        chunk = bytearray()
        for line in chain([first], lines):
            chunk += line.encode()
            if len(chunk) >= _CHUNK:
                break
        yield bytes(chunk)
