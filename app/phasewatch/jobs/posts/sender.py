"""Sends the outbox to GitHub.

A comment or a check is written from the state at the time of sending, by one worker at a time.
So an old result cannot overwrite a newer one, however late its turn comes.
"""

import hashlib
import logging
from dataclasses import field
from functools import partial

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable
from phasewatch.core.results import Failure
from phasewatch.frozen import frozen
from phasewatch.github import checks, comments
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.posts import alerts, contents
from phasewatch.jobs.posts.blame import tell_of_slowdown
from phasewatch.jobs.queue.attempts import Handler, HeldLease, persist
from phasewatch.jobs.service import Service
from phasewatch.store.models import Post
from phasewatch.store.post_contents import (
    BlamePost,
    CheckPost,
    IssuePost,
    PostKind,
    ReactionPost,
    ReplyPost,
    ReportPost,
    Sent,
    WebhookPost,
)
from phasewatch.store.queue import leases, outbox
from phasewatch.store.queue.leases import Lease, LeaseLost

log = logging.getLogger(__name__)

# In units of the shortest delay between retries.
_LOOK_AGAIN_AFTER = 10
_WAITS_AFTER_REFUSALS = (2, 8, 30, 120)


@frozen
class _Outcome:
    sent: Sent = field(default_factory=Sent)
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
        _look_again_later(service, post)
    outcome, is_repeat = _Outcome(post.sent), lease.is_repeat or post.unanswered_at is not None
    try:
        if repository.active:
            outcome = _send(service, service.client(repository), post, is_repeat)
    except GitHubRefused as error:
        log.error("GitHub refused a post", extra={"kind": post.kind, "error": str(error)})
        outcome = _Outcome(post.sent, error=str(error), may_pass=error.status in (403, 404))
    except GitHubUnavailable as error:
        if not error.retry_after_s:
            _look_again_later(service, post)
        raise
    try:
        persist(service, lambda: _conclude(service, lease, post, outcome))
    except LeaseLost:
        _look_again_later(service, post)
        raise


def _look_again_later(service: Service, post: Post) -> None:
    """A write whose end we did not see may land after a newer one."""

    def write() -> None:
        with service.transaction() as session:
            outbox.note_unanswered(session, post.id, _LOOK_AGAIN_AFTER * service.settings.retry_s)

    if post.kind not in (PostKind.REACTION, PostKind.WEBHOOK):
        persist(service, write)


def _send(service: Service, client: RepositoryClient, post: Post, is_repeat: bool) -> _Outcome:
    match content := post.content:
        case ReportPost():
            return _send_report(service, client, post, content.pr, is_repeat)
        case CheckPost():
            return _Outcome(_send_check(service, client, post, content, is_repeat))
        case ReplyPost():
            name = f"reply {post.key}"
            posted = comments.put_comment(client, content.pr, content.body, name=name)
            return _Outcome(may_be_doubled=bool(is_repeat and posted and posted.created))
        case WebhookPost():
            alerts.send_to_webhook(service, post, partial(_remember_try, service, post))
            return _Outcome(Sent(tried=True))
        case ReactionPost():
            comments.react(client, content.comment_id, content.emoji)
        case BlamePost():
            tell_of_slowdown(service, client, post.repository_id, content)
        case IssuePost():
            alerts.send_issue(service, client, post, is_repeat=is_repeat)
    return _Outcome()


def _remember_try(service: Service, post: Post, may_have_arrived: bool) -> None:
    post.sent = Sent(tried=may_have_arrived)
    with service.transaction() as session:
        session.get_one(Post, post.id).sent = post.sent


def _send_report(
    service: Service, client: RepositoryClient, post: Post, pr: int, is_repeat: bool
) -> _Outcome:
    with service.database.reading() as session:
        report = contents.report(service, session, post.repository_id, pr)
    if report is None:
        return _Outcome(post.sent)
    known_id = None if is_repeat else post.sent.id
    posted = comments.put_comment(
        client, pr, report.body, known_id=known_id, create=report.deserves_a_comment
    )
    return _Outcome(Sent(id=posted.id), is_repeat and posted.created) if posted else _Outcome()


def _send_check(
    service: Service, client: RepositoryClient, post: Post, about: CheckPost, is_repeat: bool
) -> Sent:
    with service.database.reading() as session:
        check = contents.check(service, session, post.repository_id, about.sha, about.custom)
    sent, digest = post.sent, hashlib.sha256(repr(check).encode()).hexdigest()
    if check is None or (digest == sent.digest and not is_repeat):
        return sent
    if not service.github.is_app:
        checks.put_status(client, check)
        return Sent(digest=digest)
    if is_repeat:
        run_id = checks.correct_check_runs(client, check) or checks.put_check_run(client, check)
    else:
        # A finished run cannot be reopened. An unfinished one passes to the job that it now shows.
        is_spent = sent.completed and sent.job != check.external_id
        run_id = checks.put_check_run(client, check, None if is_spent else sent.id)
    return Sent(id=run_id, job=check.external_id, completed=check.completed, digest=digest)


def _conclude(service: Service, lease: Lease[Post], as_read: Post, outcome: _Outcome) -> None:
    with service.changing(as_read.repository_id) as session:
        post = leases.held(session, lease)
        refusals = post.refusals
        post.sent, post.error, post.refusals = outcome.sent, outcome.error, 0
        if post.recheck_at is None:
            post.unanswered_at = None
        if outcome.may_pass and refusals < len(_WAITS_AFTER_REFUSALS):
            post.refusals = refusals + 1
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
