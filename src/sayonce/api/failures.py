"""Every failure is answered as `{"error": "its cause and cure"}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from sayonce.edge.surrogates import valid_name
from sayonce.errors import SayonceError


def explain_failures(app: FastAPI) -> None:
    for kind in (SayonceError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> JSONResponse:
    match error:
        case SayonceError():
            status, reason = error.http_status, str(error)
        case RequestValidationError():
            problems = (
                f"{'.'.join(map(str, one['loc'][1:])) or 'body'}: {one['msg']}" for one in error.errors()[:5]
            )
            status, reason = 422, "; ".join(problems) + "."
        case HTTPException():
            status, reason = error.status_code, str(error.detail)
        case _:
            status, reason = (
                500,
                f"An unexpected {type(error).__name__} occurred. The server's log has the details.",
            )
    return JSONResponse({"error": valid_name(reason)}, status)  # It may name a file.
