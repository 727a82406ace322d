"""Carries out a /perf command in the service. perf_commands.py has the rules."""

import hashlib
from datetime import timedelta

from sqlalchemy.orm import Session

from phasewatch.core.comparison import Acceptance
from phasewatch.github import commands
from phasewatch.github.commands import Accept, Bisect, Cancel, Run, Status
from phasewatch.github.events import Commented
from phasewatch.jobs.events import pull_requests
from phasewatch.jobs.events.perf_commands import (
    NO_REGRESSION,
    NO_RESULT_YET,
    NOTHING_TO_CANCEL,
    Answer,
    HeadState,
    PerfComment,
    read_comment,
    reply_text,
)
from phasewatch.jobs.events.pull_requests import is_before
from phasewatch.jobs.history import bisection, triage
from phasewatch.jobs.queue import lifecycle, status
from phasewatch.jobs.service import Service
from phasewatch.store import repositories
from phasewatch.store.history import findings
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.findings import StoredFinding
from phasewatch.store.history.marks import TriageState
from phasewatch.store.history.shifts import Range, ShiftKind
from phasewatch.store.models import Cause, PullRequest, StoredRepository
from phasewatch.store.post_contents import PostKind, ReactionPost, ReplyPost
from phasewatch.store.queue import jobs, leases, outbox

# GitHub lets the bot write only 500 times an hour, and reactions count.
_GUESTS_COMMANDS_AN_HOUR = 10
_TOO_MANY = Answer(
    "-1",
    f"Without write access, you get {_GUESTS_COMMANDS_AN_HOUR} answers an hour. "
    "Further commands are ignored until then.",
)
_NOTHING_TO_BISECT = (
    "No known slowdown lies among unmeasured commits. "
    "To search a range, write `/perf bisect GOOD..BAD`."
)


def on_comment(service: Service, repository: StoredRepository, event: Commented) -> None:
    if (comment := read_comment(event, service.client(repository), commands.VERBS)) is None:
        return
    number = event.issue.number
    key = _digest(number, event.comment.id, event.comment.body)
    with service.changing(repository.id) as session:
        # The reaction doubles as the record that this comment was answered.
        if outbox.find(session, repository.id, PostKind.REACTION, key):
            return
        guest = comment.login if comment.is_guest else None
        answered = _answered_lately(session, repository.id, guest) if guest else 0
        if answered > _GUESTS_COMMANDS_AN_HOUR:
            return
        if answered == _GUESTS_COMMANDS_AN_HOUR:
            answer = _TOO_MANY
        else:
            host = _ServiceHost(service, session, repository, comment)
            answer = host.accept_what_was_merged() or comment.answer(host)
        reaction = ReactionPost(comment_id=event.comment.id, emoji=answer.reaction, guest=guest)
        outbox.request(session, repository.id, key, reaction)
        if answer.reply:
            reply = ReplyPost(pr=number, body=answer.reply)
            outbox.request(session, repository.id, _digest(number, comment.reply_name), reply)


def _answered_lately(session: Session, repository_id: int, guest: str) -> int:
    reactions = outbox.recent(session, repository_id, ReactionPost, within=timedelta(hours=1))
    return sum(each.guest == guest for each in reactions)


class _ServiceHost:
    def __init__(
        self, service: Service, session: Session, repository: StoredRepository, comment: PerfComment
    ) -> None:
        self.service, self.session, self.repository = service, session, repository
        self.comment, self.number = comment, comment.event.issue.number
        self.ours = jobs.of_pull_request(self.number)
        self.pull = repositories.pull_request(session, repository.id, self.number)

    def head(self) -> HeadState | None:
        known_head = self.pull and self.pull.head_sha
        written_at = self.comment.event.comment.created_at
        if self.comment.pull:
            self.pull = pull_requests.observe(self.session, self.repository, self.comment.pull)
        if (pull := self.pull) is None:
            return None
        is_older = not is_before(written_at, pull.head_since)
        if known_head not in (None, pull.head_sha):
            # Its push had not even reached us. Within the same second, assume the worst.
            is_older = is_before(pull.head_since, written_at)
        return HeadState(pull.head_sha, pull.is_open, pull.is_fork, is_older)

    def carry_out(self, command: Run | Accept | Cancel | Bisect | Status) -> Answer:
        match command:
            case Run(options) if self.pull:
                pull_requests.start_job(self.session, self.pull, self.comment.login, options)
                return Answer("rocket")
            case Accept(reason) if self.pull:
                return self._accept(self.pull, reason)
            case Bisect(ends):
                return self._bisect(ends)
        return self._cancel() if isinstance(command, Cancel) else self._status()

    def accept_what_was_merged(self) -> Answer | None:
        """The way to answer the bot when it blames a merged pull request."""
        command, pull = self.comment.command, self.comment.pull
        if self.comment.refusal or not (isinstance(command, Accept) and pull):
            return None
        is_ours = StoredCommit.pr == self.number, StoredFinding.kind == ShiftKind.STEP
        found = findings.listed(self.session, self.repository.id, *is_ours)
        steps = [each for each in found if each.state and each.stands and pull.state != "open"]
        for finding in steps:
            decision = triage.TriageStatus(TriageState.ACCEPTED, command.reason, self.comment.login)
            triage.decide(self.session, finding, decision)
        return Answer("+1") if steps else None

    def _status(self) -> Answer:
        shown = jobs.active(self.session, self.repository.id, self.ours)
        shown = shown or jobs.newest_first(self.session, self.repository.id, self.ours, limit=1)
        lease_s = self.service.settings.lease_s
        lines = [(job, status.describe(self.session, job, lease_s)) for job in reversed(shown)]
        return Answer("+1", reply_text("status", jobs=lines))

    def _cancel(self) -> Answer:
        active = jobs.active(self.session, self.repository.id, self.ours)
        lifecycle.cancel(self.session, active, Cause.ASKED)
        return Answer("+1") if active else NOTHING_TO_CANCEL

    def _bisect(self, ends: tuple[str, str] | None) -> Answer:
        if ends is None:
            gaps = bisection.gaps(self.session, self.repository.id)
            gap = next((each for each in gaps if each.commits_between), None)
            if gap is None:
                return Answer("confused", _NOTHING_TO_BISECT)
            ends = gap.before.sha, gap.after.sha
        asked = Range(repository_id=self.repository.id, first=ends[0], last=ends[1])
        asked.requested_by, asked.waiting_pr = self.comment.login, self.number
        leases.make_due(self.session, asked)
        return Answer("rocket")

    def _accept(self, pull: PullRequest, reason: str) -> Answer:
        job = jobs.newest(self.session, self.repository.id, self.ours, jobs.USUAL, jobs.REPORTED)
        if job is None or job.comparison is None or not pull_requests.fits(job, pull):
            return NO_RESULT_YET
        if not job.comparison.regressions:
            return NO_REGRESSION
        pull.acceptance = Acceptance(
            by=self.comment.login, reason=reason, rows=job.comparison.regressions
        )
        triage.update_for_pull_request(self.session, self.repository.id, self.number)
        outbox.update_check(self.session, job)
        outbox.update_report(self.session, job)
        return Answer("+1")


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
