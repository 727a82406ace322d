"""The REST routes that phasewatch uses, with GitHub's limits and refusals."""

import subprocess
import threading
import time

from demo.stand_in.credentials import TOKEN_LIFE_S
from demo.stand_in.routing import REPO, Call, Reply, refusal, route
from demo.stand_in.shapes import identity
from demo.stand_in.site import timestamp
from demo.stand_in.state import TOKEN_LOGIN, Json, new_id

_MAX_ANNOTATIONS = 50
_MAX_SUMMARY_BYTES = 65_535
_PERMISSION_OF_ROLE = {"maintain": "write", "triage": "read"}


@route("GET", "/user")
def _user(call: Call) -> Reply:
    if call.caller.login != TOKEN_LOGIN:
        return refusal(403, "Resource not accessible by integration")
    return Reply(200, call.site.shapes.profile(TOKEN_LOGIN))


@route("GET", "/app")
def _app(call: Call) -> Reply:
    return Reply(200, call.site.shapes.app())


@route("POST", "/app/installations/{installation_id}/access_tokens")
def _access_token(call: Call, installation_id: str) -> Reply:
    installed = {each.installation_id for each in call.site.repositories if each.installed}
    if int(installation_id) not in installed:
        return refusal(404, "Not Found")
    token = call.credentials.issue_token(int(installation_id))
    return Reply(201, {"token": token, "expires_at": timestamp(time.time() + TOKEN_LIFE_S)})


@route("GET", "/app/hook/deliveries")
def _deliveries(call: Call) -> Reply:
    return call.page(
        [
            {
                **dict.fromkeys(("action", "installation_id", "repository_id")),
                "id": attempt.id,
                "guid": attempt.delivery.guid,
                "event": attempt.delivery.event,
                "delivered_at": timestamp(attempt.at),
                "redelivery": False,
                "duration": 0.0,
                "status": "OK" if attempt.status else "failed to connect to host",
                "status_code": attempt.status,
            }
            for attempt in reversed(call.site.hook.attempts)
        ],
        by="cursor",
    )


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts")
def _redeliver(call: Call, delivery_id: str) -> Reply:
    [attempt] = [each for each in call.site.hook.attempts if each.id == int(delivery_id)]
    threading.Thread(target=call.site.hook.deliver, args=[attempt.delivery]).start()
    return Reply(202, {})


@route("GET", REPO)
def _repository(call: Call) -> Reply:
    return Reply(200, call.site.shapes.repository(call.repository))


@route("GET", REPO + "/installation")
def _installation(call: Call) -> Reply:
    return Reply(200, call.site.shapes.installation(call.repository))


@route("GET", REPO + "/collaborators/{username}/permission")
def _permission(call: Call, login: str) -> Reply:
    role = call.repository.collaborators.get(login)
    if role is None:
        return refusal(404, f"{login} is not a user")
    permission = _PERMISSION_OF_ROLE.get(role, role)
    return Reply(200, {"permission": permission, "role_name": role, "user": None})


@route("GET", REPO + "/commits")
def _commits(call: Call) -> Reply:
    repository, login = call.repository, call.request.query["author"]
    commit = call.site.shapes.commit(repository, repository.git("rev-parse", "HEAD"), login)
    return call.page([commit] if login in repository.contributors else [])


@route("GET", REPO + "/commits/{commit_sha}/pulls")
def _pulls_with_commit(call: Call, sha: str) -> Reply:
    pulls = [each for each in call.repository.pull_requests.values() if sha in each.landed]
    return call.page([call.site.shapes.pull_request(pull) for pull in pulls])


@route("GET", REPO + "/git/ref/{ref}")
def _ref(call: Call, ref: str) -> Reply:
    try:
        sha = call.repository.git("rev-parse", "--verify", f"refs/{ref}")
    except subprocess.CalledProcessError:
        return refusal(404, "Not Found")
    url = f"{call.site.shapes.url(call.repository)}/git/refs/{ref}"
    target = {"type": "commit", "sha": sha, "url": url}
    return Reply(200, {"ref": f"refs/{ref}", "node_id": "R", "url": url, "object": target})


@route("GET", REPO + "/pulls")
def _pull_requests(call: Call) -> Reply:
    state, pulls = call.request.query.get("state", "open"), call.repository.pull_requests.values()
    return call.page(
        [call.site.shapes.pull_request(pull) for pull in pulls if state in (pull.state, "all")]
    )


@route("GET", REPO + "/pulls/{pull_number}")
def _pull_request(call: Call, number: str) -> Reply:
    return Reply(200, call.site.shapes.pull_request(call.pull(number)))


