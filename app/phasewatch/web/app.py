"""Puts the routers together."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry

from phasewatch import __version__
from phasewatch.jobs.service import Service
from phasewatch.resources import TEMPLATES
from phasewatch.web import monitoring, problems, webhooks
from phasewatch.web.api import history, job_control, jobs, repositories, shifts, uploads
from phasewatch.web.api.openapi import describe_exactly
from phasewatch.web.body_limit import LimitBodies
from phasewatch.web.pages import login, overview, reports, series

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
    app.add_middleware(LimitBodies, exempt="/webhooks/github")
    problems.answer_errors_with_problems(app)
    app.include_router(webhooks.router)
    app.include_router(monitoring.router)
    for routes in (repositories, jobs, history, shifts, job_control, uploads):
        app.include_router(routes.router, prefix=API_ROOT)
    for pages in (overview, series, reports, login):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=TEMPLATES / "static"))
    describe_exactly(app)
    return app
