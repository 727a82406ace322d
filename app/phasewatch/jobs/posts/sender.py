"""Sends the outbox to GitHub.

A comment or a check is written from the state at the time of sending, by one worker at a time.
So an old result cannot overwrite a newer one, however late its turn comes.
"""

import hashlib
import logging
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Comparison, compare
from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.core.results import Failure
from phasewatch.github import checks, comments
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.posts import alerts, contents
from phasewatch.jobs.queue.attempts import Handler, HeldLease, persist
from phasewatch.jobs.service import Service
from phasewatch.report.formats import render_comment
from phasewatch.report.templating import render
from phasewatch.store.history import commits, snapshots
from phasewatch.store.history.snapshots import with_thresholds
from phasewatch.store.models import Post, PostKind, StoredRepository
from phasewatch.store.queue import jobs, leases, outbox
from phasewatch.store.queue.leases import Lease, LeaseLost

log = logging.getLogger(__name__)

# In units of the shortest delay between retries.
_LOOK_AGAIN_AFTER = 10
_WAITS_AFTER_REFUSALS = (2, 8, 30, 120)


@dataclass(frozen=True)
class _Outcome:
    sent: dict[str, Any] = field(default_factory=dict)
    # A POST that timed out may yet appear beside the comment that we have just created.
    may_be_doubled: bool = False
    error: str | None = None
    # GitHub also says 404 of what is too new, and 403 while a permission is being changed.
    may_pass: bool = False


def _publish(service: Service, holding: HeldLease[Post]) -> None:
    lease = holding.lease
    with service.database.reading() as session:
        post = session.get_one(Post, lease.id)
        repository = post.repository
    if lease.attempts > 1:
        _doubt(service, post)
    outcome, is_repeat = _Outcome(post.sent), lease.is_repeat or post.doubted_at is not None
    try:
        if repository.active:
            outcome = _send(service, service.client(repository), post, is_repeat)
    except GitHubRefused as error:
        log.error("GitHub refused a post", extra={"kind": post.kind, "error": str(error)})
        outcome = _Outcome(post.sent, error=str(error), may_pass=error.status in (403, 404))
    except GitHubUnavailable as error:
        if not error.retry_after_s:
            _doubt(service, post)
        raise
    try:
        persist(service, lambda: _conclude(service, lease, post, outcome))
    except LeaseLost:
        _doubt(service, post)
        raise


def _doubt(service: Service, post: Post) -> None:
    """A write whose end we did not see may land after a newer one."""

    def write() -> None:
        with service.transaction() as session:
            outbox.doubt(session, post.id, _LOOK_AGAIN_AFTER * service.settings.retry_s)

    if post.kind not in (PostKind.REACTION, PostKind.WEBHOOK):
        persist(service, write)


def _send(service: Service, client: RepositoryClient, post: Post, is_repeat: bool) -> _Outcome:
    match post.kind:
        case PostKind.REACTION:
            comments.react(client, **post.content)
            return _Outcome()
        case PostKind.REPLY:
            pr, body = post.content["pr"], post.content["body"]
            posted = comments.put_comment(client, pr, body, name=f"reply {post.key}")
            return _Outcome(may_be_doubled=bool(is_repeat and posted and posted.created))
        case PostKind.REPORT:
            return _send_report(service, client, post, is_repeat)
        case PostKind.BLAME:
            tell_of_slowdown(service, client, post.repository_id, **post.content)
            return _Outcome()
        case PostKind.CHECK:
            return _send_check(service, client, post, is_repeat)
        case PostKind.ISSUE:
            alerts.send_issue(service, client, post, is_repeat=is_repeat)
            return _Outcome()
        case PostKind.WEBHOOK:
            alerts.send_to_webhook(service, post, partial(_remember_try, service, post))
            return _Outcome({"tried": True})


def _remember_try(service: Service, post: Post, may_have_arrived: bool) -> None:
    post.sent = {"tried": may_have_arrived}
    with service.transaction() as session:
        session.get_one(Post, post.id).sent = post.sent


