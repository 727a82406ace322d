"""What one step leaves for the next."""

from datetime import datetime
from typing import Self

from phasewatch.core.config import Config
from phasewatch.core.config.selection import RunOptions
from phasewatch.core.results import Failure, Record, Text
from phasewatch_cli.action.job import ActionJob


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

    def save(self, job: ActionJob) -> None:
        job.plan_file.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, job: ActionJob) -> Self:
        return cls.model_validate_json(job.plan_file.read_bytes())
