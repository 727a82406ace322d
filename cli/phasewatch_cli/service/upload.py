"""Sends results that were measured here to a server."""

import json
from pathlib import Path
from urllib.parse import quote

import requests

from phasewatch.core.errors import InputError
from phasewatch.report.text_safety import printable
from phasewatch_workers.measure.git.repository import Repository

_TIMEOUT_S = 120


def upload(
    file: Path, repository: Repository, server: str, full_name: str, token: str, *, private: bool
) -> int:
    """`repository` needs the commit's history, but none of its files."""
    if not token:
        raise InputError("Uploading needs a token from `phasewatch token create --write`.")
    try:
        profile = json.loads(file.read_bytes())
        name, rows, workloads = profile["revision"]["sha"], profile["rows"], profile["workloads"]
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError) as error:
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
        "private": private,
        "rows": rows,
        "workloads": workloads,
    }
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
    return int(content["measurements"])
