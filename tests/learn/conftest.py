from collections.abc import Iterator
from pathlib import Path

import pytest
from learn.world import World


@pytest.fixture
def world(tmp_path: Path) -> Iterator[World]:
    made = World(tmp_path)
    yield made
    made.core.close()
