"""Refuses a request that is too large, before it costs memory or time."""

from urllib.parse import unquote_plus

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phasewatch.jobs.service import Service
from phasewatch.report.text_safety import printable, shorten
from phasewatch.store import tokens
from phasewatch.store.database import UNAVAILABLE
from phasewatch.web.dependencies import MAX_TEXT_LENGTH, UNKNOWN_TOKEN
from phasewatch.web.problems import DATABASE_AWAY, problem

MAX_BODY_BYTES = 32 << 20
# FastAPI parses a body before it looks at the token, so only a small one gets that far unasked.
_MAX_UNCHECKED_BYTES = 1 << 20
# Parsed, a body of empty objects takes 40 times its size. 32 MiB of real rows have 2 million.
_MAX_VALUES = 4_000_000
# One percent-encoded character can take 12 bytes.
_MAX_ADDRESS_BYTES = 64 << 10


class LimitRequests:
    def __init__(self, app: ASGIApp, service: Service, own_body_limit: str) -> None:
        """`own_body_limit` is the path of a route that reads its body itself."""
        self._app, self._service, self._own_body_limit = app, service, own_body_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            answer = _refusal_of_address(scope) or answer
            if answer is self._app and scope["path"] != self._own_body_limit:
                answer = await self._refusal_of_body(Headers(scope=scope)) or answer
                receive = _counting_values(receive)
        await answer(scope, receive, send)

    async def _refusal_of_body(self, headers: Headers) -> ASGIApp | None:
        if "transfer-encoding" in headers:
            return problem(411, "Send the body with a Content-Length.")
        size = int(headers.get("content-length") or 0)
        if size <= _MAX_UNCHECKED_BYTES:
            return None
        if size > MAX_BODY_BYTES:
            return problem(413, f"The body is larger than the limit of {MAX_BODY_BYTES >> 20} MiB.")
        if "authorization" not in headers:
            limit = _MAX_UNCHECKED_BYTES >> 20
            return problem(413, f"Without a token, the body may have at most {limit} MiB.")
        return await run_in_threadpool(self._refusal_of_token, headers["authorization"])

    def _refusal_of_token(self, authorization: str) -> ASGIApp | None:
        try:
            with self._service.database.reading() as session:
                token = tokens.find(session, authorization.partition(" ")[2].strip())
        except UNAVAILABLE:
            return problem(503, DATABASE_AWAY, {"Retry-After": "5"})
        if token is None:
            return problem(401, UNKNOWN_TOKEN, {"WWW-Authenticate": "Bearer"})
        return None if token.can_write else problem(403, "This token may not change anything.")


def _refusal_of_address(scope: Scope) -> ASGIApp | None:
    query = scope["query_string"].decode(errors="replace")
    if len(query) + len(scope["path"]) > _MAX_ADDRESS_BYTES:
        return problem(414, f"The address is longer than {_MAX_ADDRESS_BYTES >> 10} KiB.")
    for name, _, value in (each.partition("=") for each in query.split("&")):
        if len(unquote_plus(value)) > MAX_TEXT_LENGTH:
            cause = f"It is longer than {MAX_TEXT_LENGTH:,} characters."
            return problem(422, f"{shorten(printable(name))}: {cause}")
    return None


def _counting_values(receive: Receive) -> Receive:
    values = 0

    async def counted() -> Message:
        nonlocal values
        message = await receive()
        # In JSON, one of these comes before each value but the first.
        values += sum(map(message.get("body", b"").count, b",[{"))
        if values > _MAX_VALUES:
            raise HTTPException(413, f"The body has more than {_MAX_VALUES:,} values.")
        return message

    return counted
