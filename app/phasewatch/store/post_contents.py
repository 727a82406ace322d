"""What a post is about, and what is known of its copy on GitHub."""

from enum import StrEnum
from typing import ClassVar, get_args

from phasewatch.core.records import Record


class PostKind(StrEnum):
    REPORT = "report"
    CHECK = "check"
    REPLY = "reply"
    REACTION = "reaction"
    BLAME = "blame"
    ISSUE = "issue"
    WEBHOOK = "webhook"


class ReportPost(Record):
    """A pull request's one report. Its text is made when it is sent."""

    kind: ClassVar = PostKind.REPORT
    pr: int


class CheckPost(Record):
    """A commit's check. Its state is worked out when it is sent."""

    kind: ClassVar = PostKind.CHECK
    sha: str
    custom: bool

    @property
    def key(self) -> str:
        return self.sha + (" custom" if self.custom else "")


class ReplyPost(Record):
    kind: ClassVar = PostKind.REPLY
    pr: int
    body: str


class ReactionPost(Record):
    """Also the record that a command was answered."""

    kind: ClassVar = PostKind.REACTION
    comment_id: int
    emoji: str
    # Who wrote the command, if they have no write access.
    guest: str | None = None


class _SlowdownPost(Record):
    sha: str
    # The last measured commit without it.
    before: str


class BlamePost(_SlowdownPost):
    """A comment on the pull request that merged a slowdown."""

    kind: ClassVar = PostKind.BLAME
    # The commits in between, which could not be measured.
    skipped: int


class IssuePost(_SlowdownPost):
    kind: ClassVar = PostKind.ISSUE


class WebhookPost(_SlowdownPost):
    """A message to the operator's alert webhook."""

    kind: ClassVar = PostKind.WEBHOOK


PostContent = (
    ReportPost | CheckPost | ReplyPost | ReactionPost | BlamePost | IssuePost | WebhookPost
)
CONTENT_OF_KIND: dict[PostKind, type[PostContent]] = {e.kind: e for e in get_args(PostContent)}


class Sent(Record):
    """What the last sending left for the next one. Empty: nothing is known to have arrived."""

    # Of a report's comment, or of a check run.
    id: int | None = None
    # For a check: the job that it shows, whether its run has ended, and a digest of all it says.
    job: str | None = None
    completed: bool = False
    digest: str | None = None
    # For the alert webhook, which cannot be asked: the message may have arrived.
    tried: bool = False
