"""Answers a /perf comment at once, and names the commit that may be measured."""

from functools import cached_property

from phasewatch.core.comparison import Acceptance
from phasewatch.core.config.selection import RunOptions, select
from phasewatch.core.errors import GitHubRefused, InputError
from phasewatch.frozen import frozen
from phasewatch.github.commands import Accept, Cancel, PerfCommand, Run, Status
from phasewatch.github.comments import name_of, put_comment, react
from phasewatch.github.events import Commented
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment, PullRequestInfo
from phasewatch.jobs.events import perf_commands
from phasewatch.jobs.events.perf_commands import Answer, reply_text
from phasewatch.report.text_safety import markdown_prose, shorten
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.comment_state import ReportComment
from phasewatch_cli.action.job import ActionJob
from phasewatch_cli.action.runs import WorkflowRun, commanded_runs, runs_of_the_head

_VERBS = ("run", "status", "cancel", "accept", "help")
_MAX_REASON_LENGTH = 500
_NEEDS_THE_RIGHT = "In the workflow, give the job that answers `actions: write`."
_HAS_ENDED = 409


def answer(job: ActionJob) -> None:
    event, client = job.event(Commented), connect(job)
    if comment := perf_commands.read_comment(event, client, _VERBS):
        if comment.pull and comment.pull.state == "open" and not comment.pull.head.repo:
            comment.refusal = Answer(
                "confused", "The fork was deleted, so I cannot tell which commit you meant."
            )
        given = comment.answer(_ActionHost(job, client, comment))
        react(client, event.comment.id, given.reaction)
        if given.reply:
            name = f"reply {comment.reply_name}"
            put_comment(client, event.issue.number, given.reply, name=name)


@frozen
class _ActionHost:
    job: ActionJob
    client: RepositoryClient
    comment: perf_commands.PerfComment

    def head(self) -> perf_commands.HeadState | None:
        pull, event = self.comment.pull, self.comment.event
        if pull is None:
            return None
        is_fork = pull.is_fork_of(event.repository.id, event.repository.full_name)
        # Within the same second, assume the worst.
        pushed_at = pull.head.repo and pull.head.repo.pushed_at
        written_at = event.comment.created_at
        is_older = bool(pushed_at and written_at and pushed_at < written_at)
        if isinstance(self.comment.command, Accept) and written_at:
            # That time moves with a push to any branch. A result shown before is proof enough.
            is_older |= any(
                each.updated_at and each.updated_at < written_at for each in self._reports.values()
            )
        return perf_commands.HeadState(pull.head.sha, pull.state == "open", is_fork, is_older)

    def carry_out(self, command: PerfCommand) -> Answer:
        pull = self.comment.pull or self.client.pull_request(self.comment.event.issue.number)
        try:
            match command:
                case Run(options) if pull:
                    return self._run(pull, options)
                case Accept(reason) if pull:
                    return self._accept(pull, reason)
                case Status() if pull:
                    return self._status(pull)
                case Cancel() if pull:
                    return self._cancel(pull)
        except GitHubRefused as error:
            return Answer("confused", f"{markdown_prose(str(error))}. {_NEEDS_THE_RIGHT}")
        except InputError as error:
            return Answer("confused", markdown_prose(str(error)))
        return Answer("confused", "GitHub does not show me this pull request.")

    def _run(self, pull: PullRequestInfo, options: RunOptions) -> Answer:
        if not options.head_config and (config := config_on(self.client, pull.base.ref)):
            select(config, options.selection)
        self.job.set_outputs(commit=pull.head.sha)
        return Answer("rocket")

    def _runs(self, pull: PullRequestInfo) -> list[WorkflowRun]:
        asked = commanded_runs(self.job, self.client, pull.number)
        return [*asked, *runs_of_the_head(self.job, self.client, pull)]

    def _status(self, pull: PullRequestInfo) -> Answer:
        runs = self._runs(pull)
        lines = [
            (
                self.job.run_url(run.id),
                run.head_sha[:7] if run.is_of(pull) else "On request",
                markdown_prose((run.conclusion or run.status or "unknown").replace("_", " ")),
            )
            for run in [run for run in runs if run.is_active] or runs[:1]
        ]
        return Answer("+1", reply_text("action_status", runs=lines))

    def _cancel(self, pull: PullRequestInfo) -> Answer:
        active = [run for run in self._runs(pull) if run.is_active]
        for run in active:
            try:
                self.client.call("POST", f"/actions/runs/{run.id}/cancel")
            except GitHubRefused as error:
                if error.status != _HAS_ENDED:
                    raise
        return Answer("+1") if active else perf_commands.NOTHING_TO_CANCEL

    def _accept(self, pull: PullRequestInfo, reason: str) -> Answer:
        if not self._reports:
            return perf_commands.NO_RESULT_YET
        shown = {name: ReportComment.read(each) for name, each in self._reports.items()}
        found = {name: e.kept.result.regressions for name, e in shown.items() if e.kept.result}
        if None in found.values():
            return Answer("confused", "There are too many regressions to keep in a comment.")
        if not any(found.values()):
            return perf_commands.NO_REGRESSION
        by, reason = self.comment.login, shorten(reason, _MAX_REASON_LENGTH)
        for name, rows in found.items():
            if rows:
                body = shown[name].accepting(Acceptance(by=by, reason=reason, rows=rows)).body()
                known_id = self._reports[name].id
                put_comment(self.client, pull.number, body, name=name, known_id=known_id)
        try:
            # A job's result cannot be changed, so one that failed has to run again.
            for run in runs_of_the_head(self.job, self.client, pull)[:1]:
                if run.conclusion == "failure":
                    self.client.call("POST", f"/actions/runs/{run.id}/rerun-failed-jobs")
        except (GitHubRefused, InputError) as error:
            advice = _NEEDS_THE_RIGHT if isinstance(error, GitHubRefused) else str(error)
            return Answer("+1", f"Accepted. If the check failed, re-run it yourself. {advice}")
        return Answer("+1")

    @cached_property
    def _reports(self) -> dict[str, Comment]:
        """By name, the bot's comments that have a usual result for the head."""
        pull, reports = self.comment.pull, {}
        listed = self.client.items(f"/issues/{self.comment.event.issue.number}/comments")
        marked = [each for each in map(Comment.model_validate, listed) if name_of(each)]
        for comment in reversed(self.client.github.own(marked)):
            result = ReportComment.read(comment).kept.result
            if pull and result and result.sha == pull.head.sha:
                reports[name_of(comment) or ""] = comment
        return reports
