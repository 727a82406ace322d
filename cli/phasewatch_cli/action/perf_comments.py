"""Answers a /perf comment at once, and names the commit that may be measured."""

from phasewatch.core.config.selection import select
from phasewatch.core.errors import InputError
from phasewatch.core.results import Record
from phasewatch.github import commands
from phasewatch.github.commands import Help, Mistake, PerfCommand, Run, command_of
from phasewatch.github.comments import put_comment, react
from phasewatch.github.events import Commented
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import PullRequestInfo, Time
from phasewatch.report.templating import render
from phasewatch.report.text_safety import code_span, markdown_prose
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.job import ActionJob

_VERBS_WITHOUT_A_SERVER = ("run", "help")
_NEEDS_A_SERVER = (
    "That command needs the phasewatch service, and this repository uses the Action. "
    "The Actions tab shows each run, and can cancel it."
)


class _Refusal(Exception):
    def __init__(self, reply: str, reaction: str = "confused", topic: str | None = None) -> None:
        self.reply, self.reaction, self.topic = reply, reaction, topic


class _Fork(Record):
    pushed_at: Time | None = None


def answer(job: ActionJob) -> None:
    event, client = job.event(Commented), connect(job)
    if (command := command_of(event)) is None:
        return
    try:
        commit = _commit_to_measure(client, event, command)
    except _Refusal as refusal:
        react(client, event.comment.id, refusal.reaction)
        name = f"reply {refusal.topic or event.comment.id}"
        put_comment(client, event.issue.number, refusal.reply, name=name)
    else:
        react(client, event.comment.id, "rocket")
        job.set_outputs(commit=commit)


def _commit_to_measure(client: RepositoryClient, event: Commented, command: PerfCommand) -> str:
    if isinstance(command, Help):
        verbs = [commands.VERBS[name] for name in _VERBS_WITHOUT_A_SERVER]
        raise _Refusal(render("replies/help.md.j2", verbs=verbs, options=commands.OPTIONS), "+1")
    if isinstance(command, Mistake):
        raise _Refusal(command.reply.replace("{}", code_span(command.typed), 1))
    if not isinstance(command, Run):
        raise _Refusal(_NEEDS_A_SERVER)
    login = event.comment.user.login if event.comment.user else ""
    if not client.can_write(login):
        reply = render("replies/denied.md.j2", login=code_span(login))
        raise _Refusal(reply, "-1", f"denied {login}")

    found = client.get(f"/pulls/{event.issue.number}")
    if not found or (pull := PullRequestInfo.model_validate(found)).state != "open":
        raise _Refusal("This pull request is closed. Reopen it first.")
    if pull.is_fork_of(event.repository.id, event.repository.full_name):
        if not found["head"].get("repo"):
            raise _Refusal("The fork was deleted, so I cannot tell which commit you meant.")
        # A comment names no commit. Within the same second, assume the worst.
        pushed_at = _Fork.model_validate(found["head"]["repo"]).pushed_at
        written_at = event.comment.created_at
        if not (pushed_at and written_at and pushed_at < written_at):
            raise _Refusal(render("replies/head_moved.md.j2", sha=pull.head.sha))
    if not command.options.head_config and (config := config_on(client, pull.base.ref)):
        try:
            select(config, command.options.selection)
        except InputError as error:
            raise _Refusal(markdown_prose(str(error))) from error
    return pull.head.sha
