"""What several routes share: parameters, fields, and paging by cursor with a Link header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from sqlalchemy import ColumnElement, and_, true
from sqlalchemy.orm import Session

from phasewatch.core.records import Time
from phasewatch.core.results import Subject
from phasewatch.store.history import commit_names, measurements
from phasewatch.store.history.commits import StoredCommit
from phasewatch.store.history.dates import first_position_from
from phasewatch.store.history.measurements import FIRST_POSITION, StoredSeries
from phasewatch.store.models import StoredRepository
from phasewatch.web.dependencies import STORABLE, ServiceDep

Listed = TypeVar("Listed")

LAST_POSITION = 2**30
_CANDIDATES = 50
_NO_COMMIT = "No stored commit has that sha, tag, pull request or title"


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
FullSha = Annotated[str, Field(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$", examples=["8fd73db5" * 5])]
Moment = Annotated[Time, BeforeValidator(_written_as_a_date)]
# A form sends an empty field too.
_Date = Annotated[
    Moment | None,
    BeforeValidator(lambda value: value or None),
    WithJsonSchema(
        {"type": "string", "oneOf": [{"format": "date-time", "minLength": 1}, {"const": ""}]}
    ),
]
WorkloadQuery = Annotated[str | None, text("A workload's name.", "compile big.c")]
VariantQuery = Annotated[str | None, text("A variant's name.", "O2")]
MetricQuery = Annotated[str | None, text("A metric's name.", "instructions")]
PhaseQuery = Annotated[str | None, text("A phase's name.", "check")]
TestbedQuery = Annotated[str | None, text("A testbed's id.", "dedda5580fd2")]
ShaQuery = Annotated[
    str, text("A commit's sha or its start, a tag, `#PR`, or words of its title.", "8fd73db")
]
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


def named(workload: str | None, metric: str | None) -> ColumnElement[bool]:
    """The series with those of these names that are given."""
    chosen = (StoredSeries.workload, workload), (StoredSeries.metric, metric)
    return and_(true(), *(column == value for column, value in chosen if value))


class UnclearCommit(HTTPException):
    def __init__(
        self, repository: StoredRepository, parameter: str, candidates: list[StoredCommit]
    ) -> None:
        why = "Several stored commits fit that" if candidates else _NO_COMMIT
        super().__init__(404, f"{parameter}: {why}.")
        self.repository, self.parameter, self.candidates = repository, parameter, candidates


def named_commit(
    session: Session, repository: StoredRepository, parameter: str, name: str
) -> StoredCommit:
    found = commit_names.meant_by(session, repository.id, name.strip(), _CANDIDATES)
    if len(found) != 1:
        raise UnclearCommit(repository, parameter, found)
    return found[0]


@dataclass
class RangeChoice:
    """A stretch of the default branch, by dates or by commits."""

    since: Annotated[_Date, Query(description="Commits from this time on.")] = None
    until: Annotated[_Date, Query(description="Commits before this time.")] = None
    base: Annotated[str | None, text("Where it starts. It overrides `since`.", "v1.0")] = None
    head: Annotated[str | None, text("Where it ends. It overrides `until`.", "v1.1")] = None

    @property
    def is_given(self) -> bool:
        return any(vars(self).values())

    def positions(self, session: Session, repository: StoredRepository) -> tuple[int, int]:
        """Of its first and its last commit."""
        first, last = FIRST_POSITION, LAST_POSITION
        if self.since:
            first = first_position_from(session, repository.id, self.since) or last
        if self.until and (beyond := first_position_from(session, repository.id, self.until)):
            last = beyond - 1
        ends = {"base": first, "head": last}
        for parameter, name in (("base", self.base), ("head", self.head)):
            if name:
                position = named_commit(session, repository, parameter, name).position
                if position is None:
                    raise HTTPException(404, f"{parameter}: A force push took it off the branch.")
                ends[parameter] = position
        return ends["base"], ends["head"]


RangeChoiceDep = Annotated[RangeChoice, Depends()]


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
