"""The count of what came in, and of what did not and why."""

from collections import Counter
from dataclasses import dataclass, field

from sayonce.model import Json

MAX_PROBLEMS = 100


@dataclass(slots=True)
class Report:
    format: str = ""
    progress: float = 0.0  # From 0 to 1.
    added: Counter[str] = field(default_factory=Counter)  # By "memories", "events" and so on.
    known: int = 0
    quarantined: int = 0  # Of the memories added.
    inactive: int = 0  # Of those too: the superseded, and candidates.
    projects: Counter[str] = field(default_factory=Counter)  # Memories added, by project.
    left_out: Counter[str] = field(default_factory=Counter)  # By reason.
    failed: int = 0
    problems: list[str] = field(default_factory=list)  # The first of those that failed.
    notes: list[str] = field(default_factory=list)

    def fail(self, place: str, problem: object) -> None:
        self.failed += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(f"{place}: {problem}")

    def to_json(self) -> Json:
        values = ((name, getattr(self, name)) for name in self.__slots__)
        return {name: dict(+value) if isinstance(value, Counter) else value for name, value in values}
