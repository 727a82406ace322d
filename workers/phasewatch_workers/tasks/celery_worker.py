"""A Celery worker for one of the two queues."""

from typing import Any

from celery import signals

from phasewatch.jobs.service import Service, Work
from phasewatch_workers.tasks.celery_queue import CONTROL_QUEUE, TASK, CeleryQueue, measure_queue
from phasewatch_workers.tasks.runner import CONTROL, THREADS, Runner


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

    if measures:
        # The solo pool takes no message while it is busy, which leaves them to idle workers.
        names = [measure_queue(label) for label in (None, *service.settings.worker_labels)]
        pool: dict[str, Any] = {"pool_cls": "solo", "concurrency": 1, "prefetch_multiplier": 1}
    else:
        names = [CONTROL_QUEUE]
        threads = sum(THREADS[work] for work in CONTROL) + 1
        pool = {"pool_cls": "threads", "concurrency": threads, "prefetch_multiplier": 0}
    runner.start_housekeeping()
    worker = queue.app.Worker(
        hostname=runner.name,
        queues=names,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        **pool,
    )
    try:
        worker.start()
    finally:
        service.stopping.set()
        runner.leave()
