"""What one step leaves for the next."""

from datetime import datetime
from typing import Self

from phasewatch.core.config import Config
from phasewatch.core.results import Failure, Record, Text
from phasewatch.core.run_options import RunOptions
from phasewatch_cli.action.job import Job
from phasewatch_workers.measure.mirror import Mirror


class Request(Record):
    """What an event asks for."""

    clone_url: str
    head_sha: str
    asked_at: datetime
    # None for a pushed commit, which is measured alone.
    base_branch: Text | None = None
    # A merge group brings its base, which may be an earlier group.
    base_sha: str | None = None
    pull_request: int | None = None
    is_fork: bool = False
    draft: bool = False
    labels: list[Text] = []
    # Set for a /perf.
    options: RunOptions | None = None


class Plan(Record):
    request: Request
    config: Config = Config()
    base_sha: str | None = None
    base_foreign_to: str | None = None
    warnings: list[Text] = []
    # With either of these, nothing is measured.
    skipped_because: Text | None = None
    failure: Failure | None = None

    def save(self, job: Job) -> None:
        job.plan_file.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, job: Job) -> Self:
        return cls.model_validate_json(job.plan_file.read_bytes())


def files_mirror(job: Job, request: Request) -> Mirror:
    """Holds the few commits that are measured, and none of their history."""
    mirror = Mirror(job.home, f"files {request.clone_url}")
    mirror.url = request.clone_url
    return mirror


def history_mirror(job: Job, request: Request, *refspecs: str) -> Mirror:
    """Every commit, without its files. In a shallow history git can pick the wrong merge-base."""
    history = Mirror(job.home, f"history {request.clone_url}")
    history.fetch(request.clone_url, refspecs, job.token, ["--filter=tree:0"])
    return history
