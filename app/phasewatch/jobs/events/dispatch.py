"""Turns a stored delivery into jobs, cancellations and replies."""

from contextlib import suppress

from phasewatch.core.errors import GitHubRefused
from phasewatch.core.results import Failure
from phasewatch.github import events
from phasewatch.jobs.events import access, perf_comments, pull_requests
from phasewatch.jobs.history import naming
from phasewatch.jobs.queue import lifecycle
from phasewatch.jobs.queue.attempts import Handler, HeldLease
from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.history.commits import job_of_tip
from phasewatch.store.models import Cause, Delivery, Job, JobKind, JobState, StoredRepository
from phasewatch.store.queue import deliveries, jobs, leases
from phasewatch.store.queue.leases import Lease

_SAME_IN_A_RERUN = ("kind", "pr", "head_sha", "head_ref", "base_sha", "base_branch")


def _handle(service: Service, holding: HeldLease[Delivery]) -> None:
    with service.database.reading() as session:
        delivery = session.get_one(Delivery, holding.lease.id)
    if delivery.payload:
        _dispatch(service, events.EVENTS[delivery.event].model_validate_json(delivery.payload))
    _finish(service, holding.lease, "handled")


def _give_up(service: Service, lease: Lease[Delivery], failure: Failure) -> None:
    _finish(service, lease, f"failed: {failure.message}")


def _finish(service: Service, lease: Lease[Delivery], outcome: str) -> None:
    with service.transaction() as session:
        deliveries.finish(leases.held(session, lease), outcome)


DELIVERIES = Handler(Delivery, deliveries.due, _handle, _give_up)


def _dispatch(service: Service, event: events.Event) -> None:
    if isinstance(event, events.InstallationChanged):
        access.on_installation_change(service, event)
    if not isinstance(event, events.RepositoryEvent) or not (
        repository := access.admit(service, event)
    ):
        return
    match event:
        case events.PullRequestChanged():
            pull_requests.on_pull_request_change(service, repository, event)
        case events.Commented():
            perf_comments.on_comment(service, repository, event)
        case events.Pushed():
            _on_push(service, repository, event)
        case events.MergeGroupChanged():
            _on_merge_queue_change(service, repository, event)
        case (
            events.CheckRunRepeated(check_run=check) | events.CheckSuiteRepeated(check_suite=check)
        ):
            _on_rerun_button(service, repository, check, event.sender.login if event.sender else "")


def _on_push(service: Service, repository: StoredRepository, event: events.Pushed) -> None:
    if event.ref.startswith("refs/tags/"):
        naming.read_tags(service, repository)
    # The branch may have been renamed since the push.
    names = repository.default_branch, event.repository.default_branch
    if event.deleted or event.ref not in (f"refs/heads/{name}" for name in names if name):
        return
    with service.changing(repository.id) as session:
        job = job_of_tip(session, repository.id, event.after)
        if job is None or job.state is JobState.CANCELLED:
            lifecycle.start_history_job(session, repository, event.after)


def _on_merge_queue_change(
    service: Service, repository: StoredRepository, event: events.MergeGroupChanged
) -> None:
    group = event.merge_group
    same_group = (Job.kind == JobKind.MERGE_GROUP) & (Job.head_sha == group.head_sha)
    with service.changing(repository.id) as session:
        if jobs.newest(session, repository.id, same_group) is None:
            # Also for one that is gone, so that its late request for a check starts nothing.
            job = Job(
                repository_id=repository.id,
                kind=JobKind.MERGE_GROUP,
                pr=group.pull_request,
                head_sha=group.head_sha,
                head_ref=group.head_ref,
                base_sha=group.base_sha,
                base_branch=group.base_ref.removeprefix("refs/heads/"),
            )
            lifecycle.start(session, job)
        if event.action == "destroyed":
            lifecycle.cancel(session, jobs.active(session, repository.id, same_group), Cause.CLOSED)


def _on_rerun_button(
    service: Service, repository: StoredRepository, check: events.CheckReference, login: str
) -> None:
    """The re-run button. For a fork, GitHub does not say which pull request the check is on."""
    if not service.client(repository).can_write(login):
        return
    on_commit = (Job.head_sha == check.head_sha) & (Job.kind != JobKind.PUSH)
    with service.database.reading() as session:
        earlier = jobs.newest_first(session, repository.id, on_commit)
        named = [job for job in earlier if str(job.id) == check.external_id]
        chosen = named or jobs.behind_check(session, repository.id, check.head_sha, custom=False)
    for job in chosen:
        _run_again(service, repository, job, login)


def _run_again(service: Service, repository: StoredRepository, job: Job, login: str) -> None:
    if job.kind is JobKind.PULL_REQUEST and job.pr:
        # This event can overtake a push, since it is not in the pull request's stream.
        with suppress(GitHubRefused):
            current = service.client(repository).pull_request(job.pr)
            if current and current.head.sha != job.head_sha:
                return
    with service.changing(repository.id) as session:
        if job.kind is JobKind.PULL_REQUEST:
            pull = repositories.pull_request(session, repository.id, job.pr)
            if pull and pull.is_open and pull.head_sha == job.head_sha:
                pull_requests.start_job(session, pull, login, job.options)
        elif session.get_one(Job, job.id).cause is not Cause.CLOSED:
            same = Job.head_sha == job.head_sha, Job.kind == job.kind
            lifecycle.cancel(session, jobs.active(session, repository.id, *same), Cause.OUTDATED)
            kept = {name: getattr(job, name) for name in _SAME_IN_A_RERUN}
            again = Job(repository_id=repository.id, requested_by=login, **kept)
            lifecycle.start(session, again)
