"""What several routes share: parameters, fields, and paging by cursor with a Link header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy.orm import Session

from phasewatch.core.records import Time
from phasewatch.core.results import Subject
from phasewatch.store.history import commits, measurements
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.measurements import StoredSeries
from phasewatch.store.models import StoredRepository
from phasewatch.web.dependencies import STORABLE, ServiceDep

Listed = TypeVar("Listed")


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


class Page(BaseModel, Generic[Listed]):
    items: list[Listed]


def _cursor(pattern: str) -> Any:
    return Query(pattern=pattern, description="From the Link header.")


@dataclass
class Pager:
    request: Request
    response: Response
    service: ServiceDep
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items in a page.")] = 100
    cursor: Annotated[str | None, _cursor(r"^[0-9]{1,9}$")] = None

    def after(self) -> tuple[int, int] | None:
        """The sort key of the last item that the caller has."""
        if self.cursor is None:
            return None
        first, _, second = self.cursor.partition(".")
        return int(first), int(second or 0)

    def cut(
        self, found: Sequence[Listed], key: Callable[[Listed], tuple[int, ...]]
    ) -> Sequence[Listed]:
        """Give it up to `limit` + 1 items. The extra one shows that there is a next page."""
        if len(found) > self.limit:
            cursor = ".".join(map(str, key(found[self.limit - 1])))
            url = self.request.url.include_query_params(cursor=cursor)
            base = self.service.settings.public_url
            link = f"{base}{url.path}?{url.query}" if base else url
            self.response.headers["Link"] = f'<{link}>; rel="next"'
        return found[: self.limit]


@dataclass
class CommitPager(Pager):
    """For a list in history's order: a commit's position, then a place within the commit."""

    cursor: Annotated[str | None, _cursor(r"^-?[0-9]{1,9}\.[0-9]{1,9}$")] = None


PagerDep = Annotated[Pager, Depends()]
CommitPagerDep = Annotated[CommitPager, Depends()]
