"""Celery on Redis: waking workers, and being one."""

import logging
import threading
from contextlib import suppress
from queue import Full, Queue
from typing import Any

from celery import Celery, signals
from redis import Redis, RedisError

from phasewatch.jobs.queue.attempts import first_line
from phasewatch.jobs.service import Service, Work
from phasewatch_workers.tasks.runner import CONTROL, THREADS, Runner

log = logging.getLogger(__name__)

TASK = "phasewatch.wake"
CONTROL_QUEUE = "phasewatch.control"

_SOCKET_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 2}
# A woken worker does all that is due, so more messages than this would add nothing.
_MAX_WAITING_MESSAGES = 64


def measure_queue(label: str | None) -> str:
    # Of the workers with a part's first label, those that lack another leave it alone.
    return f"phasewatch.measure.{label.partition(',')[0]}" if label else "phasewatch.measure"


def celery_app(redis_url: str) -> Celery:
    app = Celery("phasewatch")
    app.conf.update(
        # Another program's CELERY_BROKER_URL would override `broker_url`, but not these.
        broker_read_url=redis_url,
        broker_write_url=redis_url,
        # The database owns the work. With late acks, Redis would start long tasks twice.
        task_acks_late=False,
        # An ack that Redis misses would count against a limit for ever, and starve the worker.
        worker_prefetch_multiplier=0,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={**_SOCKET_TIMEOUTS, "socket_keepalive": True},
        worker_enable_remote_control=False,
        # It cancels only tasks with late acks, so none of ours. Without it, Celery keeps warning.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


class CeleryQueue:
    """Sends from a thread of its own, so that a dead Redis never delays a webhook's answer."""

    def __init__(self, redis_url: str) -> None:
        self.app = celery_app(redis_url)
        self.redis = Redis.from_url(redis_url, retry=None, **_SOCKET_TIMEOUTS)
        self._outgoing: Queue[tuple[Work, int, str]] = Queue(_MAX_WAITING_MESSAGES)
        threading.Thread(target=self._send_all, name="wake", daemon=True).start()

    def wake(self, work: Work, row_id: int, label: str | None = None) -> None:
        name = measure_queue(label) if work is Work.MEASURE else CONTROL_QUEUE
        with suppress(Full):
            self._outgoing.put_nowait((work, row_id, name))

    def _send_all(self) -> None:
        is_reachable = True
        while True:
            work, row_id, name = self._outgoing.get()
            try:
                if self.redis.llen(name) < _MAX_WAITING_MESSAGES:
                    self.app.send_task(TASK, (work.value, row_id), queue=name)
                is_reachable = True
            except Exception as error:
                if is_reachable:
                    log.warning(
                        "Redis is unavailable; work waits", extra={"error": first_line(error)}
                    )
                is_reachable = False


def _shorten_outages(record: logging.LogRecord) -> bool:
    """Celery logs a traceback whenever Redis goes away, which is no bug, and loses no work."""
    if record.exc_info and isinstance(error := record.exc_info[1], RedisError):
        record.exc_info, record.error = None, first_line(error)
        record.levelno, record.levelname = logging.WARNING, "WARNING"
    return True


def run_worker(service: Service, queue: CeleryQueue, *, measures: bool) -> None:
    """Returns once it is told to stop."""
    runner = Runner(service, {Work.MEASURE} if measures else CONTROL)

    @queue.app.task(name=TASK)
    def wake(work: str, _row_id: int) -> None:
        # The database says which row is next, since it knows the priorities.
        runner.drain(Work(work))

    @signals.worker_shutting_down.connect(weak=False)
    def hand_back_work(**_: Any) -> None:
        service.stopping.set()

    # A receiver of this signal keeps Celery from replacing our log handlers.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    for handler in logging.getLogger().handlers:
        handler.addFilter(_shorten_outages)

    if measures:
        # The solo pool takes no message while it is busy, which leaves them to idle workers.
        names = [measure_queue(label) for label in (None, *service.settings.worker_labels)]
        pool: dict[str, Any] = {"pool_cls": "solo", "concurrency": 1}
    else:
        names = [CONTROL_QUEUE]
        threads = sum(THREADS[work] for work in CONTROL) + 1
        pool = {"pool_cls": "threads", "concurrency": threads}
    runner.start_housekeeping()
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    worker = queue.app.Worker(hostname=runner.name, queues=names, quiet=True, **alone | pool)
    try:
        worker.start()
    finally:
        service.stopping.set()
        runner.leave()
