"""Answers a /perf comment at once, and names the commit that may be measured."""

from dataclasses import dataclass

from phasewatch.core.config.selection import select
from phasewatch.core.errors import InputError
from phasewatch.github.commands import PerfCommand, Run
from phasewatch.github.comments import put_comment, react
from phasewatch.github.events import Commented
from phasewatch.github.repository import RepositoryClient
from phasewatch.jobs.events import perf_commands
from phasewatch.report.text_safety import markdown_prose
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.job import ActionJob


def answer(job: ActionJob) -> None:
    event, client = job.event(Commented), connect(job)
    if comment := perf_commands.read_comment(event, client, ("run", "help")):
        if comment.pull and comment.pull.state == "open" and not comment.pull.head.repo:
            comment.refusal = perf_commands.Answer(
                "confused", "The fork was deleted, so I cannot tell which commit you meant."
            )
        given = comment.answer(_ActionHost(job, client, comment))
        react(client, event.comment.id, given.reaction)
        if given.reply:
            name = f"reply {given.topic or event.comment.id}"
            put_comment(client, event.issue.number, given.reply, name=name)


@dataclass(frozen=True)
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
        return perf_commands.HeadState(pull.head.sha, pull.state == "open", is_fork, is_older)

    def carry_out(self, command: PerfCommand) -> perf_commands.Answer:
        if not isinstance(command, Run) or (pull := self.comment.pull) is None:
            return perf_commands.NEEDS_THE_SERVICE
        if not command.options.head_config and (config := config_on(self.client, pull.base.ref)):
            try:
                select(config, command.options.selection)
            except InputError as error:
                return perf_commands.Answer("confused", markdown_prose(str(error)))
        self.job.set_outputs(commit=pull.head.sha)
        return perf_commands.Answer("rocket")
