"""The stand-in's HTTP server: the API, git, and faults on demand."""

import gzip
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from demo.stand_in import actions_api, api, git_server, history_api  # noqa: F401 (some only add their routes)
from demo.stand_in.credentials import Credentials
from demo.stand_in.registration import Registrations
from demo.stand_in.routing import Reply, Request, answer, refusal
from demo.stand_in.shapes import Shapes
from demo.stand_in.site import Site

# Where Enterprise Server has its API, which catches a client that drops the prefix.
_API_ROOT = "/api/v3"


@dataclass
class Fault:
    """Befalls the next requests whose "VERB /path", or "GIT owner/name what", matches."""

    pattern: str
    # None: answer as usual.
    status: int | None = None
    message: str = "Server Error"
    headers: dict[str, str] = field(default_factory=dict)
    delay_s: float = 0
    # Carry out the request, and only then fail.
    after_storing: bool = False
    times: int = 1
    # For git: send only half of the answer.
    cut: bool = False
    # Hold the request until this is set.
    after: threading.Event | None = None


@dataclass(frozen=True)
class Exchange:
    request: Request
    reply: Reply
    at: float


class StandIn(Site):
    """Listens on a free loopback port while it is entered."""

    def __init__(self) -> None:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        origin = f"http://127.0.0.1:{self._server.server_port}"
        super().__init__(Shapes(origin + _API_ROOT, f"{origin}/git"))
        self.api_url = self.shapes.api_url
        self.credentials = Credentials()
        self.registrations = Registrations(self, self.credentials)
        self.faults: list[Fault] = []
        self.exchanges: list[Exchange] = []
        # The repository, what was asked for, and whether credentials came along.
        self.git_requests: list[tuple[str, str, bool]] = []
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Request, authorization: str) -> Reply:
        fault = self.next_fault(f"{request.verb} {request.path}")
        time.sleep(fault.delay_s)
        if fault.after:
            fault.after.wait()
        if fault.status is None or fault.after_storing:
            reply = answer(self, self.credentials, request, authorization)
        if fault.status is not None:
            reply = Reply(fault.status, {"message": fault.message}, fault.headers)
        self.exchanges.append(Exchange(request, reply, time.time()))
        return reply

    def next_fault(self, request_line: str) -> Fault:
        with self._lock:
            for fault in self.faults:
                if fault.times and re.search(fault.pattern, request_line):
                    fault.times -= 1
                    return fault
        return Fault("")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    stand_in: StandIn


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def _serve(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        if git := re.fullmatch(r"/git/(\d+)(?:\.git)?/(.+)", url.path):
            self._serve_git(int(git[1]), git[2], body)
            return
        reply = refusal(404, "Not Found")
        if registered := self.server.stand_in.registrations.answer(url, body):
            reply = registered
        elif url.path.startswith(_API_ROOT):
            path, query = url.path.removeprefix(_API_ROOT), dict(parse_qsl(url.query))
            request = Request(self.command, path, query, json.loads(body) if body else None)
            reply = self.server.stand_in.answer(request, self.headers["Authorization"] or "")
        text = b"" if reply.data is None else json.dumps(reply.data).encode()
        self._send(reply.status, text, {"Content-Type": "application/json", **reply.headers})

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _serve_git(self, repository_id: int, what: str, body: bytes) -> None:
        stand_in = self.server.stand_in
        [repository] = [each for each in stand_in.repositories if each.id == repository_id]
        # Not every request of a fetch carries its files.
        is_pack = b"done" in (body := gzip.decompress(body) if self._is_zipped else body)
        fault = stand_in.next_fault(f"GIT {repository.full_name} {'pack' if is_pack else what}")
        stand_in.closing.wait(fault.delay_s)
        if fault.status:
            self._send(fault.status, json.dumps({"message": fault.message}).encode(), fault.headers)
            return
        authorization = self.headers["Authorization"] or ""
        stand_in.git_requests.append((repository.full_name, what, bool(authorization)))
        status, content, headers = git_server.answer(
            stand_in, stand_in.credentials, repository, what, body, dict(self.headers)
        )
        self._send(status, content, headers, sent=len(content) // 2 if fault.cut else None)

    @property
    def _is_zipped(self) -> bool:
        return bool(self.headers["Content-Encoding"])

    def _send(
        self, status: int, body: bytes, headers: dict[str, str], sent: int | None = None
    ) -> None:
        # The client may have timed out, or been killed.
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[:sent])

    def log_message(self, format: str, *args: Any) -> None:
        pass
