"""Wakes workers for whatever is due, and ends the parts that no worker will ever finish."""

from datetime import timedelta

from phasewatch.core.config.variants import can_measure
from phasewatch.core.results import Failure
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.queue.attempts import kills_workers
from phasewatch.jobs.service import MODELS, Service, Work
from phasewatch.store.models import Job, JobState, Part
from phasewatch.store.queue import leases, measure_queue, outbox
from phasewatch.store.queue.measure_queue import QueuedPart

# Each update is a write to GitHub, so those far back in a long queue go without.
_POSITIONS_KEPT_CURRENT = 10
# How long after a write was sent it may still land, in units of the shortest delay between retries.
_RECHECK_HORIZON = 600


def sweep(service: Service) -> None:
    settings = service.settings
    with service.database.reading() as session:
        queue = measure_queue.snapshot(session)
        workers = measure_queue.workers_seen(session, max(settings.label_wait_s, settings.lease_s))
        works = [work for work in MODELS if work is not Work.MEASURE]
        due = {work: leases.due_ids(session, MODELS[work]) for work in works}
        unanswered = outbox.to_recheck(session)
    for work, ids in due.items():
        for row_id in ids[:2]:
            service.queue.wake(work, row_id)
    offered = [[], *(worker.labels for worker in workers)]
    waited_enough = queue.at - timedelta(seconds=settings.label_wait_s)
    first_of_label: dict[str | None, int] = {}
    hopeless: list[tuple[QueuedPart, Failure]] = []
    for entry in queue.waiting:
        if entry.attempts >= settings.max_attempts:
            hopeless.append((entry, kills_workers(settings.max_attempts)))
        elif entry.created_at < waited_enough and not any(
            can_measure(each, entry.label) for each in offered
        ):
            message = (
                f"No worker has the label `{entry.label}`. "
                "Start one with that label in PHASEWATCH_WORKER_LABELS."
            )
            hopeless.append((entry, Failure(step="service", message=message)))
        else:
            first_of_label.setdefault(entry.label, entry.part_id)
    for label, part_id in first_of_label.items():
        service.queue.wake(Work.MEASURE, part_id, label)
    # Last, so that a failure in one repository keeps no worker from the others.
    for post in unanswered:
        with service.changing(post.repository_id) as session:
            outbox.recheck(session, post.id, _RECHECK_HORIZON * settings.retry_s)
    for entry, failure in hopeless:
        _abandon(service, entry, failure)


def _abandon(service: Service, entry: QueuedPart, failure: Failure) -> None:
    with service.changing(entry.repository_id) as session:
        if lease := leases.claim(session, Part, [entry.part_id], service.settings.lease_s):
            lifecycle.fail_part(session, leases.held(session, lease), failure)


def update_positions(service: Service) -> None:
    """For the checks of queued jobs, after the queue has moved."""
    with service.database.reading() as session:
        waiting = measure_queue.snapshot(session).waiting[:_POSITIONS_KEPT_CURRENT]
    for job_id, repository_id in {each.job_id: each.repository_id for each in waiting}.items():
        with service.changing(repository_id) as session:
            if (job := session.get_one(Job, job_id)).state is JobState.QUEUED:
                outbox.update_check(session, job)
