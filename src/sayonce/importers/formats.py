"""Recognise a file by its content, and bring it in."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sayonce.importers import plain
from sayonce.importers.batches import load
from sayonce.importers.keeper import Keeper
from sayonce.importers.placing import Placer
from sayonce.importers.report import Report
from sayonce.memory.core import Core
from sayonce.model import Project
from sayonce.rows import opened, read_rows


def import_path(core: Core, path: Path, current: Callable[[], Project]) -> Iterator[Report]:
    """Yields the report as it grows. `current` gives the project for rows that name none."""
    report = Report("memories")
    with opened(path) as file:
        keeper = Keeper(core, report, Placer(core, report, current, None))
        for _ in load(core, plain.read(read_rows(file)), keeper.keep, report):
            report.progress = 1.0 if file.closed else file.tell() / path.stat().st_size
            yield report
    yield report
