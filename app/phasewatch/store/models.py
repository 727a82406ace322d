"""The tables of repositories, jobs and the work around them. History's are in history/."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from phasewatch.core.comparison import Acceptance, Comparison
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.selection import RunOptions
from phasewatch.core.records import Record
from phasewatch.core.results import RevisionResult
from phasewatch.store.columns import Base, CreatedAt, Id, JsonModel, Leased, utc_now
from phasewatch.store.post_contents import CONTENT_OF_KIND, PostContent, PostKind, Sent


class StoredRepository(Base):
    __tablename__ = "repositories"

    id: Mapped[Id]
    # None: known only from imported history.
    github_id: Mapped[int | None] = mapped_column(BigInteger, unique=True)
    full_name: Mapped[str]
    # The name under which the operator's patterns let it in.
    admitted_as: Mapped[str]
    # These three decide who may read it: see visibility.py. None: the operator has not chosen.
    published: Mapped[bool | None]
    public_until: Mapped[datetime | None]
    visibility_heard_at: Mapped[datetime | None]
    clone_url: Mapped[str]
    default_branch: Mapped[str]
    installation_id: Mapped[int | None] = mapped_column(BigInteger)
    # False while the App is uninstalled or suspended.
    active: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[CreatedAt]
    named_at: Mapped[CreatedAt]
    last_served_at: Mapped[datetime | None]
    # Since its shifts were last looked for.
    history_changes: Mapped[int] = mapped_column(default=0, server_default="0")
    # Whether the next search covers all of history, as after an upgrade or a move.
    whole_history_due: Mapped[bool] = mapped_column(default=False, server_default=false())
    # No event from before this time can still be missing. None: from before `created_at`.
    caught_up_at: Mapped[datetime | None]

    @property
    def is_public_on_github(self) -> bool:
        return self.public_until is not None and utc_now() < self.public_until

    @property
    def private(self) -> bool:
        """Whether reading it needs a token."""
        return not (self.is_public_on_github if self.published is None else self.published)


class FormerName(Base):
    """So that links from before a repository was renamed still lead to it."""

    __tablename__ = "former_names"

    # In lower case.
    name: Mapped[str] = mapped_column(primary_key=True)
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))


class PullRequest(Base):
    __tablename__ = "pull_requests"
    __table_args__ = (UniqueConstraint("repository_id", "number"),)

    id: Mapped[Id]
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    number: Mapped[int]
    title: Mapped[str]
    author: Mapped[str]
    is_open: Mapped[bool]
    is_fork: Mapped[bool]
    draft: Mapped[bool]
    labels: Mapped[list[str]]
    base_branch: Mapped[str]
    head_branch: Mapped[str]
    head_sha: Mapped[str]
    # Both by GitHub's clock: the earliest time at which this head is known to have been the
    # head (None: from the start), and the time of the newest state seen.
    head_since: Mapped[datetime | None]
    updated_at: Mapped[datetime | None]
    acceptance: Mapped[Acceptance | None] = mapped_column(JsonModel(Acceptance))


class Delivery(Leased):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "stream", "due_at"),)

    guid: Mapped[str] = mapped_column(unique=True)
    event: Mapped[str]
    # Deliveries of one stream, such as a pull request, are handled one by one, in order.
    stream: Mapped[str | None]
    # The fields that we use. Dropped once handled.
    payload: Mapped[str | None]
    outcome: Mapped[str | None]
    created_at: Mapped[CreatedAt] = mapped_column(index=True)


class JobKind(StrEnum):
    PULL_REQUEST = "pull-request"
    MERGE_GROUP = "merge-group"
    PUSH = "push"


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


ACTIVE = (JobState.QUEUED, JobState.RUNNING)


class Cause(StrEnum):
    """Why a job was cancelled or skipped."""

    OUTDATED = "outdated"
    CLOSED = "closed"
    UNINSTALLED = "uninstalled"
    ASKED = "asked"
    NEEDS_APPROVAL = "needs-approval"
    POLICY = "policy"
    NOTHING_TO_MEASURE = "nothing-to-measure"


class Job(Leased):
    """Its lease covers planning: finding the base and the config. Measuring is done in parts."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "repository_id", "id"),
        Index(None, "repository_id", "pr", "id"),
        Index(None, "repository_id", "head_sha"),
    )

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    kind: Mapped[JobKind]
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    pr: Mapped[int | None]
    head_sha: Mapped[str]
    # A ref from which the head can be fetched.
    head_ref: Mapped[str]
    base_branch: Mapped[str]
    base_sha: Mapped[str | None]
    # Whether the base is a commit of the base branch.
    base_trusted: Mapped[bool] = mapped_column(default=True)
    # Who asked for it. None: an event started it.
    requested_by: Mapped[str | None]
    options: Mapped[RunOptions] = mapped_column(JsonModel(RunOptions), default=RunOptions())
    # Whether the options differ from a usual run's. Such a job has a check of its own.
    custom: Mapped[bool] = mapped_column(default=False)
    # None until it is planned.
    policy: Mapped[GitHubPolicy | None] = mapped_column(JsonModel(GitHubPolicy))
    warnings: Mapped[list[str]] = mapped_column(default=list)
    cause: Mapped[Cause | None]
    # One line: the verdict, or why there is none.
    summary: Mapped[str] = mapped_column(default="")
    comparison: Mapped[Comparison | None] = mapped_column(JsonModel(Comparison), deferred=True)
    created_at: Mapped[CreatedAt]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    repository: Mapped[StoredRepository] = relationship()
    parts: Mapped[list["Part"]] = relationship(back_populates="job", order_by="Part.id")


