"""Put the server together from the daemon's own routes and tools, and run it."""

import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import uvicorn
from fastapi import Depends, FastAPI

from sayonce.api.failures import explain_failures
from sayonce.api.mcp.endpoint import Endpoint
from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.server import RequestFactory, ToolServer
from sayonce.api.mcp.tools import TOOLS
from sayonce.api.routes import reading, writing
from sayonce.daemon import heap
from sayonce.edge import VERSION
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.model import Caller
from sayonce.team import routes
from sayonce.team.access import grant_for
from sayonce.team.context import Server
from sayonce.team.guard import UNKNOWN_TOKEN, Guard, bearer


def create_app(server: Server, rate: int) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        embedding = threading.Thread(target=server.embed_until_stopped, name="vectors", daemon=True)
        embedding.start()
        yield
        server.scheduler.stop()
        embedding.join(3.0)

    app = FastAPI(title="sayonce team", version=VERSION, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.server = server
    app.dependency_overrides.update(routes.OVERRIDES)  # type: ignore[arg-type]
    app.add_middleware(Guard, database=server.database, rate=rate)
    explain_failures(app)
    app.include_router(routes.router)
    app.include_router(reading.router, prefix="/api/v1", dependencies=[Depends(routes.bounded_listing)])
    app.post("/api/v1/memories")(writing.save_memory)
    app.post("/api/v1/memories/{memory_id}/revise")(writing.revise_memory)
    mcp = Endpoint(ToolServer(TOOLS, _request_factory(server)))
    app.add_route("/mcp", mcp.post, ["POST"], include_in_schema=False)
    return app


def serve(server: Server, host: str, port: int, rate: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal ends it."""
    app = create_app(server, rate)
    heap.configure()
    sys.setswitchinterval(0.0005)  # Else a writer waits for the readers after each of its statements.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=1_024)
    except OSError as error:
        raise SayonceError(
            f"The server cannot listen on {host}, port {port} ({error.strerror}). "
            "Choose another --port or --host."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}")
    # A log of requests would hold the text of every search.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listening])


def _request_factory(server: Server) -> RequestFactory:
    def request(headers: Mapping[str, str], project: str) -> ToolRequest:
        if (grant := grant_for(server.database, bearer(headers.get("authorization", "")))) is None:
            raise NotAllowedError(UNKNOWN_TOKEN)
        team = server.context(grant, project)
        return ToolRequest(team, Caller(agent=grant.member), team.only_project())

    return request
