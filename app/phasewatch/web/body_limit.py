"""Refuses a large request to the API before it is read."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from phasewatch.web.problems import problem

MAX_BODY_BYTES = 32 << 20
# FastAPI reads a body before it looks at the token, so an anonymous caller gets less room.
_MAX_ANONYMOUS_BYTES = 1 << 20


class LimitBodies:
    def __init__(self, app: ASGIApp, exempt: str) -> None:
        self._app = app
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and scope["path"] != self._exempt:
            headers = Headers(scope=scope)
            limit = MAX_BODY_BYTES if "authorization" in headers else _MAX_ANONYMOUS_BYTES
            if "transfer-encoding" in headers:
                answer = problem(411, "Send the body with a Content-Length.")
            elif int(headers.get("content-length") or 0) > limit:
                answer = problem(413, f"The body is larger than the limit of {limit >> 20} MiB.")
        await answer(scope, receive, send)
