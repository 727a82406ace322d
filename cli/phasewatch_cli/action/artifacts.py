"""Reads a result from a run's artifact, every byte of which a pull request may have chosen."""

import io
import re
import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import requests
from pydantic import ValidationError

from phasewatch.core.comparison import Comparison
from phasewatch.core.errors import GitHubUnavailable, InputError
from phasewatch.core.text import size_text
from phasewatch.github.repository import RepositoryClient
from phasewatch_cli.action.job import RESULT_FILE, ActionJob

MAX_ARCHIVE_BYTES = 16 << 20
MAX_RESULT_BYTES = 64 << 20
_TIMEOUT_S = 60


def download_result(
    job: ActionJob, client: RepositoryClient, run_id: int, sha: str
) -> Comparison | None:
    """None if the run left no result."""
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
