"""The one comment on a pull request. With no database, the comment itself says how new it is."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from phasewatch.core.comparison import Comparison
from phasewatch.core.config.selection import RunOptions
from phasewatch.core.errors import InputError
from phasewatch.github.comments import MARKER_START, marker, own_comments, put_comment
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment
from phasewatch.report.formats import render_comment
from phasewatch.report.templating import render
from phasewatch_cli.action import log
from phasewatch_cli.action.api import connect
from phasewatch_cli.action.job import ActionJob

_STAMP = re.compile(rf"^{MARKER_START} measured (\w+) (\d+) -->$", re.MULTILINE)
_OUTDATED = "**This is the result of an earlier push.** The newest is not measured.\n\n"


@dataclass(frozen=True)
class Posting:
    job: ActionJob
    number: int
    sha: str
    asked_at: datetime
    run_id: int
    options: RunOptions | None = None
    from_a_forks_workflow: bool = False

    def post(self, comparison: Comparison, *, always: bool) -> None:
        body, earlier = self._body(comparison), self._earlier()
        sha, asked_at_s = _stamp_of(earlier)
        if sha == self.sha and asked_at_s > self.asked_at.timestamp():
            log.say("The comment has a newer result for this commit, and stays as it is.")
        elif earlier or always or comparison.noteworthy:
            self._write(body, earlier)

    def mark_outdated(self) -> None:
        earlier = self._earlier()
        if earlier and earlier.body and _stamp_of(earlier)[0] != self.sha:
            report = earlier.body.removeprefix(_OUTDATED).replace(marker(self.job.name), "")
            self._write(_OUTDATED + report, earlier)

    def _body(self, comparison: Comparison) -> str:
        url, provenance = self.job.run_url(self.run_id), self.job.provenance(self.options)
        try:
            report = render_comment(
                comparison, report_url=url, on_pull_request=True, provenance=provenance
            )
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError("The result's numbers do not fit together. Run it again.") from error
        return render(
            "replies/action_report.md.j2",
            report=report.rstrip(),
            options=self.options,
            from_a_forks_workflow=self.from_a_forks_workflow,
            stamp=f"{MARKER_START} measured {self.sha} {int(self.asked_at.timestamp())} -->",
        )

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


def _stamp_of(comment: Comment | None) -> tuple[str | None, int]:
    match = _STAMP.search((comment and comment.body) or "")
    return (match[1], int(match[2])) if match else (None, 0)
