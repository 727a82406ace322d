"""The bot's comments on a pull request. Needs no database."""

from dataclasses import dataclass

from phasewatch.core.errors import GitHubRefused
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment

MARKER_START = "<!-- phasewatch"
MAX_COMMENT_BYTES = 65_000


@dataclass(frozen=True)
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
    if known_id and _unless_deleted(client, "PATCH", known_id, content):
        return Posted(known_id, created=False)
    ours = [comment.id for comment in own_comments(client, number, name)]
    # A POST that timed out can still land after its repeat.
    for duplicate_id in ours[1:]:
        _unless_deleted(client, "DELETE", duplicate_id)
    if ours and _unless_deleted(client, "PATCH", ours[0], content):
        return Posted(ours[0], created=False)
    if not create:
        return None
    return Posted(client.call("POST", f"/issues/{number}/comments", content)["id"], created=True)


def marker(name: str) -> str:
    return f"{MARKER_START} {name} -->"


def own_comments(client: RepositoryClient, number: int, name: str) -> list[Comment]:
    """Anybody can copy the marker, so the author has to match too."""
    comments = map(Comment.model_validate, client.items(f"/issues/{number}/comments"))
    return client.github.own(
        comment for comment in comments if marker(name) in (comment.body or "").splitlines()
    )


def react(client: RepositoryClient, comment_id: int, emoji: str) -> None:
    client.call("POST", f"/issues/comments/{comment_id}/reactions", {"content": emoji})


def cut_to_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _unless_deleted(
    client: RepositoryClient, verb: str, comment_id: int, content: dict[str, str] | None = None
) -> bool:
    try:
        client.call(verb, f"/issues/comments/{comment_id}", content)
    except GitHubRefused as error:
        if error.status in (404, 410):
            return False
        raise
    return True
