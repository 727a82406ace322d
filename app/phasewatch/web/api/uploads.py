"""The route that takes results which were measured elsewhere."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field, StrictBool

from phasewatch.core import results
from phasewatch.core.metrics import Direction
from phasewatch.core.records import Text
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import repositories
from phasewatch.store.columns import utc_now
from phasewatch.store.history import commits, measurements, testbeds
from phasewatch.web.api.parameters import WHOLE, Body, FullSha, Moment
from phasewatch.web.dependencies import ServiceDep, WriterDep

router = APIRouter(tags=["history"])

_NAME = r"^[A-Za-z0-9_.-]{1,100}$"
_LARGEST = 10**15
_MAX_ID_LENGTH = 200
_MAX_LISTED = 1000
# The upload of an older commit is a backfill.
_NEWS_WITHIN = timedelta(days=3)

_Real = Annotated[float, Field(strict=True, ge=-_LARGEST, le=_LARGEST)]
_Count = Annotated[int, Field(strict=True, ge=-_LARGEST, le=_LARGEST)]
_SIZE = re.compile("[0-9]{1,15}")
# The database indexes it.
_Metric = Annotated[str, Field(max_length=200, examples=["instructions"])]


class UploadedRow(BaseModel):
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
    former_testbed: Text | None = Field(None, description="Links it to release 0.1's series.")
    unit: str = Field(examples=["count"])
    repeats: StrictBool | None = Field(None, description="By default, counts and sizes do.")
    samples: list[_Count | _Real] = Field(min_length=1, max_length=1000, examples=[[35_592_136]])
    summary: Literal["median", "best"] = "median"
    threshold: Annotated[float, Field(strict=True, ge=0, le=1000)] | None = None
    better: Direction = "lower"
    noise: Annotated[float, Field(strict=True, ge=0, le=_LARGEST)] | None = None
    chances: list[str] = Field([], max_length=_MAX_LISTED)
    unmatched: list[str] = Field([], max_length=_MAX_LISTED)
    large_blocks: dict[str, _Count | _Real] = Field(
        {}, max_length=_MAX_LISTED, description="By size in bytes. Other keys are ignored."
    )

    @property
    def blocks_by_size(self) -> dict[int, int]:
        return {int(k): int(count) for k, count in self.large_blocks.items() if _SIZE.fullmatch(k)}


class UploadedWorkload(BaseModel):
    workload: str
    variant: str | None = None
    config_digest: Text | None = None
    inputs_digest: Text | None = None
    repeatable: StrictBool | None = None
    setup: dict[results.Subject, list[Text]] = {}


class Upload(Body):
    sha: FullSha
    committed_at: Moment
    position: Annotated[
        int, Field(ge=1, le=10**8, description="`git rev-list --count --first-parent SHA`"), WHOLE
    ]
    title: str = ""
    private: StrictBool = Field(True, description="For a repository that is new to the server.")
    rows: list[UploadedRow] = Field(min_length=1, max_length=100_000)
    workloads: list[UploadedWorkload] = []


class Uploaded(BaseModel):
    measurements: int = Field(examples=[26])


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
    with service.transaction() as session:
        repository = repositories.named_or_new(session, f"{owner}/{name}", private=upload.private)
        title = shorten(printable(upload.title))
        commit = commits.add_commit(session, repository.id, upload.sha, upload.committed_at, title)
        commits.place_uploaded(session, commit, upload.position)
        ids = {
            id: testbeds.continued(
                session, repository.id, results.TestbedInfo(id=id, former_id=former)
            )
            for id, former in {each.testbed: each.former_testbed for each in upload.rows}.items()
            if former and len(id) <= _MAX_ID_LENGTH
        }
        rows = [
            each.model_dump(exclude={"repeats"} if each.repeats is None else None)
            | {"testbed": ids.get(each.testbed, each.testbed), "large_blocks": each.blocks_by_size}
            for each in upload.rows
        ]
        result = results.RevisionResult(
            revision=results.RevisionInfo(sha=upload.sha),
            measurements=[results.Measurement(**row) for row in rows],
            details=[results.WorkloadDetails(**dict(each)) for each in upload.workloads],
        )
        measurements.add_result(session, commit, result)
        commits.note_result(session, commit, is_news=utc_now() - upload.committed_at < _NEWS_WITHIN)
        commits.note_change(session, repository.id)
    return Uploaded(measurements=len(upload.rows))
