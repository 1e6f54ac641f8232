"""The project's files, as a fresh clone would have them."""

import shutil
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
_NEEDED = (
    "src",
    "plugin",
    ".claude-plugin",
    "install.sh",
    "requirements.lock",
    "pyproject.toml",
    "README.md",
)


def copy_source(target: Path) -> Path:
    target.mkdir()
    for name in _NEEDED:
        if (REPOSITORY / name).is_dir():
            shutil.copytree(REPOSITORY / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(REPOSITORY / name, target / name)
    return target
