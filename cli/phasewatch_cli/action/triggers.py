"""What each event asks to have measured."""

from datetime import UTC, datetime

from phasewatch.core.errors import InputError
from phasewatch.github.commands import Run
from phasewatch.github.events import (
    Commented,
    MergeGroupChanged,
    PullRequestChanged,
    Pushed,
    RepositoryEvent,
)
from phasewatch.github.resources import PullRequestInfo
from phasewatch.jobs.events.perf_commands import read_comment
from phasewatch_cli.action.api import connect
from phasewatch_cli.action.job import ActionJob
from phasewatch_workers.planner import JobRequest


def request_of(job: ActionJob) -> JobRequest:
    """The head is the event's own. GITHUB_SHA may be a test merge, or the default branch."""
    repository = job.event(RepositoryEvent).repository

    def request(head_sha: str, **more: object) -> JobRequest:
        known = {"clone_url": repository.clone_url, "asked_at": datetime.now(UTC)}
        return JobRequest.model_validate(known | {"head_sha": head_sha} | more)

    def about(pull: PullRequestInfo) -> dict[str, object]:
        return {
            "base_branch": pull.base.ref,
            "pull_request": pull.number,
            "is_fork": pull.is_fork_of(repository.id, repository.full_name),
            "draft": pull.draft,
            "labels": [label.name for label in pull.labels],
        }

    match job.event_name:
        case "pull_request":
            pull = job.event(PullRequestChanged).pull_request
            return request(pull.head.sha, **about(pull))
        case "merge_group":
            group = job.event(MergeGroupChanged).merge_group
            branch = group.base_ref.removeprefix("refs/heads/")
            return request(group.head_sha, base_branch=branch, base_sha=group.base_sha)
        case "push":
            return request(job.event(Pushed).after)
    pull, command = _commanded(job)
    return request(job.commit, **about(pull), options=command.options)


def _commanded(job: ActionJob) -> tuple[PullRequestInfo, Run]:
    """Checked again, so that a mistake in a workflow's `if` lets nobody in."""
    comment = read_comment(job.event(Commented), connect(job), ("run",))
    if comment is None or comment.refusal or not isinstance(comment.command, Run):
        raise InputError("This comment is not a `/perf` from someone with write access.")
    if not job.commit:
        raise InputError("Set the input `commit` to the output of a job with `mode: answer`.")
    if comment.pull is None:
        raise InputError("GitHub does not show this pull request. Allow `pull-requests: read`.")
    return comment.pull, comment.command
