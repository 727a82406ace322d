"""Puts the routers together, behind a limit on a request's size."""

from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phasewatch import __version__
from phasewatch.jobs.service import Service
from phasewatch.resources import TEMPLATES
from phasewatch.web import monitoring, problems, webhooks
from phasewatch.web.api import history, job_control, jobs, repositories, shifts, triage, uploads
from phasewatch.web.api.openapi import describe_exactly
from phasewatch.web.pages import login, overlay, overview, regressions, reports, series
from phasewatch.web.problems import problem

API_ROOT = "/api/v1"
MAX_BODY_BYTES = 32 << 20
# FastAPI reads a body before it looks at the token, so an anonymous caller gets less room.
_MAX_ANONYMOUS_BYTES = 1 << 20


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages would load their scripts from a CDN.
    app = FastAPI(
        title="phasewatch",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses=problems.RESPONSES,
    )
    app.state.service = service
    app.state.registry = registry = CollectorRegistry()
    registry.register(monitoring.ServiceCollector(service))
    app.add_middleware(monitoring.TimeRequests, registry=registry)
    app.add_middleware(LimitBodies, exempt="/webhooks/github")
    app.add_middleware(KeepPrefix, prefix=urlsplit(service.settings.public_url or "").path)
    problems.answer_errors_with_problems(app)
    app.include_router(webhooks.router)
    app.include_router(monitoring.router)
    for routes in (repositories, jobs, history, shifts, triage, job_control, uploads):
        app.include_router(routes.router, prefix=API_ROOT)
    for pages in (overview, regressions, series, overlay, reports, login):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=TEMPLATES / "static"))
    describe_exactly(app)
    return app


class LimitBodies:
    def __init__(self, app: ASGIApp, exempt: str) -> None:
        self._app = app
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and scope["path"] != self._exempt:
            headers = Headers(scope=scope)
            limit = MAX_BODY_BYTES if "authorization" in headers else _MAX_ANONYMOUS_BYTES
            if "transfer-encoding" in headers:
                answer = problem(411, "Send the body with a Content-Length.")
            elif int(headers.get("content-length") or 0) > limit:
                answer = problem(413, f"The body is larger than the limit of {limit >> 20} MiB.")
        await answer(scope, receive, send)


class KeepPrefix:
    """Starlette's redirect for a trailing slash knows nothing of a proxy's host or path."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def corrected(message: Message) -> None:
            if message.get("status") == 307:
                headers = MutableHeaders(scope=message)
                target = urlsplit(headers["location"])
                path = f"{self._prefix}/{target.path.lstrip('/')}"
                headers["location"] = target._replace(scheme="", netloc="", path=path).geturl()
            await send(message)

        await self._app(scope, receive, corrected)
