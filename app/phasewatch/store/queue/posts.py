"""The outbox: what is yet to be written to GitHub."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasewatch.store.models import Post, PostKind
from phasewatch.store.queue import leases


def find(session: Session, repository_id: int, kind: PostKind, key: str) -> Post | None:
    return session.scalar(select(Post).filter_by(repository_id=repository_id, kind=kind, key=key))


def request(session: Session, repository_id: int, kind: PostKind, key: str, **content: Any) -> None:
    """Have it sent, or sent again. The caller holds the repository's lock."""
    post = find(session, repository_id, kind, key)
    if post is None:
        leases.make_due(
            session, Post(repository_id=repository_id, kind=kind, key=key, content=content)
        )
        return
    post.content = content
    post.version += 1
    if post.due_at is None:
        leases.make_due(session, post)


def due(session: Session) -> list[int]:
    # Somebody is watching for the answer to a command, so those go first.
    is_answer = Post.kind.in_([PostKind.REACTION, PostKind.REPLY])
    return leases.due_ids(session, Post, is_answer) or leases.due_ids(session, Post)
