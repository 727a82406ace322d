"""Health, and metrics for Prometheus. No label names a repository, since some are private."""

import time
from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phasewatch.host_settings import host_settings
from phasewatch.jobs.service import MODELS, Service
from phasewatch.store.columns import Leased
from phasewatch.store.database import UNAVAILABLE
from phasewatch.store.models import Job, JobState, Post
from phasewatch.store.queue import measure_queue
from phasewatch.store.queue.stalls import is_stalled
from phasewatch.web.dependencies import SessionDep

_STALLED_AFTER_LEASES = 4

router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
def check_health(session: SessionDep) -> dict[str, str]:
    """Whether deliveries can be recorded. That takes the database, but not Redis or a worker.

    `queue` is `stalled` when work has been stuck for minutes, and `ok` otherwise.
    """
    return {"status": "ok", "queue": "stalled" if _is_stalled(session) else "ok"}


def _is_stalled(session: Session) -> bool:
    return is_stalled(session, _STALLED_AFTER_LEASES * host_settings().lease_s)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


class ServiceCollector(Collector):
    """Reads from the database, so that one web process speaks for all workers."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        try:
            gauges = list(self._gauges())
        except UNAVAILABLE:
            gauges = []
        yield GaugeMetricFamily("phasewatch_database_up", "1 if it answers.", int(bool(gauges)))
        yield from gauges

    def _gauges(self) -> Iterator[Metric]:
        with self._service.database.reading() as session:
            jobs = GaugeMetricFamily("phasewatch_jobs", "Jobs in each state.", labels=["state"])
            for state, count in jobs_by_state(session).items():
                jobs.add_metric([state], count)
            yield jobs
            backlog = GaugeMetricFamily("phasewatch_backlog", "Unfinished work.", labels=["work"])
            for work, model in MODELS.items():
                backlog.add_metric([work], unfinished(session, model))
            yield backlog
            queue = measure_queue.snapshot(session)
            waits_s = [(queue.at - each.created_at).total_seconds() for each in queue.waiting]
            yield GaugeMetricFamily(
                "phasewatch_longest_wait_seconds",
                "The age of the oldest part that waits for a worker.",
                max(waits_s, default=0),
            )
            yield GaugeMetricFamily(
                "phasewatch_queue_stalled",
                "1 if work has been stuck for minutes.",
                int(_is_stalled(session)),
            )
            workers = measure_queue.workers_seen(session, self._service.settings.lease_s)
            yield GaugeMetricFamily("phasewatch_workers", "Measuring workers online.", len(workers))
            yield GaugeMetricFamily(
                "phasewatch_failed_posts",
                "Comments, checks and reactions that GitHub refused.",
                failed_posts(session),
            )


class TimeRequests:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "phasewatch_request_seconds",
            "Time until the answer starts.",
            ["route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._seconds.labels(route, message["status"]).observe(
                    time.perf_counter() - started
                )
            await send(message)

        await self._app(scope, receive, timed_send)


def jobs_by_state(session: Session) -> dict[JobState, int]:
    counted = session.execute(select(Job.state, func.count()).group_by(Job.state))
    return dict.fromkeys(JobState, 0) | dict(counted.all())


def unfinished(session: Session, model: type[Leased]) -> int:
    return session.execute(select(func.count()).where(model.due_at.is_not(None))).scalar_one()


def failed_posts(session: Session) -> int:
    return session.execute(select(func.count()).where(Post.error.is_not(None))).scalar_one()
