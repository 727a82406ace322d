"""Puts the routers together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry

from phasewatch.jobs.service import Service
from phasewatch.resources import TEMPLATES
from phasewatch.web import (
    changes,
    comparisons,
    history,
    jobs,
    monitoring,
    problems,
    queue,
    repositories,
    shifts,
    uploads,
    webhooks,
)
from phasewatch.web.body_limit import LimitBodies
from phasewatch.web.description import describe_exactly
from phasewatch.web.pages import overview, reports, series, signing_in

API_ROOT = "/api/v1"


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages would load their scripts from a CDN.
    app = FastAPI(
        title="phasewatch",
        version=version("phasewatch"),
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
    for routes in (repositories, jobs, queue, history, comparisons, shifts, changes, uploads):
        app.include_router(routes.router, prefix=API_ROOT)
    for pages in (overview, series, reports, signing_in):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=TEMPLATES / "static"))
    describe_exactly(app)
    return app
