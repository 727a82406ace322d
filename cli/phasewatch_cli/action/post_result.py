"""Posts what another job measured. Only the event and the API say where, and for which commit."""

from datetime import UTC, datetime

from phasewatch.core.comparison import Comparison, failed_comparison
from phasewatch.core.errors import InputError
from phasewatch.core.records import Text, Time
from phasewatch.core.results import Failure
from phasewatch.github.commands import Run, command_of
from phasewatch.github.events import Commented, RepositoryEvent
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Identified, PullRequestInfo, RepositoryName, Sha
from phasewatch_cli.action import log
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.artifacts import download_result
from phasewatch_cli.action.comment import Posting
from phasewatch_cli.action.job import ActionJob


class _WorkflowRun(Identified):
    event: str
    conclusion: str | None = None
    head_sha: Sha
    head_branch: Text | None = None
    head_repository: RepositoryName | None = None
    run_started_at: Time


class _RunCompleted(RepositoryEvent):
    workflow_run: _WorkflowRun


def relay(job: ActionJob) -> None:
    if job.event_name == "workflow_run":
        _after_a_workflow(job, job.event(_RunCompleted))
    else:
        _after_a_command(job, job.event(Commented))


def _after_a_workflow(job: ActionJob, event: _RunCompleted) -> None:
    client, run = connect(job), event.workflow_run
    if run.event != "pull_request" or run.conclusion not in ("success", "failure"):
        log.say("That was not a finished run for a pull request, so there is nothing to post.")
        return
    if (pull := _pull_request_of(client, run)) is None:
        return
    is_fork = pull.is_fork_of(event.repository.id, event.repository.full_name)
    posting = Posting(job, pull.number, run.head_sha, run.run_started_at, run.id, None, is_fork)
    comparison = download_result(job, client, run.id, run.head_sha)
    if comparison is None and run.conclusion == "success":
        log.say("That run measured nothing.")
        posting.mark_outdated()
        return
    config = config_on(client, pull.base.ref)
    always = config is not None and config.github.comment == "always"
    posting.post(comparison or _no_result(run.head_sha), always=always)


def _pull_request_of(client: RepositoryClient, run: _WorkflowRun) -> PullRequestInfo | None:
    """For a fork, the event lists no pull request."""
    source = run.head_repository or RepositoryName()
    owner = (source.full_name or "").partition("/")[0]
    listed = client.items("/pulls", state="open", head=f"{owner}:{run.head_branch}")
    pulls = [
        pull
        for pull in map(PullRequestInfo.model_validate, listed)
        if (pull.head.sha, pull.head.ref) == (run.head_sha, run.head_branch)
        and pull.head.repo
        and pull.head.repo.id == source.id
    ]
    if len(pulls) > 1:
        log.annotate("warning", "Several pull requests have this branch. Use `/perf` on each.")
    elif not pulls:
        log.say(f"{run.head_sha[:7]} is no longer the head of an open pull request.")
    return pulls[0] if len(pulls) == 1 else None


def _after_a_command(job: ActionJob, event: Commented) -> None:
    command = command_of(event)
    if not (isinstance(command, Run) and job.commit):
        raise InputError("Set the input `commit` to the output of a job with `mode: answer`.")
    asked_at = event.comment.created_at or datetime.now(UTC)
    posting = Posting(job, event.issue.number, job.commit, asked_at, job.run_id, command.options)
    comparison = download_result(job, connect(job), job.run_id, job.commit)
    posting.post(comparison or _no_result(job.commit), always=True)


def _no_result(sha: str) -> Comparison:
    message = "The workflow ended without a result. The full report links to its log."
    return failed_comparison(Failure(step="service", message=message), None, sha)
