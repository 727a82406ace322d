"""Keeps a pull request's jobs in step with its state.

Events are late, repeated and out of order. So an event only says that something may have changed,
and what we do follows from the newest state that we can learn.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from sqlalchemy.orm import Session

from phasewatch.core.config.selection import RunOptions
from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.github.events import PullRequestChanged
from phasewatch.github.resources import PullRequestInfo
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.models import Cause, Job, JobKind, PullRequest, StoredRepository
from phasewatch.store.queue import jobs, outbox

# A job that ended like this says nothing about a pull request that is back in the same state.
_INTERRUPTIONS = (Cause.OUTDATED, Cause.CLOSED, Cause.UNINSTALLED)


def on_pull_request_change(
    service: Service, repository: StoredRepository, event: PullRequestChanged
) -> None:
    delivered = event.pull_request
    try:
        current = service.client(repository).pull_request(delivered.number)
    except GitHubRefused:
        current = None
    except GitHubUnavailable:
        if _cannot_be_ordered(service, repository, delivered):
            raise
        current = None
    if current is None or is_before(current.updated_at, delivered.updated_at):
        current = delivered
    _note_those_from_before(service, repository, current.number)
    with service.changing(repository.id) as session:
        pull = observe(session, repository, current)
        _note_head(pull, event)
        if pull.is_open:
            _measure_all_with_head(session, repository.id, pull.head_sha)


def note_unknown(
    service: Service, repository: StoredRepository, open_now: Iterable[PullRequestInfo]
) -> None:
    """Those from before the bot's time are left alone, unless another has the same head."""
    with service.changing(repository.id) as session:
        known = repositories.pull_request_numbers(session, repository.id)
        heads = {each.head_sha for each in repositories.open_pull_requests(session, repository.id)}
        new = [observe(session, repository, each) for each in open_now if each.number not in known]
        for sha in heads & {each.head_sha for each in new}:
            _measure_all_with_head(session, repository.id, sha)


def _note_those_from_before(service: Service, repository: StoredRepository, first: int) -> None:
    with service.database.reading() as session:
        if repositories.has_pull_requests(session, repository.id):
            return
    # The next catch-up asks again.
    with suppress(GitHubRefused, GitHubUnavailable):
        open_now = service.client(repository).open_pull_requests()
        note_unknown(service, repository, (each for each in open_now if each.number != first))


def _measure_all_with_head(session: Session, repository_id: int, sha: str) -> None:
    """They share a check, which one of them must not pass for another that has no job."""
    for pull in repositories.open_pull_requests(session, repository_id, head_sha=sha):
        if _needs_a_job(session, pull):
            start_job(session, pull)


def observe(session: Session, repository: StoredRepository, info: PullRequestInfo) -> PullRequest:
    """Store this state unless we have a newer one, and cancel the jobs that it outdates."""
    pull = repositories.pull_request(session, repository.id, info.number)
    if pull is None:
        pull = PullRequest(repository_id=repository.id, number=info.number)
    elif is_before(info.updated_at, pull.updated_at):
        return pull
    elif (pull.head_sha, pull.is_open) != (info.head.sha, info.state == "open"):
        outbox.update_shown_checks(session, repository.id, pull.head_sha)
    if pull.head_sha != info.head.sha:
        pull.head_sha, pull.head_since = info.head.sha, info.updated_at
    pull.title = info.title
    pull.author = info.user.login if info.user else ""
    pull.is_open = info.state == "open"
    pull.is_fork = info.is_fork_of(repository.github_id, repository.full_name)
    pull.draft = info.draft
    pull.labels = sorted(label.name for label in info.labels)
    pull.base_branch = info.base.ref or repository.default_branch
    pull.head_branch = info.head.ref
    pull.updated_at = info.updated_at
    session.add(pull)
    active = jobs.active(session, repository.id, jobs.of_pull_request(pull.number))
    if pull.is_open:
        lifecycle.cancel(session, [job for job in active if not fits(job, pull)], Cause.OUTDATED)
    else:
        lifecycle.cancel(session, active, Cause.CLOSED)
    return pull


def start_job(
    session: Session,
    pull: PullRequest,
    requested_by: str | None = None,
    options: RunOptions = RunOptions(),  # noqa: B008 (immutable)
) -> Job:
    active = jobs.active(session, pull.repository_id, jobs.of_pull_request(pull.number))
    lifecycle.cancel(session, [job for job in active if job.options == options], Cause.OUTDATED)
    job = Job(
        repository_id=pull.repository_id,
        kind=JobKind.PULL_REQUEST,
        pr=pull.number,
        head_sha=pull.head_sha,
        head_ref=f"refs/pull/{pull.number}/head",
        base_branch=pull.base_branch,
        requested_by=requested_by,
        options=options,
    )
    return lifecycle.start(session, job)


def fits(job: Job, pull: PullRequest) -> bool:
    return (job.head_sha, job.base_branch) == (pull.head_sha, pull.base_branch)


def is_before(first: datetime | None, second: datetime | None) -> bool:
    return first is not None and second is not None and first < second


def _cannot_be_ordered(
    service: Service, repository: StoredRepository, info: PullRequestInfo
) -> bool:
    """Times are whole seconds, so of two states in one second only GitHub knows the later."""
    with service.database.reading() as session:
        pull = repositories.pull_request(session, repository.id, info.number)
    return pull is not None and pull.updated_at == info.updated_at


def _note_head(pull: PullRequest, event: PullRequestChanged) -> None:
    """A late event can show that the head is older than we thought."""
    info = event.pull_request
    if info.head.sha != pull.head_sha:
        return
    if event.action == "opened":
        pull.head_since = None
    elif is_before(info.updated_at, pull.head_since):
        pull.head_since = info.updated_at


def _needs_a_job(session: Session, pull: PullRequest) -> bool:
    last = jobs.newest(session, pull.repository_id, jobs.of_pull_request(pull.number), jobs.USUAL)
    if last is None or not fits(last, pull) or last.cause in _INTERRUPTIONS:
        return True
    if last.cause is Cause.POLICY and last.policy:
        return last.policy.reason_to_skip(draft=pull.draft, labels=pull.labels) is None
    return False