@route("GET", REPO + "/issues/comments")
def _all_comments(call: Call) -> Reply:
    return call.page(
        [
            call.site.shapes.comment(pull, comment)
            for pull in call.repository.pull_requests.values()
            for comment in pull.comments
            if comment.updated_at >= call.request.query.get("since", "")
        ]
    )


@route("GET", REPO + "/issues/{issue_number}/comments")
def _comments(call: Call, number: str) -> Reply:
    pull = call.pull(number)
    return call.page([call.site.shapes.comment(pull, comment) for comment in pull.comments])


@route("POST", REPO + "/issues/{issue_number}/comments")
def _create_comment(call: Call, number: str) -> Reply:
    pull = call.pull(number)
    comment = call.site.comment(pull, call.comment_text(), by=call.caller.login)
    return Reply(201, call.site.shapes.comment(pull, comment))


@route("PATCH", REPO + "/issues/comments/{comment_id}")
def _edit_comment(call: Call, comment_id: str) -> Reply:
    pull, comment = call.comment(comment_id)
    comment.body, comment.updated_at = call.comment_text(), call.site.now()
    return Reply(200, call.site.shapes.comment(pull, comment))


@route("DELETE", REPO + "/issues/comments/{comment_id}")
def _delete_comment(call: Call, comment_id: str) -> Reply:
    pull, comment = call.comment(comment_id)
    pull.comments.remove(comment)
    return Reply(204)


@route("POST", REPO + "/issues/comments/{comment_id}/reactions")
def _react(call: Call, comment_id: str) -> Reply:
    emoji, reactions = call.request.body["content"], call.comment(comment_id)[1].reactions
    is_new = emoji not in reactions
    reactions += [emoji] if is_new else []
    reaction = {"content": emoji, "user": None, "created_at": call.site.now()}
    return Reply(201 if is_new else 200, identity(new_id(), call.site.shapes.api_url) | reaction)


@route("POST", REPO + "/statuses/{sha}")
def _create_status(call: Call, sha: str) -> Reply:
    description = call.request.body.get("description", "")
    if len(description) > 140 or any(ord(c) > 0xFFFF for c in description):
        return refusal(422, "Validation Failed")
    call.repository.statuses.append(status := {"id": new_id(), "sha": sha, **call.request.body})
    return Reply(201, call.site.shapes.status(call.repository, status))


def _checked_run(call: Call) -> Json:
    if call.caller.installation_id is None:
        raise refusal(403, "You must authenticate via a GitHub App.")
    run: Json = call.request.body
    if len(run["output"]["summary"].encode()) > _MAX_SUMMARY_BYTES:
        raise refusal(422, "Only 65535 characters are allowed")
    if run["status"] == "completed" and "conclusion" not in run:
        raise refusal(422, "A conclusion is required")
    if len(run["output"].get("annotations", ())) > _MAX_ANNOTATIONS:
        raise refusal(422, "No more than 50 items are allowed")
    return run


@route("POST", REPO + "/check-runs")
def _create_check_run(call: Call) -> Reply:
    call.repository.check_runs.append(run := {"id": new_id(), **_checked_run(call)})
    return Reply(201, call.site.shapes.check_run(call.repository, run))


@route("PATCH", REPO + "/check-runs/{check_run_id}")
def _update_check_run(call: Call, run_id: str) -> Reply:
    run = _check_run(call, run_id)
    earlier = run["output"].get("annotations", [])
    run.update(_checked_run(call))
    # An update adds to the annotations, where it replaces all else.
    if earlier:
        added = run["output"].get("annotations", [])
        run["output"] = run["output"] | {"annotations": [*earlier, *added]}
    return Reply(200, call.site.shapes.check_run(call.repository, run))


@route("GET", REPO + "/check-runs/{check_run_id}")
def _get_check_run(call: Call, run_id: str) -> Reply:
    return Reply(200, call.site.shapes.check_run(call.repository, _check_run(call, run_id)))


def _check_run(call: Call, run_id: str) -> Json:
    for run in call.repository.check_runs:
        if run["id"] == int(run_id):
            return run
    raise refusal(404, "Not Found")


@route("GET", REPO + "/commits/{ref}/check-runs")
def _check_runs(call: Call, sha: str) -> Reply:
    wanted = sha, call.request.query.get("check_name")
    runs = [run for run in call.repository.check_runs if (run["head_sha"], run["name"]) == wanted]
    runs = runs if call.request.query.get("filter") == "all" else runs[-1:]
    listed = [call.site.shapes.check_run(call.repository, run) for run in runs]
    return Reply(200, {"total_count": len(listed), "check_runs": listed})