def _send_report(
    service: Service, client: RepositoryClient, post: Post, is_repeat: bool
) -> _Outcome:
    pr = post.content["pr"]
    with service.database.reading() as session:
        report = contents.report(service, session, post.repository_id, pr)
    if report is None:
        return _Outcome(post.sent)
    known_id = None if is_repeat else post.sent.get("id")
    posted = comments.put_comment(
        client, pr, report.body, known_id=known_id, create=report.deserves_a_comment
    )
    return _Outcome({"id": posted.id}, is_repeat and posted.created) if posted else _Outcome()


def _send_check(
    service: Service, client: RepositoryClient, post: Post, is_repeat: bool
) -> _Outcome:
    with service.database.reading() as session:
        check = contents.check(service, session, post.repository_id, **post.content)
    digest = hashlib.sha256(repr(check).encode()).hexdigest()
    if check is None or (digest == post.sent.get("digest") and not is_repeat):
        return _Outcome(post.sent)
    if not service.github.is_app:
        checks.put_status(client, check)
        return _Outcome({"digest": digest})
    run_id = post.sent.get("id")
    # A finished run cannot be reopened. An unfinished one passes to the job that replaces its own.
    if post.sent.get("completed") and post.sent.get("job") != check.external_id:
        run_id = None
    if not (is_repeat and (found := checks.correct_check_runs(client, check))):
        found = checks.put_check_run(client, check, run_id)
    run_id = found
    return _Outcome(
        {"id": run_id, "job": check.external_id, "completed": check.completed, "digest": digest}
    )


def _conclude(service: Service, lease: Lease[Post], as_read: Post, outcome: _Outcome) -> None:
    with service.changing(as_read.repository_id) as session:
        post = leases.held(session, lease)
        refusals = as_read.sent.get("refusals", 0)
        post.sent = {name: each for name, each in outcome.sent.items() if name != "refusals"}
        post.error = outcome.error
        if post.recheck_at is None:
            post.doubted_at = None
        if outcome.may_pass and refusals < len(_WAITS_AFTER_REFUSALS):
            post.sent = post.sent | {"refusals": refusals + 1}
            leases.postpone(
                session, post, _WAITS_AFTER_REFUSALS[refusals] * service.settings.retry_s
            )
        elif outcome.may_be_doubled:
            leases.postpone(session, post, _LOOK_AGAIN_AFTER * service.settings.retry_s)
        elif post.version != as_read.version:
            leases.make_due(session, post)
        else:
            leases.finish(post)


def _give_up(service: Service, lease: Lease[Post], failure: Failure) -> None:
    with service.transaction() as session:
        post = leases.held(session, lease)
        post.error = failure.message
        leases.finish(post)


POSTS = Handler(Post, outbox.due, _publish, _give_up)


def tell_of_slowdown(
    service: Service,
    client: RepositoryClient,
    repository_id: int,
    *,
    sha: str,
    before: str,
    skipped: int,
) -> None:
    """Tells a merged pull request that it slowed the default branch, unless its report did."""
    number = client.pull_request_that_merged(sha)
    if number is None:
        return
    with service.changing(repository_id) as session:
        if commit := commits.find_commit(session, repository_id, sha):
            commit.pr = number
    with service.database.reading() as session:
        ends = [commits.find_commit(session, repository_id, each) for each in (before, sha)]
        stored = snapshots.stored_results(session, list(filter(None, ends)))
        comparison = compare(*with_thresholds(session, repository_id, stored))
        if _was_reported(session, repository_id, number, comparison):
            return
        full_name = session.get_one(StoredRepository, repository_id).full_name
    url = service.page_url(f"/repos/{full_name}/compare?base={before}&head={sha}")
    report = render_comment(comparison, report_url=url, about_url=service.page_url("/about"))
    body = render("replies/blame.md.j2", sha=sha, skipped=skipped, report=report)
    comments.put_comment(client, number, body, name=f"slowdown {sha}")


def _was_reported(session: Session, repository_id: int, number: int, found: Comparison) -> bool:
    job = jobs.newest(
        session, repository_id, jobs.of_pull_request(number), jobs.USUAL, jobs.REPORTED
    )
    known = {row.key for row in job.comparison.regressions} if job and job.comparison else set()
    return known >= {row.key for row in found.regressions}
