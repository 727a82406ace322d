"""How workers are woken. The work itself is in the database, so a message may be lost."""

from enum import StrEnum
from typing import Protocol

from phasewatch.store.columns import Leased
from phasewatch.store.models import Chore, Delivery, Job, Part, Post
from phasewatch.store.shifts import Range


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
    def wake(self, work: Work, row_id: int, label: str | None = None) -> None:
        """Never blocks and never fails."""
