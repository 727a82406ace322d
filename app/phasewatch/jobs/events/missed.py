"""Finds the events that we missed. GitHub never repeats a delivery by itself."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from uuid import uuid4

from pydantic import ValidationError
from sqlalchemy.exc import NoResultFound

from phasewatch.core.errors import Cancelled, GitHubRefused, GitHubUnavailable
from phasewatch.github import events
from phasewatch.github.app import failed_deliveries, redeliver
from phasewatch.github.commands import command_in
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import PullRequestInfo, RepositoryInfo
from phasewatch.jobs.events import access, intake, pull_requests
from phasewatch.jobs.events.pull_requests import is_before
from phasewatch.jobs.queue.attempts import first_line
from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.columns import utc_now
from phasewatch.store.history.commits import job_of_tip
from phasewatch.store.models import Job, JobKind, StoredRepository
from phasewatch.store.queue import deliveries, jobs

log = logging.getLogger(__name__)

# For the difference between GitHub's clock and ours. Seeing an event twice does no harm.
_OVERLAP = timedelta(minutes=5)


def catch_up(service: Service, last_time: datetime) -> None:
    """One repository's trouble holds up no other, and it goes on later from where it was."""
    with service.database.reading() as session:
        active = repositories.active(session)
    outages = []
    for repository in active:
        try:
            _catch_up_with(service, repository)
        except NoResultFound:
            log.info("A repository was deleted", extra={"repository": repository.full_name})
        except (GitHubRefused, GitHubUnavailable, ValidationError) as error:
            about = {"repository": repository.full_name, "error": first_line(error)}
            log.warning("Cannot catch up with a repository", extra=about)
            outages += [error] if isinstance(error, GitHubUnavailable) else []
        else:
            # Earlier than the last round, if it has just been moved here from another database.
            last_time = min(last_time, repository.caught_up_at or last_time)
    if service.github.is_app:
        try:
            _ask_for_redelivery(service, last_time - _OVERLAP)
        except GitHubRefused as error:
            log.warning("Cannot list the App's deliveries", extra={"error": str(error)})
    if outages and len(outages) == len(active):
        raise outages[0]


def _catch_up_with(service: Service, repository: StoredRepository) -> None:
    started_at = utc_now()
    # What happened before we first heard of a repository was not meant for us.
    first_heard = repository.created_at.replace(microsecond=0)
    since = max((repository.caught_up_at or first_heard) - _OVERLAP, first_heard)
    now = access.look_up(service, repository)
    for name, event in (
        _missed(service, repository, now, since) if service.admits(repository) else ()
    ):
        with service.transaction() as session:
            intake.record(session, f"catch-up-{uuid4()}", name, event)
    with service.changing(repository.id) as session:
        stored = session.get_one(StoredRepository, repository.id)
        # An import may have set it back meanwhile.
        if stored.caught_up_at == repository.caught_up_at:
            stored.caught_up_at = started_at


def _ask_for_redelivery(service: Service, since: datetime) -> None:
    failed = failed_deliveries(service.github, since)
    with service.database.reading() as session:
        arrived = deliveries.known(session, failed)
    for guid, attempt_id in failed.items():
        if guid not in arrived:
            try:
                redeliver(service.github, attempt_id)
            except GitHubRefused as error:
                log.warning("Cannot ask for a delivery again", extra={"error": str(error)})
            # GitHub asks for a second between writes, and limits those who send them faster.
            if service.stopping.wait(service.settings.retry_s):
                raise Cancelled


def _missed(
    service: Service, repository: StoredRepository, now: RepositoryInfo | None, since: datetime
) -> Iterator[tuple[str, events.Event]]:
    """Events made up from the repository's state, which a plain token can read too."""
    client = service.client(repository)
    info = RepositoryInfo(id=repository.github_id or 0, full_name=repository.full_name)
    if now and access.is_renamed(now, repository):
        yield "repository", events.RepositoryChanged(action="edited", repository=now)
    open_now = {pull.number: pull for pull in client.open_pull_requests()}
    for pull in _changed_pull_requests(service, client, repository, open_now, since):
        yield "pull_request", events.PullRequestChanged(repository=info, pull_request=pull)
    pull_requests.note_unknown(service, repository, open_now.values())
    for comment in client.comments_since(since):
        number = comment.issue_url.rpartition("/")[2]
        is_new = comment.created_at == comment.updated_at
        if is_new and number in map(str, open_now) and command_in(comment):
            issue = events.Issue.model_validate({"number": number, "pull_request": {}})
            made = events.Commented(action="created", repository=info, issue=issue, comment=comment)
            yield "issue_comment", made
    with service.database.reading() as session:
        last_push = jobs.newest(session, repository.id, Job.kind == JobKind.PUSH)
    # Without a first push, the operator may have left that event out on purpose.
    tip = last_push and client.branch_tip(repository.default_branch)
    with service.database.reading() as session:
        job = job_of_tip(session, repository.id, tip) if tip else None
    if tip and job is None:
        ref = f"refs/heads/{repository.default_branch}"
        yield "push", events.Pushed(repository=info, ref=ref, after=tip)


def _changed_pull_requests(
    service: Service,
    client: RepositoryClient,
    repository: StoredRepository,
    open_now: dict[int, PullRequestInfo],
    since: datetime,
) -> Iterator[PullRequestInfo]:
    with service.database.reading() as session:
        known = {each.number for each in repositories.open_pull_requests(session, repository.id)}
    yield from (pull for pull in open_now.values() if not is_before(pull.updated_at, since))
    for number in known - set(open_now):
        if closed := client.pull_request(number):
            yield closed
