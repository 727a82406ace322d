"""Parameters and fields that several routes share."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy.orm import Session

from phasewatch.core.records import Time
from phasewatch.core.results import Subject
from phasewatch.store.history import commits, measurements
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.models import StoredRepository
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


WHOLE = BeforeValidator(_whole)
FullSha = Annotated[str, Field(pattern="^[0-9a-f]{40}$", examples=["8fd73db5" * 5])]
Moment = Annotated[Time, BeforeValidator(_written_as_a_date)]
WorkloadQuery = Annotated[str | None, text("A workload's name.", "compile big.c")]
VariantQuery = Annotated[str | None, text("A variant's name.", "O2")]
MetricQuery = Annotated[str | None, text("A metric's name.", "instructions")]
PhaseQuery = Annotated[str | None, text("A phase's name.", "check")]
TestbedQuery = Annotated[str | None, text("A testbed's id.", "dedda5580fd2")]
ShaQuery = Annotated[str, text("A stored commit, or the start of its sha.", "8fd73db")]
SubjectParameter = Annotated[Subject | None, Query(description="What was measured.")]


@dataclass
class SeriesChoice:
    """Without a workload, the compiler's own size or build time."""

    metric: Annotated[str, text("A metric's name.", "instructions")]
    workload: WorkloadQuery = None
    variant: VariantQuery = None
    subject: SubjectParameter = None
    testbed: TestbedQuery = None

    def find(
        self, session: Session, repository: StoredRepository, **phase: str | None
    ) -> list[StoredSeries]:
        """One for each testbed, and for each phase unless `phase` is given."""
        names = {"metric": self.metric, "workload": self.workload, "variant": self.variant}
        found = measurements.find_series(session, repository.id, **names, **phase)
        subject = self.subject_among({each.subject for each in found})
        return [s for s in found if s.subject == subject and self.testbed in (None, s.testbed)]

    def subject_among(self, subjects: set[Subject]) -> Subject | None:
        return self.subject or next((each for each in Subject if each in subjects), None)


SeriesChoiceDep = Annotated[SeriesChoice, Depends()]


def named_commit(
    session: Session, repository: StoredRepository, parameter: str, name: str
) -> StoredCommit:
    found = commits.find_commits_named(session, repository.id, name.strip())
    if len(found) != 1:
        why = "Several stored commits start like that" if found else "No stored commit has that sha"
        raise HTTPException(404, f"{parameter}: {why}.")
    return found[0]
