"""Calls to GitHub, with a token or as an App. Safe to share between threads."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from github import Auth
from jwt import PyJWTError

from phasewatch.core.errors import GitHubRefused, GitHubUnavailable, InputError
from phasewatch.frozen import frozen
from phasewatch.github.resources import Comment, User
from phasewatch.github.transport import ApiAnswer, Transport

# Git keeps using a token for a while after we hand it over.
_MIN_TOKEN_LIFE_S = 1800
_ACTIONS_LOGIN = "github-actions[bot]"


@frozen
class _Token:
    text: str
    expires_at: float


class GitHub:
    def __init__(self, transport: Transport, auth: Auth.Token | Auth.AppAuth | None) -> None:
        self._transport = transport
        self._auth = auth
        self._tokens: dict[int, _Token] = {}
        self._limited_until: dict[int | None, float] = {}

    @classmethod
    def with_token(cls, token: str | None, api_url: str, timeout_s: int = 15) -> Self:
        return cls(Transport(api_url.rstrip("/"), timeout_s), Auth.Token(token) if token else None)

    @classmethod
    def as_app(cls, app_id: str, key_file: Path, api_url: str, timeout_s: int = 15) -> Self:
        try:
            auth = Auth.AppAuth(app_id, key_file.read_text(encoding="utf-8-sig"))
            auth.create_jwt()
        except OSError as error:
            raise InputError(f"Cannot read the App's key {key_file}: {error.strerror}.") from None
        except (AssertionError, AttributeError, PyJWTError, TypeError, ValueError):
            raise InputError(
                f"{key_file} is not a private key. Use the .pem file from the App's settings page."
            ) from None
        return cls(Transport(api_url.rstrip("/"), timeout_s), auth)

    @property
    def is_app(self) -> bool:
        return isinstance(self._auth, Auth.AppAuth)

    def call(
        self, verb: str, url: str, body: Any = None, *, installation_id: int | None = None
    ) -> ApiAnswer:
        """Without an installation, an App speaks as itself."""
        if (wait_s := self._limited_until.get(installation_id, 0) - time.monotonic()) > 0:
            raise GitHubUnavailable("GitHub's rate limit has not ended yet.", wait_s)
        try:
            return self._authenticated(verb, url, body, installation_id)
        except GitHubUnavailable as error:
            if error.retry_after_s:
                self._limited_until[installation_id] = time.monotonic() + error.retry_after_s
            raise

    def _authenticated(
        self, verb: str, url: str, body: Any, installation_id: int | None
    ) -> ApiAnswer:
        if self._auth is None:
            raise GitHubRefused(
                "There are no GitHub credentials. Set PHASEWATCH_GITHUB_TOKEN, or an App's.", 401
            )
        if self.is_app and installation_id is not None:
            try:
                return self._send(self._installation_auth(installation_id), verb, url, body)
            except _Unauthorized:
                self.forget_token(installation_id)
                return self._send(self._installation_auth(installation_id), verb, url, body)
        return self._send(self._auth, verb, url, body)

    def _send(self, auth: Auth.Auth, verb: str, url: str, body: Any) -> ApiAnswer:
        try:
            return self._transport.send(auth, verb, url, body)
        except GitHubRefused as error:
            if error.status == 401:
                raise _Unauthorized(f"{error}. Check the GitHub credentials.") from error
            raise

    def token(self, installation_id: int | None) -> str | None:
        """A password for git."""
        if self.is_app:
            return self._installation_auth(installation_id).token if installation_id else None
        return self._auth.token if self._auth else None

    def forget_token(self, installation_id: int) -> None:
        self._tokens.pop(installation_id, None)

    def _installation_auth(self, installation_id: int) -> Auth.Token:
        token = self._tokens.get(installation_id)
        if token is None or token.expires_at - time.time() < _MIN_TOKEN_LIFE_S:
            made = self.call("POST", f"/app/installations/{installation_id}/access_tokens", {}).data
            expiry = made.get("expires_at")
            token = _Token(
                made["token"], datetime.fromisoformat(expiry).timestamp() if expiry else 0
            )
            self._tokens[installation_id] = token
        return Auth.Token(token.text)

    def own(self, comments: Iterable[Comment]) -> list[Comment]:
        """Those that these credentials wrote.

        A token that may not ask who it is belongs to GitHub Actions or, less often, to an App.
        """
        by_author: dict[str, list[Comment]] = {}
        for comment in comments:
            if comment.user and self._may_have_written(comment, comment.user):
                by_author.setdefault(comment.user.login, []).append(comment)
        return by_author.get(_ACTIONS_LOGIN) or next(iter(by_author.values()), [])

    def _may_have_written(self, comment: Comment, author: User) -> bool:
        if self._login:
            return author.login.lower() == self._login.lower()
        app = comment.performed_via_github_app
        if isinstance(self._auth, Auth.AppAuth) and app:
            return author.is_bot and str(app.id) == str(self._auth.app_id)
        return author.is_bot

    @cached_property
    def _login(self) -> str | None:
        """None for a token that may not ask, such as that of GitHub Actions."""
        try:
            me = self.call("GET", "/app" if self.is_app else "/user").data
        except GitHubRefused:
            return None
        return f"{me['slug']}[bot]" if me.get("slug") else me.get("login")


class _Unauthorized(GitHubUnavailable):
    """Work waits for new credentials, so that replacing a revoked token loses nothing."""


def each_item(get: Callable[[str], ApiAnswer], url: str) -> Iterator[Any]:
    """The items of a list, over all its pages."""
    page: str | None = url
    while page:
        answer = get(page)
        yield from answer.data or ()
        page = answer.next_page
