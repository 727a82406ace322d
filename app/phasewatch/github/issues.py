"""The issues that the bot opens."""

from datetime import datetime

from phasewatch.github.comments import MAX_COMMENT_BYTES, cut_to_bytes, marker, name_of
from phasewatch.github.repository import RepositoryClient
from phasewatch.github.resources import Comment


def open_issue(
    client: RepositoryClient, title: str, body: str, *, name: str, made_since: datetime | None
) -> None:
    """With `made_since`, an earlier try may have opened it. One that was opened twice is closed."""
    numbers = []
    if made_since:
        since = made_since.strftime("%Y-%m-%dT%H:%M:%SZ")
        listed = {each["id"]: each for each in client.items("/issues", state="all", since=since)}
        marked = [e for e in map(Comment.model_validate, listed.values()) if name_of(e) == name]
        numbers = sorted(int(listed[each.id]["number"]) for each in client.github.own(marked))
    for number in numbers[1:]:
        client.call("PATCH", f"/issues/{number}", {"state": "closed"})
    if not numbers:
        text = f"{cut_to_bytes(body.rstrip(), MAX_COMMENT_BYTES)}\n\n{marker(name)}"
        client.call("POST", "/issues", {"title": title, "body": text})
