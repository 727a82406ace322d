"""Wakes workers through Celery on Redis."""

import logging
import queue
import threading
from contextlib import suppress

from celery import Celery
from redis import Redis

from phasewatch.jobs.queue.attempts import first_line
from phasewatch.jobs.service import Work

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
    app = Celery("phasewatch", broker=redis_url)
    app.conf.update(
        # The database owns the work. With late acks, Redis would start long tasks twice.
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={**_SOCKET_TIMEOUTS, "socket_keepalive": True},
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


class CeleryQueue:
    """Sends from a thread of its own, so that a dead Redis never delays a webhook's answer."""

    def __init__(self, redis_url: str) -> None:
        self.app = celery_app(redis_url)
        self._redis = Redis.from_url(redis_url, retry=None, **_SOCKET_TIMEOUTS)
        self._outgoing: queue.Queue[tuple[Work, int, str]] = queue.Queue(_MAX_WAITING_MESSAGES)
        threading.Thread(target=self._send_all, name="wake", daemon=True).start()

    def wake(self, work: Work, row_id: int, label: str | None = None) -> None:
        name = measure_queue(label) if work is Work.MEASURE else CONTROL_QUEUE
        with suppress(queue.Full):
            self._outgoing.put_nowait((work, row_id, name))

    def _send_all(self) -> None:
        is_reachable = True
        while True:
            work, row_id, name = self._outgoing.get()
            try:
                if self._redis.llen(name) < _MAX_WAITING_MESSAGES:
                    self.app.send_task(TASK, (work.value, row_id), queue=name)
                is_reachable = True
            except Exception as error:
                if is_reachable:
                    log.warning(
                        "Redis is unavailable; work waits", extra={"error": first_line(error)}
                    )
                is_reachable = False
