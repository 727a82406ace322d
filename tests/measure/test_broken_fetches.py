import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from phasewatch.core.errors import GitUnavailable
from phasewatch_workers.measure.git.fetching import FetchRefused
from phasewatch_workers.measure.git.mirror import Mirror


@contextmanager
def git_server(status, answer=b""):
    """It greets as git does, and then gives this one answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, "advertisement", b"000eversion 2\n000cls-refs\n000afetch\n0000")

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.reply(status, "result", answer)

        def reply(self, code, kind, body):
            self.send_response(code if status == 200 else status)
            self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/toy"
        finally:
            server.shutdown()


@pytest.mark.parametrize("number", [403, 404])
def test_a_count_of_missing_bytes_is_no_http_status(tmp_path, number):
    mirror = Mirror(tmp_path, "toy")
    with git_server(200, b"%04xx" % (number + 5)) as url, pytest.raises(GitUnavailable) as raised:
        mirror.obtain(url, "main", None)
    assert f"error: {number} bytes" in str(raised.value.__cause__)

    with git_server(number) as url, pytest.raises(FetchRefused) as raised:
        mirror.obtain(url, "main", None)
    assert raised.value.is_about_access == (number == 403)
