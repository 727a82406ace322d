"""A job's changes of state: queued, then running, then done, failed, cancelled or skipped.

The caller of each function holds the repository's lock.
"""

import logging
from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, compare, failed_comparison, merge
from phasewatch.core.config import Config
from phasewatch.core.gate import held_to
from phasewatch.core.notes.unmatched import without_disproved_notes
from phasewatch.core.results import Failure, RevisionInfo, RevisionResult
from phasewatch.report.layout.comparison import headline
from phasewatch.store.columns import utc_now
from phasewatch.store.history import commits, measurements, testbeds
from phasewatch.store.history.snapshots import with_thresholds
from phasewatch.store.models import Cause, Job, JobKind, JobState, Part, StoredRepository
from phasewatch.store.profiles import results_of_part, save_results
from phasewatch.store.queue import leases, outbox

log = logging.getLogger(__name__)

# A merge queue holds up everybody, a pull request one person, and history nobody.
_PRIORITY = {JobKind.MERGE_GROUP: 0, JobKind.PULL_REQUEST: 1, JobKind.PUSH: 2}
_CANCELLED_BECAUSE = {
    Cause.OUTDATED: "A newer job replaces this one.",
    Cause.CLOSED: "It was closed, or left the merge queue.",
    Cause.UNINSTALLED: "The bot has lost access to the repository.",
    Cause.ASKED: "Cancelled on request.",
}


def start(session: Session, job: Job) -> Job:
    job.custom = bool(job.options and job.options.custom)
    leases.make_due(session, job)
    if job.kind is not JobKind.PUSH:
        # An earlier job's verdict must not stand while this one is planned.
        outbox.update_shown_checks(session, job.repository_id, job.head_sha)
    _log(job)
    return job


def start_history_job(
    session: Session, repository: StoredRepository, sha: str, requested_by: str | None = None
) -> Job:
    """Measures one commit of the default branch alone."""
    job = Job(
        repository_id=repository.id,
        kind=JobKind.PUSH,
        head_sha=sha,
        head_ref=f"refs/heads/{repository.default_branch}",
        base_branch=repository.default_branch,
        requested_by=requested_by,
    )
    return start(session, job)


def queue_parts(session: Session, job: Job, shares: Sequence[tuple[str | None, Config]]) -> None:
    leases.finish(job)
    job.summary = ""
    for label, config in shares:
        priority = _PRIORITY[job.kind]
        part = Part(job_id=job.id, label=label, priority=priority, config=config.model_dump_json())
        leases.make_due(session, part, label)
    outbox.update_check(session, job)


def begin_part(session: Session, part: Part, worker: str) -> None:
    job = part.job
    part.worker = worker
    part.started_at = job.repository.last_served_at = utc_now()
    if job.state is JobState.QUEUED:
        job.state, job.started_at = JobState.RUNNING, part.started_at
        outbox.update_check(session, job)
        _log(job)


def finish_part(session: Session, part: Part, revisions: list[RevisionResult]) -> None:
    job = part.job
    revisions = [testbeds.linked(session, job.repository_id, each) for each in revisions]
    save_results(session, part, revisions)
    leases.finish(part)
    if any(each.due_at for each in job.parts):
        return
    results = [revisions if each is part else results_of_part(session, each) for each in job.parts]
    if job.kind is JobKind.PUSH:
        _store_history(session, job, [alone for [alone] in results])
    else:
        learned = [
            with_thresholds(session, job.repository_id, each, len(results)) for each in results
        ]
        bases, heads = map(without_disproved_notes, zip(*learned, strict=True))
        _report(session, job, merge(list(map(compare, bases, heads))))


def fail_part(session: Session, part: Part, failure: Failure) -> None:
    """The job's other parts are still reported."""
    job = part.job
    shas = [job.head_sha] if job.kind is JobKind.PUSH else [job.base_sha, job.head_sha]
    failed = [RevisionResult(revision=RevisionInfo(sha=sha), failures=[failure]) for sha in shas]
    finish_part(session, part, failed)


def fail(session: Session, job: Job, failure: Failure) -> None:
    if job.kind is JobKind.PUSH:
        _end(session, job, JobState.FAILED, failure.message)
    else:
        _report(session, job, failed_comparison(failure, job.base_sha, job.head_sha))


def skip(session: Session, job: Job, cause: Cause, why: str) -> None:
    job.cause = cause
    _end(session, job, JobState.SKIPPED, why)
    if cause is Cause.NOTHING_TO_MEASURE and not job.custom:
        outbox.update_report(session, job)


def cancel(session: Session, jobs: Iterable[Job], cause: Cause) -> None:
    """Workers notice at their next renewal, and end the process tree."""
    for job in jobs:
        job.cause = cause
        _end(session, job, JobState.CANCELLED, _CANCELLED_BECAUSE[cause])


def _store_history(session: Session, job: Job, results: list[RevisionResult]) -> None:
    if commit := commits.find_commit(session, job.repository_id, job.head_sha):
        commit.job_id = job.id
        commits.note_result(session, commit, is_news=commit.watched and not job.requested_by)
        for result in results:
            measurements.add_result(session, commit, result)
    if failures := [each for result in results for each in result.failures]:
        _end(session, job, JobState.FAILED, failures[0].message)
    else:
        count = sum(len(result.measurements) for result in results)
        _end(session, job, JobState.DONE, f"{count:,} measurements")


def _report(session: Session, job: Job, comparison: Comparison) -> None:
    if job.policy:
        comparison = held_to(comparison, job.policy, custom=job.custom)
    job.comparison = comparison.model_copy(update={"notes": [*job.warnings, *comparison.notes]})
    state = JobState.FAILED if comparison.failures else JobState.DONE
    _end(session, job, state, headline(comparison))
    outbox.update_report(session, job)


def _end(session: Session, job: Job, state: JobState, summary: str) -> None:
    job.state, job.summary, job.finished_at = state, summary, utc_now()
    for row in (job, *job.parts):
        leases.finish(row)
    if job.kind is JobKind.PUSH:
        commits.note_change(session, job.repository_id)
    outbox.update_check(session, job)
    _log(job)


def _log(job: Job) -> None:
    about = {"job": job.id, "state": job.state, "pr": job.pr, "sha": job.head_sha}
    log.info("Job is %s", job.state, extra=about | {"summary": job.summary})
