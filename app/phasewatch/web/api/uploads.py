"""The route that takes results which were measured elsewhere."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path
from fastapi.exceptions import RequestValidationError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    StrictBool,
    ValidationError,
)
from sqlalchemy.orm import Session

from phasewatch.core import results
from phasewatch.core.metrics import Direction
from phasewatch.core.records import Text
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import repositories, visibility
from phasewatch.store.columns import utc_now
from phasewatch.store.history import commits, measurements, testbeds
from phasewatch.store.models import StoredRepository
from phasewatch.web.api.parameters import WHOLE, Body, FullSha, Moment
from phasewatch.web.dependencies import MAX_TEXT_LENGTH, ServiceDep, WriterDep

router = APIRouter(tags=["history"])

_NAME = r"^[A-Za-z0-9_.-]{1,100}$"
_LARGEST = 10**15
_MAX_ID_LENGTH = 200
_MAX_LISTED = 1000
_MAX_ROWS = 100_000
_MAX_TESTBEDS = 100
_MAX_TOOLS = 20_000
_ROWS_AT_ONCE = 2000
# The upload of an older commit is a backfill.
_NEWS_WITHIN = timedelta(days=3)

_Real = Annotated[float, Field(strict=True, ge=-_LARGEST, le=_LARGEST)]
_Count = Annotated[int, Field(strict=True, ge=-_LARGEST, le=_LARGEST)]
_Bytes = Annotated[int, Field(ge=0, le=_LARGEST), WHOLE]
_SIZE = re.compile("[0-9]{1,15}")
# The database indexes it.
_Metric = Annotated[str, Field(max_length=200, examples=["instructions"])]


def _as_integers(value: Any, depth: int = 2) -> Any:
    """In JSON 1.0 is an integer."""
    if isinstance(value, dict) and depth:
        return {key: _as_integers(each, depth - 1) for key, each in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Names(BaseModel):
    model_config = ConfigDict(str_max_length=MAX_TEXT_LENGTH)


class UploadedRow(_Names):
    """A row of `phasewatch profile --format json`. Its other fields are ignored."""

    workload: str | None = Field(examples=["compile big.c"])
    variant: str | None = None
    subject: results.Subject = results.Subject.COMPILER
    metric: _Metric
    phase: str | None = None
    phase_source: results.PhaseSource | None = None
    suite: str | None = None
    derived_from: str | None = None
    testbed: str = Field(examples=["dedda5580fd2"])
    former_testbed: Text | None = Field(None, description="Links it to a series with an older id.")
    unit: str = Field(examples=["count"])
    repeats: StrictBool | None = Field(None, description="By default, counts and sizes do.")
    samples: list[_Count | _Real] = Field(min_length=1, max_length=1000, examples=[[35_592_136]])
    summary: Literal["median", "best"] = "median"
    threshold: Annotated[float, Field(strict=True, ge=0, le=1000)] | None = None
    better: Direction = "lower"
    method: str | None = Field(
        None, max_length=_MAX_LISTED, description="A step between two methods blames nobody."
    )
    noise: Annotated[float, Field(strict=True, ge=0, le=_LARGEST)] | None = None
    chances: list[str] = Field([], max_length=_MAX_LISTED)
    unmatched: list[str] = Field([], max_length=_MAX_LISTED)
    large_blocks: dict[str, _Count | _Real] = Field(
        {}, max_length=_MAX_LISTED, description="By size in bytes. Other keys are ignored."
    )
    runtime: list[Annotated[results.RuntimeWork, BeforeValidator(_as_integers)]] = Field(
        [], max_length=_MAX_LISTED, description="For instructions, its part of each sample."
    )

    def as_measurement(self, testbed_ids: Mapping[str, str]) -> results.Measurement:
        fields = self.model_dump(exclude={"repeats"} if self.repeats is None else None)
        blocks = {int(k): int(n) for k, n in self.large_blocks.items() if _SIZE.fullmatch(k)}
        testbed = testbed_ids.get(self.testbed, self.testbed)
        return results.Measurement(**fields | {"testbed": testbed, "large_blocks": blocks})


class UploadedOutput(BaseModel):
    """What one run gave, which shows a compiler that gives up early."""

    output_bytes: _Bytes | None
    printed_bytes: _Bytes
    has_errors: StrictBool


class UploadedWorkload(_Names):
    workload: str
    variant: str | None = None
    config_digest: Text | None = None
    inputs_digest: Text | None = None
    repeatable: StrictBool | None = None
    setup: dict[results.Subject, list[Text]] = {}
    produced: UploadedOutput | None = None
    tools: dict[Text, Text] = Field(
        {}, max_length=_MAX_TOOLS, description="Digests of what built the commit, by any name."
    )


_Rows = Annotated[list[UploadedRow], Field(min_length=1, max_length=_MAX_ROWS, fail_fast=True)]
_Workloads = Annotated[list[UploadedWorkload], Field(max_length=_MAX_ROWS, fail_fast=True)]


class Upload(Body):
    sha: FullSha
    committed_at: Moment
    position: Annotated[
        int, Field(ge=1, le=10**8, description="`git rev-list --count --first-parent SHA`"), WHOLE
    ]
    title: str = ""
    private: StrictBool | None = Field(
        None, description="True hides the repository. False publishes one that is new here."
    )
    private_on_github: StrictBool | None = Field(
        None, description="What GitHub told the workflow that sends this."
    )
    # FastAPI would check these in the event loop, and so hold up every other request.
    rows: SkipValidation[_Rows]
    workloads: SkipValidation[_Workloads] = []

    def checked(self) -> "_Lists":
        try:
            return _Lists(rows=self.rows, workloads=self.workloads)
        except ValidationError as error:
            causes = [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
            raise RequestValidationError(causes) from None


class _Lists(BaseModel):
    rows: _Rows
    workloads: _Workloads


class Uploaded(BaseModel):
    measurements: int = Field(examples=[26])
    private: bool = Field(description="Whether reading the repository now needs a token.")


@router.post("/repos/{owner}/{name}/results", status_code=201)
def upload_results(
    viewer: WriterDep,
    owner: Annotated[str, Path(pattern=_NAME, description="Its owner.", examples=["example"])],
    name: Annotated[str, Path(pattern=_NAME, description="The repository.", examples=["minic"])],
    service: ServiceDep,
    upload: Upload,
) -> Uploaded:
    """Stores a default-branch commit that was measured elsewhere. Repeating it replaces it."""
    viewer.must_write(f"{owner}/{name}")
    lists = upload.checked()
    former_ids = {each.testbed: each.former_testbed for each in lists.rows}
    if len(former_ids) > _MAX_TESTBEDS:
        raise HTTPException(422, f"rows: They have more than {_MAX_TESTBEDS} testbeds.")
    with service.transaction() as session:
        repository = _repository_for(session, f"{owner}/{name}", upload)
        title = shorten(printable(upload.title))
        commit = commits.add_commit(session, repository.id, upload.sha, upload.committed_at, title)
        linked = [
            results.TestbedInfo(id=id, former_id=former)
            for id, former in former_ids.items()
            if former and len(id) <= _MAX_ID_LENGTH
        ]
        ids = {each.id: testbeds.continued(session, repository.id, each) for each in linked}
    # SQLite has one writer, for whom even a webhook waits. So the rows go in a few at a time, and
    # the commit joins history only when they all have.
    for at in range(0, len(lists.rows), _ROWS_AT_ONCE):
        some = [each.as_measurement(ids) for each in lists.rows[at : at + _ROWS_AT_ONCE]]
        with service.changing(repository.id) as session:
            commit = session.get_one(commits.StoredCommit, commit.id)
            measurements.add_measurements(session, commit, some)
    details = [
        results.WorkloadDetails(**each.model_dump(exclude={"tools"})) for each in lists.workloads
    ]
    tools = next((each.tools for each in lists.workloads if each.tools), {})
    with service.changing(repository.id) as session:
        commit = session.get_one(commits.StoredCommit, commit.id)
        commits.place_uploaded(session, commit, upload.position)
        measurements.add_context(commit, details)
        measurements.add_tools(commit, tools)
        commits.note_result(session, commit, is_news=utc_now() - upload.committed_at < _NEWS_WITHIN)
        commits.note_change(session, repository.id)
    return Uploaded(measurements=len(lists.rows), private=repository.private)


def _repository_for(session: Session, full_name: str, upload: Upload) -> StoredRepository:
    repository = repositories.named_or_new(session, full_name, publish=upload.private is False)
    if upload.private:
        repository.published = False
    if upload.private_on_github is not None:
        visibility.note_relayed_answer(repository, private=upload.private_on_github)
    return repository
