"""Where a job stands, in a line for people: its place in the queue and the wait to expect."""

from sqlalchemy.orm import Session

from phasewatch.core.config.variants import can_measure
from phasewatch.report.text_safety import code_span
from phasewatch.store.models import ACTIVE, Job
from phasewatch.store.queue import measure_queue
from phasewatch.store.queue.measure_queue import Snapshot

FETCHING = "Fetching the commits"


def describe(session: Session, job: Job, lease_s: float, queue: Snapshot | None = None) -> str:
    if job.state not in ACTIVE:
        return job.summary[:1].upper() + job.summary[1:]
    if job.summary:
        return f"Waiting to try again. {job.summary}"
    if job.due_at:
        return FETCHING if job.lease_token else "Queued"
    queue = queue or measure_queue.snapshot(session)
    if not any(entry.job_id == job.id for entry in queue.running):
        return _waiting(session, job, lease_s, queue)
    usual_s = measure_queue.usual_duration_s(session, job.repository_id)
    return f"Measuring, which usually takes {_roughly(usual_s)}" if usual_s else "Measuring"


def _waiting(session: Session, job: Job, lease_s: float, queue: Snapshot) -> str:
    first = next((entry for entry in queue.waiting if entry.job_id == job.id), None)
    if first is None:
        return "Queued"
    online = measure_queue.workers_seen(session, lease_s)
    workers = [each for each in online if can_measure(each.labels, first.label)]
    wanted = {each.label for each in (*queue.waiting, *queue.running)}
    labels = {each for each in wanted for worker in workers if can_measure(worker.labels, each)}
    labels |= {None, first.label}
    ahead = [each for each in queue.waiting[: queue.waiting.index(first)] if each.label in labels]
    place = f"Queued at position {len({each.job_id for each in ahead}) + 1}"
    if not workers:
        which = f" with the label {code_span(first.label)}" if first.label else ""
        return f"{place}, but no worker{which} is online"
    running = [each for each in queue.running if each.label in labels]
    if len(running) + len(ahead) < len(workers):
        return f"{place}, about to start"
    repository_ids = {each.repository_id for each in (*running, *ahead)}
    usual_s = {each: measure_queue.usual_duration_s(session, each) for each in repository_ids}
    if None in usual_s.values():
        return place
    free_in_s = [0.0] * len(workers)
    for each in (*running, *ahead):
        spent_s = (queue.at - each.started_at).total_seconds() if each.started_at else 0
        left_s = (usual_s[each.repository_id] or 0) - (spent_s if each in running else 0)
        free_in_s[free_in_s.index(min(free_in_s))] += max(0, left_s)
    return f"{place}, expected to start in {_roughly(min(free_in_s))}"


def _roughly(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    if seconds < 5400:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3600:.1f} h"
