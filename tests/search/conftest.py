import pytest
from search.finding import EmbeddingServer, Shelf


@pytest.fixture
def shelf(core):
    return Shelf(core)


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server
        server.shutdown()
