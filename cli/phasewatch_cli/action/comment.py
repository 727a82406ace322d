"""The one comment on a pull request. With no database, the comment itself says how new it is."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property

from phasewatch.core.comparison import Comparison
from phasewatch.core.config.selection import RunOptions
from phasewatch.core.errors import InputError
from phasewatch.frozen import frozen
from phasewatch.github.comments import MAX_COMMENT_BYTES, own_comments, put_comment
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment
from phasewatch.report.formats import DEFAULT_LIMIT_BYTES, render_comment
from phasewatch.report.templating import render
from phasewatch_cli.action import log
from phasewatch_cli.action.api import connect
from phasewatch_cli.action.comment_state import ReportComment
from phasewatch_cli.action.job import ActionJob

# Those below the report, and those that are added later: that it is outdated, or accepted.
_BYTES_FOR_REMARKS = 3000
_OUTDATED = "**This is the result of an earlier push.** The newest is not measured.\n\n"


@frozen
class Posting:
    job: ActionJob
    number: int
    sha: str
    asked_at: datetime
    run_id: int
    options: RunOptions | None = None
    from_a_forks_workflow: bool = False

    def post(self, comparison: Comparison, *, always: bool) -> None:
        earlier = self._earlier()
        shown, asked_at_s = ReportComment.read(earlier), int(self.asked_at.timestamp())
        custom = bool(self.options and self.options.custom)
        try:
            rows = None if custom else comparison.regressions
            new = shown.after_a_run(self.sha, asked_at_s, rows)
            room_bytes = MAX_COMMENT_BYTES - len(replace(new, report="").body().encode())
            body = replace(new, report=self._report(comparison, room_bytes)).body()
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError("The result's numbers do not fit together. Run it again.") from error
        if shown.sha == self.sha and shown.asked_at_s > asked_at_s:
            log.say("The comment has a newer result for this commit, and stays as it is.")
        elif earlier or always or comparison.noteworthy:
            self._write(body, earlier)

    def mark_outdated(self) -> None:
        shown = ReportComment.read(earlier := self._earlier())
        if earlier and shown.sha != self.sha:
            report = _OUTDATED + shown.report.removeprefix(_OUTDATED)
            self._write(replace(shown, report=report).body(), earlier)

    def _report(self, comparison: Comparison, room_bytes: int) -> str:
        report = render_comment(
            comparison,
            report_url=self.job.run_url(self.run_id),
            on_pull_request=True,
            limit_bytes=min(DEFAULT_LIMIT_BYTES, room_bytes - _BYTES_FOR_REMARKS),
            provenance=self.job.provenance(self.options),
        )
        return render(
            "replies/action_report.md.j2",
            report=report.rstrip(),
            options=self.options,
            from_a_forks_workflow=self.from_a_forks_workflow,
        ).rstrip()

    def _write(self, body: str, earlier: Comment | None) -> None:
        # Asked last, to leave a push the least time to come between.
        pull = self._client.pull_request(self.number)
        if pull is None or pull.head.sha != self.sha:
            log.say(f"{self.sha[:7]} is no longer the head, so its result is not posted.")
            return
        known_id = earlier.id if earlier else None
        put_comment(self._client, self.number, body, name=self.job.name, known_id=known_id)

    def _earlier(self) -> Comment | None:
        return next(iter(own_comments(self._client, self.number, self.job.name)), None)

    @cached_property
    def _client(self) -> RepositoryClient:
        return connect(self.job)
