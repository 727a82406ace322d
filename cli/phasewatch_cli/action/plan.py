"""Finds the base and the config, and fetches all that needs the token. Runs none of the code.

It uses mirrors of its own, so it does not matter how the workspace was checked out, or whether.
"""

from contextlib import suppress
from datetime import UTC, datetime

from phasewatch.core.config.selection import RunOptions
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.results import Failure
from phasewatch.github import events
from phasewatch.github.commands import Run
from phasewatch.github.resources import PullRequestInfo
from phasewatch.jobs.events.perf_commands import read_comment
from phasewatch_cli.action.api import connect
from phasewatch_cli.action.job import ActionJob
from phasewatch_workers.measure.git.checkout import Checkouts
from phasewatch_workers.measure.git.large_files import LargeFiles
from phasewatch_workers.measure.git.mirror import Mirror, absolute_url, obtain_beside
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.planner import JobPlan, JobRequest, commits_of, plan_job


def plan(job: ActionJob) -> None:
    request = request_of(job)
    made = plan_job(request, source := _LeastFetched(job, request))
    has_large_files = False
    try:
        if not (made.skipped_because or made.failure):
            _pin_repositories(job, made, source.files)
            has_large_files = bool(_large_files(job, made, source.files))
    except GitError as error:
        made.failure = Failure(step="fetch", message=str(error))
    job.plan_file.write_text(made.model_dump_json(), encoding="utf-8")
    job.result_file.unlink(missing_ok=True)
    measures = not (made.skipped_because or made.failure)
    job.set_outputs(
        name=job.name,
        planned=True,
        reports=not made.skipped_because,
        measures=measures,
        has_large_files=has_large_files,
        uploads=job.has_artifacts and not made.skipped_because,
        base=made.base_sha or request.head_sha,
    )


def load_plan(job: ActionJob) -> JobPlan:
    return JobPlan.model_validate_json(job.plan_file.read_bytes())


class _LeastFetched:
    def __init__(self, job: ActionJob, request: JobRequest) -> None:
        self._job, self._request = job, request
        self.files = files_mirror(job, request)
        self.history = Mirror(job.home, f"history {request.clone_url}")

    def resolve(self, ref: str) -> str:
        if self.history.has(ref):
            return ref
        refspecs = f"+{ref}:refs/chosen", f"+{self._request.head_sha}:refs/head"
        try:
            history_mirror(self._job, self._request, *refspecs)
        except GitError:
            if ref.startswith("refs/"):
                raise
            # No server gives out a commit by a shortened id, but we may have it.
            return self.history.resolve(ref)
        return self.history.resolve("refs/chosen")

    def fetch_files(self, *shas: str) -> None:
        refspecs = [f"+{sha}:refs/wanted/{sha}" for sha in dict.fromkeys(shas)]
        self.files.fetch(self._request.clone_url, refspecs, self._job.token, ["--depth=1"])


def _pin_repositories(job: ActionJob, made: JobPlan, files: Mirror) -> None:
    """Turns the refs of `repositories` into commits."""
    pinned = {
        name: made.config.repositories[name].model_copy(update={"ref": commit.sha})
        for name, commit in _commits_beside(job, made, files).items()
    }
    made.config = made.config.model_copy(update={"repositories": pinned})


def _commits_beside(job: ActionJob, made: JobPlan, files: Mirror) -> dict[str, Commit]:
    return {
        name: Commit(*obtain_beside(job.home, files, absolute_url(each.url, files.url), each.ref))
        for name, each in made.config.repositories.items()
    }


def _large_files(job: ActionJob, made: JobPlan, files: Mirror) -> list[LargeFiles]:
    """Of all that will be checked out. Finding them fetches the submodules."""
    commits = [*planned_commits(made, files), *_commits_beside(job, made, files).values()]
    skipped, found = made.config.skip_submodules, []
    checkouts = Checkouts(job.home, commits[0], trust_all=False, skipped=skipped)
    for commit in commits:
        # Measuring meets the same problem, and reports it for the side that has it.
        with suppress(GitError, MeasurementError):
            parts = checkouts.checked_parts(commit.repository, commit.sha)
            found += [each for *_, each in parts if each and each.by_path]
    return found


def fetch_large_files(job: ActionJob) -> None:
    """GitHub bills each download, so this waits for the cache and takes what that holds."""
    made = load_plan(job)
    files = files_mirror(job, made.request)
    files.tokens = connect(job)
    try:
        for each in _large_files(job, made, files):
            if (job.home / "cache").is_dir():
                each.take_copies_from(job.home / "cache")
            each.fetch()
    except GitError as error:
        made.failure = Failure(step="fetch", message=str(error))
        job.plan_file.write_text(made.model_dump_json(), encoding="utf-8")


def planned_commits(made: JobPlan, files: Mirror) -> list[Commit]:
    options = made.request.options or RunOptions()
    return commits_of(files, made.request.head_sha, made.base_sha, options, made.base_foreign_to)


def files_mirror(job: ActionJob, request: JobRequest) -> Mirror:
    """Holds the few commits that are measured, and none of their history."""
    mirror = Mirror(job.home, f"files {request.clone_url}")
    mirror.url = request.clone_url
    return mirror


def history_mirror(job: ActionJob, request: JobRequest, *refspecs: str) -> Mirror:
    """Every commit, without its files. In a shallow history git can pick the wrong merge-base."""
    history = Mirror(job.home, f"history {request.clone_url}")
    history.fetch(request.clone_url, refspecs, job.token, ["--filter=tree:0"])
    return history


def request_of(job: ActionJob) -> JobRequest:
    """The head is the event's own. GITHUB_SHA may be a test merge, or the default branch."""
    repository = job.event(events.RepositoryEvent).repository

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
            pull = job.event(events.PullRequestChanged).pull_request
            return request(pull.head.sha, **about(pull))
        case "merge_group":
            group = job.event(events.MergeGroupChanged).merge_group
            branch = group.base_ref.removeprefix("refs/heads/")
            return request(group.head_sha, base_branch=branch, base_sha=group.base_sha)
        case "push":
            return request(job.event(events.Pushed).after)
    pull, command = _commanded(job)
    return request(job.commit, **about(pull), options=command.options)


def _commanded(job: ActionJob) -> tuple[PullRequestInfo, Run]:
    """Checked again, so that a mistake in a workflow's `if` lets nobody in."""
    comment = read_comment(job.event(events.Commented), connect(job), ("run",))
    if comment is None or comment.refusal or not isinstance(comment.command, Run):
        raise InputError("This comment is not a `/perf` from someone with write access.")
    if not job.commit:
        raise InputError("Set the input `commit` to the output of a job with `mode: answer`.")
    if comment.pull is None:
        raise InputError("GitHub does not show this pull request. Allow `pull-requests: read`.")
    return comment.pull, comment.command
