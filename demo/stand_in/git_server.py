"""Git's smart HTTP protocol, and the batch API of Git LFS."""

import json
import os
import subprocess

from demo.stand_in.credentials import Credentials
from demo.stand_in.site import Site
from demo.stand_in.state import Json, Repository

GitReply = tuple[int, bytes, dict[str, str]]


def answer(
    site: Site,
    credentials: Credentials,
    repository: Repository,
    what: str,
    body: bytes,
    headers: dict[str, str],
) -> GitReply:
    # GitHub signs these addresses, and wants no token with them.
    if content := repository.large_files.get(what.removeprefix("stored/")):
        return 200, content, {}
    authorization = headers.get("Authorization", "")
    if (repository.private or authorization) and not credentials.identify(authorization):
        return 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'}
    if what == "info/lfs/objects/batch":
        objects = [_large_file(site, repository, each) for each in json.loads(body)["objects"]]
        return 200, json.dumps({"objects": objects}).encode(), {}
    if what not in ("info/refs", "git-upload-pack"):
        return 404, b"", {}
    is_greeting = what == "info/refs"
    options = ["--stateless-rpc", *(["--advertise-refs"] if is_greeting else [])]
    done = subprocess.run(
        ["git", "upload-pack", *options, repository.folder],
        input=body,
        env=os.environ | {"GIT_PROTOCOL": headers.get("Git-Protocol", "")},
        capture_output=True,
        check=False,
    )
    kind = "advertisement" if is_greeting else "result"
    greeting = b"001e# service=git-upload-pack\n0000" if is_greeting else b""
    return 200, greeting + done.stdout, {"Content-Type": f"application/x-git-upload-pack-{kind}"}


def _large_file(site: Site, repository: Repository, asked: Json) -> Json:
    if asked["oid"] not in repository.large_files:
        return asked | {"error": {"code": 404, "message": "Object does not exist on the server"}}
    address = f"{site.shapes.git_url}/{repository.id}/stored/{asked['oid']}"
    return asked | {"actions": {"download": {"href": address}}}
