"""Put the HTTP application together."""

import importlib
import pkgutil

from fastapi import Depends, FastAPI

from sayonce.api import routes
from sayonce.api.failures import explain_failures
from sayonce.api.gate import hide_excluded
from sayonce.api.guard import Guard
from sayonce.api.mcp.endpoint import Endpoint
from sayonce.api.mcp.server import local_server
from sayonce.api.scope import Daemon
from sayonce.api.viewer import internal, pages
from sayonce.api.viewer.keys import ViewerKeys
from sayonce.edge import VERSION


def create_app(daemon: Daemon, token: str) -> FastAPI:
    # FastAPI's own pages of docs load their scripts from another host.
    # The daemon inherits a shell's variables, which could have FastAPI export every query.
    app = FastAPI(
        title="sayonce", version=VERSION, docs_url=None, redoc_url=None, telemetry={"auto_configure": False}
    )
    app.state.daemon = daemon
    app.state.keys = ViewerKeys(token)
    app.add_middleware(Guard, token=token, keys=app.state.keys)
    explain_failures(app)
    names = (f"{routes.__name__}.{module.name}" for module in pkgutil.iter_modules(routes.__path__))
    for module in (*map(importlib.import_module, names), internal):
        app.include_router(module.router, prefix="/api/v1", dependencies=[Depends(hide_excluded)])
    app.include_router(pages.router)
    for path, toolset in (("/mcp", "sayonce"), ("/mcp/claude-mem", "claude-mem")):
        endpoint = Endpoint(local_server(daemon.ctx, toolset))
        app.add_route(path, endpoint.post, ["POST"], include_in_schema=False)
    return app
