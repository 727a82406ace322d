"""Tokens for the API. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from phasewatch.core.config.globs import covers_repository
from phasewatch.store.columns import Base, CreatedAt, Id


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    # Patterns such as owner/name or owner/*.
    repositories: Mapped[list[str]]
    can_write: Mapped[bool]
    created_at: Mapped[CreatedAt]
    revoked_at: Mapped[datetime | None]

    def covers(self, full_name: str) -> bool:
        return covers_repository(self.repositories, full_name)


def create(
    session: Session, name: str, repositories: Sequence[str], *, can_write: bool
) -> tuple[Token, str]:
    secret = "pw_" + secrets.token_urlsafe(32)
    token = Token(
        name=name, digest=_digest(secret), repositories=list(repositories), can_write=can_write
    )
    session.add(token)
    session.flush()
    return token, secret


def find(session: Session, secret: str) -> Token | None:
    return session.scalar(select(Token).filter_by(digest=_digest(secret), revoked_at=None))


def every(session: Session) -> list[Token]:
    return list(session.scalars(select(Token).order_by(Token.id)))


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a fast hash without a salt is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
