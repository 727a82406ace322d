"""Carries out a /perf command."""

import hashlib
from dataclasses import dataclass

from sqlalchemy.orm import Session

from phasewatch.core.acceptance import Acceptance
from phasewatch.github import commands
from phasewatch.github.commands import (
    Accept,
    Bisect,
    Cancel,
    Help,
    Mistake,
    PerfCommand,
    Run,
    Status,
)
from phasewatch.github.errors import GitHubRefused
from phasewatch.github.events import Commented
from phasewatch.github.resources import PullRequestInfo
from phasewatch.jobs.events import pull_requests
from phasewatch.jobs.events.pull_requests import is_before
from phasewatch.jobs.history import bisection
from phasewatch.jobs.queue import lifecycle, outbox, status
from phasewatch.jobs.service import Service
from phasewatch.report.templating import render
from phasewatch.report.text_safety import code_span
from phasewatch.store import repositories
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import Cause, PostKind, PullRequest, StoredRepository
from phasewatch.store.queue import jobs, leases, posts


@dataclass(frozen=True)
class Answer:
    reaction: str
    reply: str | None = None
    # Replies with the same topic are sent once for each pull request.
    topic: str | None = None


def on_comment(service: Service, repository: StoredRepository, event: Commented) -> None:
    comment, number = event.comment, event.issue.number
    command = commands.command_of(event)
    if command is None or comment.user is None:
        return
    client, login = service.client(repository), comment.user.login
    refusal = current = None
    if isinstance(command, Run | Cancel | Accept | Bisect):
        try:
            if client.can_write(login):
                current = client.pull_request(number)
            else:
                refusal = Answer("-1", _reply("denied", login=code_span(login)), f"denied {login}")
        except GitHubRefused as error:
            refusal = Answer("confused", _reply("blind", error=str(error)), "blind")
    key = _digest(number, comment.id, comment.body)
    with service.changing(repository.id) as session:
        # The reaction doubles as the record that this comment was obeyed.
        if posts.find(session, repository.id, PostKind.REACTION, key):
            return
        request = _Request(service, session, repository, event, login, current)
        answer = refusal or request.answer(command)
        reaction = {"comment_id": comment.id, "emoji": answer.reaction}
        posts.request(session, repository.id, PostKind.REACTION, key, **reaction)
        if answer.reply:
            reply_key = _digest(number, answer.topic) if answer.topic else key
            outbox.reply(session, repository.id, number, reply_key, answer.reply)


@dataclass(frozen=True)
class _Request:
    service: Service
    session: Session
    repository: StoredRepository
    event: Commented
    login: str
    current: PullRequestInfo | None

    def answer(self, command: PerfCommand) -> Answer:
        match command:
            case Help():
                verbs = commands.VERBS.values()
                return Answer("+1", _reply("help", verbs=verbs, options=commands.OPTIONS))
            case Mistake(reply, typed):
                return Answer("confused", reply.replace("{}", code_span(typed), 1))
            case Status():
                return self._status()
            case Cancel():
                return self._cancel()
            case Bisect(ends):
                return self._bisect(ends)
            case Run() | Accept():
                return self._act_on_head(command)

    def _status(self) -> Answer:
        ours = jobs.of_pull_request(self.event.issue.number)
        shown = jobs.active(self.session, self.repository.id, ours)
        shown = shown or jobs.newest_first(self.session, self.repository.id, ours, limit=1)
        lease_s = self.service.settings.lease_s
        lines = [(job, status.describe(self.session, job, lease_s)) for job in reversed(shown)]
        return Answer("+1", _reply("status", jobs=lines))

    def _cancel(self) -> Answer:
        ours = jobs.of_pull_request(self.event.issue.number)
        active = jobs.active(self.session, self.repository.id, ours)
        lifecycle.cancel(self.session, active, Cause.ASKED)
        return Answer("+1") if active else Answer("confused", "Nothing is queued or running.")

    def _bisect(self, ends: tuple[str, str] | None) -> Answer:
        if ends is None:
            gaps = bisection.gaps(self.session, self.repository.id)
            gap = next((each for each in gaps if each.commits_between), None)
            if gap is None:
                advice = "To search a range, write `/perf bisect GOOD..BAD`."
                return Answer(
                    "confused", f"No known slowdown lies among unmeasured commits. {advice}"
                )
            ends = gap.before.sha, gap.after.sha
        asked = Range(
            repository_id=self.repository.id,
            first=ends[0],
            last=ends[1],
            requested_by=self.login,
            waiting_pr=self.event.issue.number,
        )
        leases.make_due(self.session, asked)
        return Answer("rocket")

    def _act_on_head(self, command: Run | Accept) -> Answer:
        pull = repositories.pull_request(self.session, self.repository.id, self.event.issue.number)
        known_head = pull.head_sha if pull else None
        if self.current:
            pull = pull_requests.observe(self.session, self.repository, self.current)
        if pull is None:
            return Answer("confused", "GitHub does not show me this pull request.")
        if not pull.is_open:
            return Answer("confused", "This pull request is closed. Reopen it first.")
        needs_approval = pull.is_fork or isinstance(command, Accept)
        if needs_approval and not self._saw_head(pull, known_head):
            return Answer("confused", _reply("head_moved", sha=pull.head_sha))
        if isinstance(command, Accept):
            return self._accept(pull, command.reason)
        pull_requests.start_job(self.session, pull, self.login, command.options)
        return Answer("rocket")

    def _saw_head(self, pull: PullRequest, known_head: str | None) -> bool:
        """A comment names no commit, so the author may have pushed another since it was written."""
        written_at = self.event.comment.created_at
        if known_head not in (None, pull.head_sha):
            # Its push had not even reached us. Within the same second, assume the worst.
            return is_before(pull.head_since, written_at)
        return not is_before(written_at, pull.head_since)

    def _accept(self, pull: PullRequest, reason: str) -> Answer:
        ours = jobs.of_pull_request(pull.number)
        job = jobs.newest(self.session, self.repository.id, ours, jobs.USUAL, jobs.REPORTED)
        if job is None or job.comparison is None or not pull_requests.fits(job, pull):
            return Answer("confused", "This commit has no result yet. Accept it once it has one.")
        if not job.comparison.regressions:
            return Answer("confused", "There is no regression to accept.")
        pull.acceptance = Acceptance(by=self.login, reason=reason, rows=job.comparison.regressions)
        outbox.update_check(self.session, job)
        outbox.update_report(self.session, job)
        return Answer("+1")


def _reply(name: str, **values: object) -> str:
    return render(f"replies/{name}.md.j2", **values)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
