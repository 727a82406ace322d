"""Puts the routers together."""

from importlib.metadata import version

from fastapi import FastAPI
from prometheus_client import CollectorRegistry

from phasewatch.jobs.service import Service
from phasewatch.web import history, jobs, monitoring, problems, webhooks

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
    problems.answer_errors_with_problems(app)
    app.include_router(webhooks.router)
    app.include_router(monitoring.router)
    app.include_router(jobs.router, prefix=API_ROOT)
    app.include_router(history.router, prefix=API_ROOT)
    return app
