"""The REST routes that only the Action uses."""

import subprocess
from base64 import b64encode

from demo.stand_in.routing import REPO, Call, Reply, refusal, route
from demo.stand_in.shapes import identity


@route("GET", REPO + "/contents/{path}")
def _contents(call: Call, path: str) -> Reply:
    name = f"{call.request.query['ref']}:{path}"
    try:
        text, sha = call.repository.git("show", name), call.repository.git("rev-parse", name)
    except subprocess.CalledProcessError:
        return refusal(404, "Not Found")
    url = f"{call.site.shapes.url(call.repository)}/contents/{path}"
    return Reply(
        200,
        {
            **dict.fromkeys(("url", "git_url", "html_url", "download_url"), url),
            "type": "file",
            "name": path,
            "path": path,
            "sha": sha,
            "size": len(text),
            "encoding": "base64",
            "content": b64encode(text.encode()).decode(),
            "_links": dict.fromkeys(("self", "git", "html"), url),
        },
    )


@route("GET", REPO + "/actions/runs/{run_id}/artifacts")
def _artifacts(call: Call, run_id: str) -> Reply:
    url = f"{call.site.shapes.url(call.repository)}/actions/artifacts"
    artifacts = [
        {
            **identity(each.id, f"{url}/{each.id}", "archive_download"),
            **dict.fromkeys(("created_at", "updated_at", "expires_at")),
            "name": each.name,
            "size_in_bytes": each.size_bytes,
            "expired": False,
        }
        for each in call.repository.artifacts
        if each.run_id == int(run_id) and each.name == call.request.query.get("name", each.name)
    ]
    return Reply(200, {"total_count": len(artifacts), "artifacts": artifacts})


@route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}")
def _download(call: Call, artifact_id: str, _format: str) -> Reply:
    for each in call.repository.artifacts:
        if each.id == int(artifact_id):
            return Reply(302, None, {"Location": each.stored_at})
    return refusal(404, "Not Found")
