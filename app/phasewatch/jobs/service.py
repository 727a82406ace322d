"""What every part of the service works with."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from enum import StrEnum
from typing import Protocol

from sqlalchemy.orm import Session

from phasewatch.frozen import frozen
from phasewatch.github.client import GitHub
from phasewatch.github.repository import RepositoryClient
from phasewatch.settings import Settings
from phasewatch.store import repositories
from phasewatch.store.columns import Leased
from phasewatch.store.database import Database
from phasewatch.store.history.shifts import Range
from phasewatch.store.models import Chore, Delivery, Job, Part, Post, StoredRepository
from phasewatch.store.queue import leases


class Work(StrEnum):
    DELIVERY = "delivery"
    PLAN = "plan"
    RANGE = "range"
    POST = "post"
    CHORE = "chore"
    MEASURE = "measure"


MODELS: dict[Work, type[Leased]] = {
    Work.DELIVERY: Delivery,
    Work.PLAN: Job,
    Work.RANGE: Range,
    Work.POST: Post,
    Work.CHORE: Chore,
    Work.MEASURE: Part,
}
WORK_OF = {model: work for work, model in MODELS.items()}


class Queue(Protocol):
    """How workers are woken. The work itself is in the database, so a message may be lost."""

    def wake(self, work: Work, row_id: int, label: str | None = None) -> None:
        """Never blocks and never fails."""


@frozen
class Service:
    settings: Settings
    database: Database
    github: GitHub
    queue: Queue
    stopping: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self.database.transaction() as session:
            yield session
            due = leases.newly_due(session)
        # After the commit, or a worker could look before the row exists.
        for each in due:
            self.queue.wake(WORK_OF[each.model], each.id, each.label)

    @contextmanager
    def changing(self, repository_id: int) -> Iterator[Session]:
        """A transaction that may change the repository's jobs and posts."""
        with self.transaction() as session:
            repositories.lock(session, repository_id)
            yield session

    def client(self, repository: StoredRepository) -> RepositoryClient:
        return RepositoryClient(self.github, repository.full_name, repository.installation_id)

    def admits(self, repository: StoredRepository) -> bool:
        """Whether it may run code here. A new name keeps the permission; a new owner does not."""
        now, then = repository.full_name, repository.admitted_as
        same_owner = now.lower().partition("/")[0] == then.lower().partition("/")[0]
        return self.settings.allows(now) or (same_owner and self.settings.allows(then))

    def report_url(self, job_id: int) -> str | None:
        return self.page_url(f"/jobs/{job_id}")

    def page_url(self, path: str) -> str | None:
        base = self.settings.public_url
        return base and base + path
