"""Puts the routers together, behind a limit on a request's size."""

from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phasewatch import __version__
from phasewatch.jobs.service import Service
from phasewatch.resources import TEMPLATES
from phasewatch.web import monitoring, problems, webhooks
from phasewatch.web.api import history, job_control, jobs, repositories, shifts, triage, uploads
from phasewatch.web.api.openapi import describe_exactly
from phasewatch.web.limits import LimitRequests
from phasewatch.web.pages import login, overlay, overview, regressions, reports, series

API_ROOT = "/api/v1"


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
    app.add_middleware(LimitRequests, service=service, own_body_limit="/webhooks/github")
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
