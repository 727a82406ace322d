"""Parameters and fields that several routes share."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy.orm import Session

from phasewatch.core.results import Subject
from phasewatch.store import history, measurements
from phasewatch.store.history import Commit
from phasewatch.store.measurements import Series
from phasewatch.store.models import Repository
from phasewatch.web.dependencies import STORABLE


def text(description: str, example: str) -> Any:
    return Query(pattern=STORABLE, description=description, examples=[example])


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _whole(value: Any) -> Any:
    """In JSON 1.0 is an integer, and "1" and true are not."""
    if isinstance(value, bool | str):
        raise ValueError("it must be a whole number")
    return value


def _written_as_a_date(value: Any) -> str:
    if not isinstance(value, str) or not re.match(r"\s*\d{4}-", value):
        raise ValueError("write it as 2026-01-31, or as 2026-01-31T12:00:00Z")
    # The + of a zone becomes a space when it is typed into a URL.
    return re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)", "+", value.strip(), count=1)


def _in_utc(moment: datetime) -> datetime:
    # Dates at the calendar's ends cannot be converted between zones.
    moment = moment.replace(year=min(max(moment.year, 4), 9996))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


WHOLE = BeforeValidator(_whole)
FullSha = Annotated[str, Field(pattern="^[0-9a-f]{40}$", examples=["8fd73db5" * 5])]
Moment = Annotated[datetime, BeforeValidator(_written_as_a_date), AfterValidator(_in_utc)]
Workload = Annotated[str | None, text("A workload's name.", "compile big.c")]
Variant = Annotated[str | None, text("A variant's name.", "O2")]
Metric = Annotated[str | None, text("A metric's name.", "instructions")]
Phase = Annotated[str | None, text("A phase's name.", "check")]
Testbed = Annotated[str | None, text("A testbed's id.", "dedda5580fd2")]
Sha = Annotated[str, text("A stored commit, or the start of its sha.", "8fd73db")]
SubjectParameter = Annotated[Subject | None, Query(description="What was measured.")]


@dataclass
class SeriesChoice:
    """Without a workload, the compiler's own size or build time."""

    metric: Annotated[str, text("A metric's name.", "instructions")]
    workload: Workload = None
    variant: Variant = None
    subject: SubjectParameter = None
    testbed: Testbed = None

    def find(self, session: Session, repository: Repository, **phase: str | None) -> list[Series]:
        """One for each testbed, and for each phase unless `phase` is given."""
        names = {"metric": self.metric, "workload": self.workload, "variant": self.variant}
        found = measurements.find_series(session, repository.id, **names, **phase)
        subject = self.subject_among({each.subject for each in found})
        return [s for s in found if s.subject == subject and self.testbed in (None, s.testbed)]

    def subject_among(self, subjects: set[Subject]) -> Subject | None:
        return self.subject or next((each for each in Subject if each in subjects), None)


SeriesChoiceDep = Annotated[SeriesChoice, Depends()]


def named_commit(session: Session, repository: Repository, parameter: str, name: str) -> Commit:
    found = history.find_commits_named(session, repository.id, name.strip())
    if len(found) != 1:
        why = "Several stored commits start like that" if found else "No stored commit has that sha"
        raise HTTPException(404, f"{parameter}: {why}.")
    return found[0]
