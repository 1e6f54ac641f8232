"""Leave word of why the daemon cannot start or store, for the next hook or command to pass on."""

import contextlib
from pathlib import Path

from sayonce.edge import paths, web
from sayonce.errors import SayonceError


def explained(home: Path, error: Exception) -> str:
    if isinstance(error, SayonceError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = error.filename or home
        return f"{place} cannot be used ({error.strerror}). Free some disk space, or check its permissions."
    return f"An unexpected {type(error).__name__} occurred. See {web.log_of(str(home))}."


def note(home: Path, error: Exception) -> None:
    with contextlib.suppress(OSError):
        (home / paths.TROUBLE).write_text(explained(home, error), "utf-8", "replace")


def clear(home: Path) -> None:
    with contextlib.suppress(OSError):
        (home / paths.TROUBLE).unlink()
