"""Posts what another job measured. Only the event and the API say where, and for which commit."""

import io
import re
import zlib
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import requests
from pydantic import ValidationError

from phasewatch.core.comparison import Comparison, failed_comparison
from phasewatch.core.errors import GitHubUnavailable, InputError
from phasewatch.core.records import Time
from phasewatch.core.results import Failure
from phasewatch.core.text import size_text
from phasewatch.github.commands import Run, command_of
from phasewatch.github.events import Commented, RepositoryEvent
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import PullRequestInfo, RepositoryName
from phasewatch_cli.action import log
from phasewatch_cli.action.api import config_on, connect
from phasewatch_cli.action.comment import Posting
from phasewatch_cli.action.job import COMMIT_ID, RESULT_FILE, ActionJob
from phasewatch_cli.action.runs import WorkflowRun, jobs_of

MAX_ARCHIVE_BYTES = 16 << 20
MAX_RESULT_BYTES = 64 << 20
_MAX_LOG_BYTES = 64 << 20
_LOG_LINE_LENGTH = 4000
_TIMEOUT_S = 60


class _WorkflowRun(WorkflowRun):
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
    pulls = [pull for pull in map(PullRequestInfo.model_validate, listed) if run.is_of(pull)]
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
    if not job.has_artifacts:
        archive = _from_the_logs(job, client, run_id)
        return read_result(archive, sha) if archive else None
    found = client.get(f"/actions/runs/{run_id}/artifacts", name=job.artifact_name) or {}
    ids = [int(each["id"]) for each in found.get("artifacts", ()) if not each["expired"]]
    if not ids:
        return None
    return read_result(_download(job, f"artifacts/{max(ids)}/zip", MAX_ARCHIVE_BYTES), sha)


def print_result(job: ActionJob) -> None:
    """Without artifacts, the job that posts finds the result in this job's log."""
    with ZipFile(archive := io.BytesIO(), "w", ZIP_DEFLATED) as files:
        files.write(job.result_file, RESULT_FILE)
    text = b64encode(archive.getvalue()).decode()
    starts = range(0, len(text), _LOG_LINE_LENGTH)
    lines = [f"{job.artifact_name} {text[at : at + _LOG_LINE_LENGTH]}" for at in starts]
    log.folded("The result, for the job that posts it", lines)


def _from_the_logs(job: ActionJob, client: RepositoryClient, run_id: int) -> bytes | None:
    # After the runner's timestamp. What a build prints starts with "| ".
    line = rf"^\d\S*Z {re.escape(job.artifact_name)} ([A-Za-z0-9+/]+=*)\r?$".encode()
    for each in jobs_of(client, run_id):
        if each["conclusion"] in ("success", "failure"):
            text = _download(job, f"jobs/{int(each['id'])}/logs", _MAX_LOG_BYTES)
            if parts := re.findall(line, text, re.MULTILINE):
                try:
                    return b64decode(b"".join(parts))
                except ValueError:
                    raise _refused("the log holds only a part of it") from None
    return None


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
    if comparison.head.sha != sha or not re.fullmatch(COMMIT_ID, comparison.base.sha or sha):
        raise _refused(f"it is not about the commit {sha[:7]}")
    return comparison


def _download(job: ActionJob, path: str, limit_bytes: int) -> bytes:
    url = f"{job.api_url}/repos/{job.repository}/actions/{path}"
    archive = bytearray()
    try:
        # Requests drops the token when it follows the redirect to another host.
        headers = {"Authorization": f"Bearer {job.token}"}
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S) as answer:
            answer.raise_for_status()
            for chunk in answer.iter_content(1 << 16):
                archive += chunk
                if len(archive) > limit_bytes:
                    raise _refused(f"it is larger than {size_text(limit_bytes)}")
    except requests.RequestException as error:
        # Its text would show the signed address.
        raise GitHubUnavailable(f"The download failed with {type(error).__name__}.") from None
    return bytes(archive)


def _refused(why: str) -> InputError:
    return InputError(f"The artifact was not posted, because {why}.")
