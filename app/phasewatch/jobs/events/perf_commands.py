"""Who may give a /perf command, and what it is answered, in the service and the Action alike."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from phasewatch.core.errors import GitHubRefused
from phasewatch.frozen import frozen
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
from phasewatch.github.events import Commented
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import PullRequestInfo
from phasewatch.report.templating import render
from phasewatch.report.text_safety import code_span


@frozen
class Answer:
    reaction: str
    reply: str | None = None


NEEDS_THE_SERVICE = Answer(
    "confused", "That command needs the phasewatch service, and this repository uses the Action."
)
NO_RESULT_YET = Answer("confused", "This commit has no result yet. Accept it once it has one.")
NO_REGRESSION = Answer("confused", "There is no regression to accept.")
NOTHING_TO_CANCEL = Answer("confused", "Nothing is queued or running.")


@frozen
class HeadState:
    sha: str
    is_open: bool
    is_fork: bool
    # A comment names no commit, so the author may have pushed another since it was written.
    is_older_than_comment: bool


class CommandHost(Protocol):
    """Carries out the commands that have passed the rules."""

    def head(self) -> HeadState | None: ...
    def carry_out(self, command: Run | Accept | Cancel | Bisect | Status) -> Answer: ...


@dataclass
class PerfComment:
    event: Commented
    command: PerfCommand
    login: str
    # Those that the host can carry out.
    verbs: Collection[str]
    # Its author is not known to have write access.
    is_guest: bool = True
    # As GitHub shows it now. It is only fetched for those who may write.
    pull: PullRequestInfo | None = None
    refusal: Answer | None = None

    @property
    def reply_name(self) -> str:
        """A guest gets one reply in a pull request, which is edited. That notifies nobody."""
        return f"to {self.login}" if self.is_guest else str(self.event.comment.id)

    def answer(self, host: CommandHost) -> Answer:
        if self.refusal:
            return self.refusal
        match command := self.command:
            case Help():
                verbs = [commands.VERBS[name] for name in self.verbs]
                return Answer("+1", reply_text("help", verbs=verbs, options=commands.OPTIONS))
            case Mistake(reply, typed):
                return Answer("confused", reply.replace("{}", code_span(typed), 1))
            case Run() | Accept():
                if (head := host.head()) is None:
                    return Answer("confused", "GitHub does not show me this pull request.")
                if not head.is_open:
                    return Answer("confused", "This pull request is closed. Reopen it first.")
                is_approval = head.is_fork or isinstance(command, Accept)
                if is_approval and not head.is_older_than_comment:
                    return Answer("confused", reply_text("head_moved", sha=head.sha))
        return host.carry_out(command)


def read_comment(
    event: Commented, client: RepositoryClient, verbs: Collection[str]
) -> PerfComment | None:
    """Asks GitHub all that an answer needs, so that no lock is held meanwhile."""
    command, user = commands.command_of(event), event.comment.user
    if command is None or user is None:
        return None
    comment = PerfComment(event, command, user.login, verbs)
    needs_access = isinstance(command, Run | Cancel | Accept | Bisect)
    try:
        comment.is_guest = not client.can_write(user.login)
        if needs_access and comment.is_guest:
            comment.refusal = Answer("-1", reply_text("denied", login=code_span(user.login)))
        elif needs_access:
            comment.pull = client.pull_request(event.issue.number)
    except GitHubRefused as error:
        if needs_access:
            comment.refusal = Answer("confused", reply_text("blind", error=str(error)))
    if type(command).__name__.lower() not in (*verbs, "mistake"):
        comment.refusal = NEEDS_THE_SERVICE
    return comment


def reply_text(name: str, **values: object) -> str:
    return render(f"replies/{name}.md.j2", **values)
