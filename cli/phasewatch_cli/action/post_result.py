"""Posts what another job measured. Only the event and the API say where, and for which commit."""

import io
import re
import zlib
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import requests
from pydantic import ValidationError

from phasewatch.core.comparison import Comparison, failed_comparison
from phasewatch.core.errors import GitHubUnavailable, InputError
from phasewatch.core.records import Text, Time
from phasewatch.core.results import Failure
from phasewatch.core.text import size_text
from phasewatch.github.commands import Run, command_of
from phasewatch.github.events import Commented, RepositoryEvent
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Identified, PullRequestInfo, RepositoryName, Sha
from phasewatch_cli.action import log
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.comment import Posting
from phasewatch_cli.action.job import RESULT_FILE, ActionJob

MAX_ARCHIVE_BYTES = 16 << 20
MAX_RESULT_BYTES = 64 << 20
_TIMEOUT_S = 60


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


def download_result(
    job: ActionJob, client: RepositoryClient, run_id: int, sha: str
) -> Comparison | None:
    """None if the run left no result. A pull request may have chosen every byte of it."""
    found = client.get(f"/actions/runs/{run_id}/artifacts", name=job.artifact_name) or {}
    ids = [int(each["id"]) for each in found.get("artifacts", ()) if not each["expired"]]
    return read_result(_download(job, max(ids)), sha) if ids else None


def read_result(archive: bytes, sha: str) -> Comparison:
    """Nothing is unpacked to disk, so the archive's names and links cannot matter."""
    try:
        with ZipFile(io.BytesIO(archive)) as files:
            # Python unpacks the other methods without a bound.
            if files.getinfo(RESULT_FILE).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile
            with files.open(RESULT_FILE) as file:
                text = file.read(MAX_RESULT_BYTES + 1)
    except (BadZipFile, EOFError, KeyError, RuntimeError, ValueError, zlib.error) as error:
        raise _refused(f"it is not a zip file with a readable {RESULT_FILE}") from error
    if len(text) > MAX_RESULT_BYTES:
        raise _refused(f"its result is larger than {size_text(MAX_RESULT_BYTES)}")
    try:
        comparison = Comparison.model_validate_json(text)
    except ValidationError:
        raise _refused("it holds no comparison that this version of phasewatch reads") from None
    if comparison.head.sha != sha or not re.fullmatch("[0-9a-f]{40}", comparison.base.sha or sha):
        raise _refused(f"it is not about the commit {sha[:7]}")
    return comparison


def _download(job: ActionJob, artifact_id: int) -> bytes:
    url = f"{job.api_url}/repos/{job.repository}/actions/artifacts/{artifact_id}/zip"
    archive = bytearray()
    try:
        # Requests drops the token when it follows the redirect to another host.
        headers = {"Authorization": f"Bearer {job.token}"}
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S) as answer:
            answer.raise_for_status()
            for chunk in answer.iter_content(1 << 16):
                archive += chunk
                if len(archive) > MAX_ARCHIVE_BYTES:
                    raise _refused(f"it is larger than {size_text(MAX_ARCHIVE_BYTES)}")
    except requests.RequestException as error:
        # Its text would show the signed address.
        raise GitHubUnavailable(f"The download failed with {type(error).__name__}.") from None
    return bytes(archive)


def _refused(why: str) -> InputError:
    return InputError(f"The artifact was not posted, because {why}.")
