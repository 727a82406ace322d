"""Sends results that were measured here to a server."""

import json
from pathlib import Path
from urllib.parse import quote

import requests

from phasewatch.core.errors import InputError
from phasewatch.report.text_safety import printable
from phasewatch_cli.named_files import open_seekable, read_whole
from phasewatch_workers.measure.git.repository import Repository

_TIMEOUT_S = 120
# A server takes 32 MiB, but the file is indented and holds more than is sent.
_MAX_FILE_BYTES = 128 << 20


def upload(
    file: Path,
    repository: Repository,
    server: str,
    full_name: str,
    token: str,
    *,
    private: bool | None = None,
    private_on_github: bool | None = None,
) -> str:
    """Returns what to tell the user. `repository` needs the commit's history, but no files."""
    if not token:
        raise InputError("Uploading needs a token from `phasewatch token create --write`.")
    with open_seekable(file, _MAX_FILE_BYTES) as opened:
        data = read_whole(opened, file, _MAX_FILE_BYTES)
    try:
        profile = json.loads(data)
        name, rows, workloads = profile["revision"]["sha"], profile["rows"], profile["workloads"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{file} is not what `phasewatch profile --format json` prints."
        ) from error
    if not isinstance(name, str):
        raise InputError(f"{file} is not of a commit. Run `phasewatch profile` without a command.")
    if repository.git("rev-parse", "--is-shallow-repository") == "true":
        raise InputError("A shallow clone hides the commit's place. Run `git fetch --unshallow`.")
    sha = repository.resolve(name)
    [commit] = repository.describe([sha])
    body = {
        "sha": sha,
        "committed_at": commit.committed_at.isoformat(),
        "position": int(repository.git("rev-list", "--count", "--first-parent", sha)),
        "title": commit.title,
        "rows": rows,
        "workloads": workloads,
    }
    visibility = {"private": private, "private_on_github": private_on_github}
    body |= {name: value for name, value in visibility.items() if value is not None}
    url = f"{server.rstrip('/')}/api/v1/repos/{quote(full_name)}/results"
    headers = {"Authorization": f"Bearer {token}"}
    try:
        answer = requests.post(url, json=body, headers=headers, timeout=_TIMEOUT_S)
        content = answer.json()
    except (requests.RequestException, ValueError) as error:
        raise InputError(
            f"{server} gives no answer of phasewatch's: {type(error).__name__}."
        ) from error
    if not answer.ok:
        raise InputError(f"The server refused the results: {printable(str(content.get('detail')))}")
    said = f"Uploaded {int(content['measurements']):,} measurements."
    if private is False and content.get("private"):
        said += " It stays private until its operator runs `phasewatch repository publish`."
    return said
