"""The REST routes that only history uses: tags and issues."""

from demo.stand_in.routing import REPO, Call, Reply, route
from demo.stand_in.shapes import identity
from demo.stand_in.state import Comment, Issue, Json

_FIRST_ISSUE = 1001


@route("GET", REPO + "/tags")
def _tags(call: Call) -> Reply:
    url, git = call.site.shapes.url(call.repository), call.repository.git
    return call.page(
        [
            {
                **dict.fromkeys(("zipball_url", "tarball_url"), url),
                "name": name,
                "node_id": "T",
                "commit": {"sha": git("rev-parse", f"{name}^{{commit}}"), "url": url},
            }
            for name in git("tag", "--list").split()
        ]
    )


@route("GET", REPO + "/issues")
def _issues(call: Call) -> Reply:
    return call.page([_described(call, each) for each in call.repository.issues])


@route("POST", REPO + "/issues")
def _open_issue(call: Call) -> Reply:
    issues, now = call.repository.issues, call.site.now()
    opening = Comment(call.caller.login, call.comment_text(), now, now)
    issues.append(Issue(_FIRST_ISSUE + len(issues), call.request.body["title"], opening))
    return Reply(201, _described(call, issues[-1]))


@route("PATCH", REPO + "/issues/{issue_number}")
def _edit_issue(call: Call, number: str) -> Reply:
    issue = call.repository.issues[int(number) - _FIRST_ISSUE]
    issue.state = call.request.body["state"]
    return Reply(200, _described(call, issue))


def _described(call: Call, issue: Issue) -> Json:
    url, opening = f"{call.site.shapes.url(call.repository)}/issues/{issue.number}", issue.opening
    return {
        **identity(opening.id, url, "comments", "events", "html", "labels", "repository"),
        **dict.fromkeys(("assignee", "closed_at", "milestone")),
        **dict.fromkeys(("created_at", "updated_at"), opening.created_at),
        "number": issue.number,
        "title": issue.title,
        "state": issue.state,
        "body": opening.body,
        "user": call.site.shapes.user(opening.author),
        "labels": [],
        "locked": False,
        "comments": 0,
    }
