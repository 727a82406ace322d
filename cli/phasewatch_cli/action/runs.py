"""The workflow runs that measure a pull request."""

from typing import Any
from urllib.parse import quote

from phasewatch.core.errors import InputError
from phasewatch.core.records import Text
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Identified, PullRequestInfo, RepositoryName, Sha
from phasewatch_cli.action.job import ActionJob


class WorkflowRun(Identified):
    event: str
    status: Text | None = None
    conclusion: Text | None = None
    head_sha: Sha
    head_branch: Text | None = None
    head_repository: RepositoryName | None = None
    display_title: Text = ""

    @property
    def is_active(self) -> bool:
        return self.status != "completed"

    def is_of(self, pull: PullRequestInfo) -> bool:
        """Anybody can open a pull request with the same commit, but not from the same branch."""
        head, source = pull.head, self.head_repository
        is_same = (head.sha, head.ref) == (self.head_sha, self.head_branch)
        return is_same and bool(head.repo and source and head.repo.id == source.id)


def runs_of_the_head(
    job: ActionJob, client: RepositoryClient, pull: PullRequestInfo
) -> list[WorkflowRun]:
    """Newest first."""
    runs = _listed(client, job.workflow, event="pull_request", head_sha=pull.head.sha)
    return [run for run in runs if run.is_of(pull)]


def commanded_runs(job: ActionJob, client: RepositoryClient, number: int) -> list[WorkflowRun]:
    """Those that measure now for a `/perf`. Only their `run-name` tells for which pull request."""
    runs = {
        run.id: run
        for status in ("queued", "in_progress")
        for run in _listed(client, job.own_workflow, event="issue_comment", status=status)
        if run.display_title == f"/perf on #{number}" and run.id != job.run_id
    }
    # With one job, it is only answering a comment.
    return [run for run in runs.values() if len(jobs_of(client, run.id)) > 1]


def jobs_of(client: RepositoryClient, run_id: int) -> list[Any]:
    return list((client.get(f"/actions/runs/{run_id}/jobs", per_page=100) or {}).get("jobs", ()))


def _listed(client: RepositoryClient, workflow: str, **query: str) -> list[WorkflowRun]:
    found = client.get(f"/actions/workflows/{quote(workflow)}/runs", per_page=100, **query)
    if found is None:
        raise InputError(
            f"I find no workflow `{workflow}`. Name the one that measures in the input `workflow`."
        )
    return [WorkflowRun.model_validate(each) for each in found["workflow_runs"]]
