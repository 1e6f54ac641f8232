from collections.abc import Iterator
from pathlib import Path

import pytest

from sayonce.memory.core import Core


@pytest.fixture
def core(tmp_path: Path) -> Iterator[Core]:
    core = Core(tmp_path / "store")
    yield core
    core.close()
