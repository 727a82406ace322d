"""Errors as RFC 9457 problem details."""

import logging
import re
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from phasewatch.jobs.queue.attempts import first_line
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store.database import UNAVAILABLE
from phasewatch.web.api.parameters import UnclearCommit
from phasewatch.web.pages.rendering import page

log = logging.getLogger(__name__)

_CAUSES_SHOWN = 10
DATABASE_AWAY = "The database is unavailable. Try again shortly."
MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


RESPONSES: dict[int | str, dict[str, object]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for status, description in (("4XX", "A bad request"), ("5XX", "The service cannot answer"))
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump(), status, headers, media_type=MEDIA_TYPE)


def _answer(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """A browser that asked for a page gets a page."""
    is_api, title = request.url.path.startswith("/api/"), HTTPStatus(status).phrase
    if "text/html" in request.headers.get("accept", "") and not is_api:
        shown = page(request, "problem", status=status, title=title, detail=detail)
        shown.headers.update(headers or {})
        return shown
    return problem(status, detail, headers)


def _allowed_methods(request: Request) -> dict[str, str]:
    """Starlette names only those of the first route with this path."""
    for path, operations in request.app.openapi()["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), request.scope["path"]):
            return {"Allow": ", ".join(sorted(operations)).upper()}
    return {}


def answer_errors_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        headers = _allowed_methods(request) if error.status_code == 405 else None
        return _answer(request, error.status_code, error.detail, headers or error.headers)

    @app.exception_handler(UnclearCommit)
    def unclear(request: Request, error: UnclearCommit) -> Response:
        if request.url.path.startswith("/api/"):
            return problem(error.status_code, error.detail)
        return page(
            request, "choose_commit", status=404, repository=error.repository, unclear=error
        )

    @app.exception_handler(RequestValidationError)
    def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        causes = [
            f"{shorten('.'.join(map(str, each['loc'][1:] or each['loc'])))}: {each['msg']}."
            for each in error.errors()[:_CAUSES_SHOWN]
        ]
        return _answer(request, 422, printable(" ".join(causes)))

    def database_away(request: Request, error: Exception) -> Response:
        log.warning("The database is unavailable", extra={"error": first_line(error)})
        return _answer(request, 503, DATABASE_AWAY, {"Retry-After": "5"})

    for kind in UNAVAILABLE:
        app.add_exception_handler(kind, database_away)

    @app.exception_handler(Exception)
    def crashed(request: Request, _error: Exception) -> Response:
        return _answer(request, 500, "phasewatch failed. Its operator's log says why.")
