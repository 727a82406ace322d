"""Builds the service from its settings, and runs it.

The web libraries and Celery are slow to import, so only a process that uses them does.
"""

import logging
import signal
import socket
from contextlib import ExitStack, suppress
from functools import partial

from phasewatch.core.errors import InputError
from phasewatch.github.client import GitHub
from phasewatch.jobs import chores
from phasewatch.jobs.service import Queue, Service, Work
from phasewatch.settings import Settings, settings_from_environment
from phasewatch.store.database import Database
from phasewatch.store.schema import open_database
from phasewatch_cli.garbage import collect_what_is_new
from phasewatch_cli.service import logs
from phasewatch_workers.tasks.embedded import LocalQueue
from phasewatch_workers.tasks.supervisor import supervise

log = logging.getLogger(__name__)


def connect_github(settings: Settings) -> GitHub:
    where = settings.github_api_url, settings.github_timeout_s
    if settings.github_app_id and settings.github_private_key_file:
        return GitHub.as_app(settings.github_app_id, settings.github_private_key_file, *where)
    token = settings.github_token
    return GitHub.with_token(token.get_secret_value() if token else None, *where)


def make_queue(settings: Settings) -> Queue:
    if settings.redis_url is None:
        return LocalQueue()
    from phasewatch_workers.tasks.celery_queue import CeleryQueue

    return CeleryQueue(settings.redis_url.get_secret_value())


def serve(host: str, port: int) -> None:
    import uvicorn

    from phasewatch.web.app import create_app

    settings = _start(["webhook_secret", "repositories"])
    github = connect_github(settings)
    service = Service(settings, open_database(settings), github, make_queue(settings))
    listener = _listen(host, port)
    chores.schedule(service)
    config = uvicorn.Config(
        create_app(service), log_config=None, access_log=False, timeout_graceful_shutdown=3
    )
    # Once it has shut down, uvicorn raises the signal again, which must not skip our own cleanup.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if isinstance(service.queue, LocalQueue):
            stack.enter_context(service.queue.working(service, set(Work)))
        address = f"[{host}]" if ":" in host else host
        log.info("Listening on http://%s:%s", address, listener.getsockname()[1])
        collect_what_is_new()
        uvicorn.Server(config).run([listener])


def work(*, controls: bool, measures: bool) -> None:
    from phasewatch_workers.tasks.celery_queue import CeleryQueue, run_worker

    settings = _start(["repositories"])
    if settings.redis_url is None:
        raise InputError(
            "A worker needs PHASEWATCH_DATABASE_URL and PHASEWATCH_REDIS_URL. "
            "Without them, `phasewatch serve` runs the jobs itself."
        )
    github, redis_url = connect_github(settings), settings.redis_url.get_secret_value()
    open_database(settings).close()

    def run(measures: bool) -> None:
        queue = CeleryQueue(redis_url)
        service = Service(settings, Database(settings.database), github, queue)
        run_worker(service, queue, measures=measures)

    roles = {"control": partial(run, False)} if controls else {}
    roles |= {"measure": partial(run, True)} if measures else {}
    log.info("Working", extra={"queues": list(roles), "labels": settings.worker_labels or None})
    collect_what_is_new()
    supervise(roles)


def _start(needed: list[str]) -> Settings:
    settings = settings_from_environment()
    logs.configure(settings.log_format)
    for name in needed:
        if not getattr(settings, name):
            log.warning("Nothing is measured until PHASEWATCH_%s is set", name.upper())
    if not (settings.github_token or settings.github_app_id):
        log.warning("Nothing is posted until PHASEWATCH_GITHUB_TOKEN or an App's key is set")
    return settings


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
