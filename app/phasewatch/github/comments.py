"""The bot's comments on a pull request. Needs no database."""

import re

from phasewatch.core.errors import GitHubRefused
from phasewatch.frozen import frozen
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment

MARKER_START = "<!-- phasewatch"
MAX_COMMENT_BYTES = 65_000


@frozen
class Posted:
    id: int
    created: bool


def put_comment(
    client: RepositoryClient,
    number: int,
    body: str,
    *,
    name: str = "report",
    known_id: int | None = None,
    create: bool = True,
) -> Posted | None:
    """Make the bot's one comment of this `name` read `body`. Safe to repeat after any failure.

    With `create` false, only a comment that is already there is updated.
    """
    content = {"body": f"{cut_to_bytes(body.rstrip(), MAX_COMMENT_BYTES)}\n\n{marker(name)}"}
    if known_id and _edit_unless_deleted(client, known_id, content):
        return Posted(known_id, created=False)
    ours = own_comments(client, number, name)
    # A POST that timed out can still land after its repeat. These were just listed, so a 404 is
    # more likely GitHub's slip than a deletion, and is left to the next try.
    for duplicate in ours[1:]:
        client.call("DELETE", f"/issues/comments/{duplicate.id}")
    if ours:
        if ours[0].body != content["body"]:
            client.call("PATCH", f"/issues/comments/{ours[0].id}", content)
        return Posted(ours[0].id, created=False)
    if not create:
        return None
    return Posted(client.call("POST", f"/issues/{number}/comments", content)["id"], created=True)


def marker(name: str) -> str:
    return f"{MARKER_START} {name} -->"


def own_comments(client: RepositoryClient, number: int, name: str) -> list[Comment]:
    """Anybody can copy the marker, so the author has to match too."""
    comments = map(Comment.model_validate, client.items(f"/issues/{number}/comments"))
    return client.github.own(comment for comment in comments if name_of(comment) == name)


def name_of(comment: Comment) -> str | None:
    """By its last marker. Those before it hold what the Action remembers."""
    names = re.findall(rf"^{MARKER_START} (.*) -->\r?$", comment.body or "", re.MULTILINE)
    return names[-1] if names else None


def react(client: RepositoryClient, comment_id: int, emoji: str) -> None:
    client.call("POST", f"/issues/comments/{comment_id}/reactions", {"content": emoji})


def cut_to_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _edit_unless_deleted(
    client: RepositoryClient, comment_id: int, content: dict[str, str]
) -> bool:
    try:
        client.call("PATCH", f"/issues/comments/{comment_id}", content)
    except GitHubRefused as error:
        if error.status in (404, 410):
            return False
        raise
    return True
