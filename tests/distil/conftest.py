from pathlib import Path

import pytest
from distil.conversations import Conversation

from sayonce.memory.core import Core


@pytest.fixture
def talk(core: Core, tmp_path: Path) -> Conversation:
    return Conversation(core, tmp_path / "shop")