class PartResult(Record):
    """Each revision as it was measured, with every sample. The base comes first."""

    revisions: list[RevisionResult]


class Part(Leased):
    """A share of a job's workloads, which one worker measures on both sides."""

    __tablename__ = "parts"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), index=True)
    label: Mapped[str | None]
    # Lower goes first.
    priority: Mapped[int]
    config: Mapped[str] = mapped_column(deferred=True)
    worker: Mapped[str | None]
    progress: Mapped[dict[str, Any]] = mapped_column(default=dict)
    log: Mapped[str] = mapped_column(default="", deferred=True)
    result: Mapped[PartResult | None] = mapped_column(JsonModel(PartResult), deferred=True)
    created_at: Mapped[CreatedAt]
    started_at: Mapped[datetime | None]
    duration_s: Mapped[float | None]

    job: Mapped[Job] = relationship(back_populates="parts")

    @property
    def repository_id(self) -> int:
        return self.job.repository_id


class Post(Leased):
    """Something on GitHub that is to be brought up to date."""

    __tablename__ = "posts"
    __table_args__ = (UniqueConstraint("repository_id", "kind", "key"),)

    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id"))
    kind: Mapped[PostKind]
    key: Mapped[str]
    _content: Mapped[dict[str, Any]] = mapped_column("content")
    # Goes up with each request, so that one made during the sending is not lost.
    version: Mapped[int] = mapped_column(default=0)
    sent: Mapped[Sent] = mapped_column(JsonModel(Sent), default=Sent())
    error: Mapped[str | None]
    # How often in a row GitHub has answered 403 or 404, which may pass.
    refusals: Mapped[int] = mapped_column(default=0, server_default="0")
    # When a write last went unanswered. It may still land, on top of a newer one.
    unanswered_at: Mapped[datetime | None]
    recheck_at: Mapped[datetime | None] = mapped_column(index=True)
    created_at: Mapped[CreatedAt]

    repository: Mapped[StoredRepository] = relationship()

    @property
    def content(self) -> PostContent:
        return CONTENT_OF_KIND[self.kind].model_validate(self._content)

    @content.setter
    def content(self, content: PostContent) -> None:
        self._content = content.model_dump()


class Chore(Leased):
    """Recurring work, which one worker does for all."""

    __tablename__ = "chores"

    name: Mapped[str] = mapped_column(unique=True)
    last_started_at: Mapped[CreatedAt]


class Worker(Base):
    """A process that measures."""

    __tablename__ = "workers"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    labels: Mapped[list[str]]
    seen_at: Mapped[datetime]
