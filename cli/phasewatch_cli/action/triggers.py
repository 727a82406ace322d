"""What each event asks to have measured."""

from datetime import UTC, datetime

from phasewatch.core.errors import InputError
from phasewatch.github.commands import Run, command_of
from phasewatch.github.events import (
    Commented,
    MergeGroupChanged,
    PullRequestChanged,
    Pushed,
    RepositoryEvent,
)
from phasewatch.github.resources import PullRequestInfo
from phasewatch_cli.action.api import connect
from phasewatch_cli.action.job import ActionJob
from phasewatch_cli.action.plans import Request


def request_of(job: ActionJob) -> Request:
    """The head is the event's own. GITHUB_SHA may be a test merge, or the default branch."""
    repository = job.event(RepositoryEvent).repository

    def request(head_sha: str, **more: object) -> Request:
        known = {"clone_url": repository.clone_url, "asked_at": datetime.now(UTC)}
        return Request.model_validate(known | {"head_sha": head_sha} | more)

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
    event, client = job.event(Commented), connect(job)
    command, author = command_of(event), event.comment.user
    if not (isinstance(command, Run) and author and client.can_write(author.login)):
        raise InputError("This comment is not a `/perf` from someone with write access.")
    if not job.commit:
        raise InputError("Set the input `commit` to the output of a job with `mode: answer`.")
    if (pull := client.pull_request(event.issue.number)) is None:
        raise InputError("GitHub does not show this pull request. Allow `pull-requests: read`.")
    return pull, command
