"""A page on this machine that sends a browser to GitHub, and receives the new App from it."""

import json
import os
import re
import secrets
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import typer

from phasewatch.core.errors import InputError, PhasewatchError
from phasewatch.github.app import RegisteredApp, form_url, manifest, redeem
from phasewatch.report.templating import render

_KEY_FILE, _SETTINGS_FILE = "phasewatch.pem", "phasewatch.env"


class Registration:
    def __init__(self, public_url: str, api_url: str, organization: str | None, out: Path) -> None:
        self._public_url, self._api_url = _address(public_url), _address(api_url)
        self._organization = organization.strip() if organization else None
        self._out = out.absolute()
        # Without it, a web page or another user of this machine could hand us an App of theirs.
        self._state = secrets.token_urlsafe(24)
        self._origin = ""
        self._app: RegisteredApp | None = None
        self._redeeming, self._done = threading.Lock(), threading.Event()

    def run(self, port: int) -> None:
        self._prepare_folder()
        try:
            server = _Server(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from error
        server.registration, self._origin = self, f"http://127.0.0.1:{server.server_port}"
        typer.echo(f"Open this in a browser: {self._origin}/?state={self._state}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._done.wait()
        assert self._app
        typer.echo(f"The App's key and settings are in {self._out}.")
        typer.echo(f"Now install it on your repositories: {_install_url(self._app)}")

    def page(self, query: dict[str, str]) -> tuple[int, dict[str, str]]:
        """The status, and what the page shows."""
        if not secrets.compare_digest(query.get("state", "").encode(), self._state.encode()):
            return 403, {"problem": "Open the address that `phasewatch register` printed."}
        if "code" not in query:
            # An App's name is unique on GitHub, where the user can still change it.
            name = f"{self._organization or secrets.token_hex(3)} phasewatch"[:34]
            return 200, {
                "form_url": form_url(self._api_url, self._organization, self._state),
                "manifest": json.dumps(manifest(name, self._public_url, f"{self._origin}/done")),
            }
        with self._redeeming:
            try:
                self._app = self._app or redeem(self._api_url, query["code"])
                self._save(self._app)
            except (PhasewatchError, OSError) as error:
                typer.echo(f"phasewatch: {error} Reload the page to try again.", err=True)
                return 502, {"problem": f"{error} Reload this page to try again."}
        return 200, {"install_url": _install_url(self._app)}

    def finish(self) -> None:
        self._done.set()

    def _prepare_folder(self) -> None:
        """Before the App exists, since GitHub hands out its key only once."""
        try:
            self._out.mkdir(mode=0o700, parents=True, exist_ok=True)
            if any(self._out.iterdir()):
                raise InputError(f"{self._out} is not empty. Name a new folder with --out.")
            self._out.chmod(0o700)
        except OSError as error:
            raise InputError(f"Cannot use {self._out}: {error.strerror}.") from error

    def _save(self, app: RegisteredApp) -> None:
        settings = {
            "GITHUB_APP_ID": str(app.id),
            "GITHUB_PRIVATE_KEY_FILE": str(self._out / _KEY_FILE),
            "GITHUB_API_URL": self._api_url,
            "WEBHOOK_SECRET": app.webhook_secret.get_secret_value(),
            "PUBLIC_URL": self._public_url,
        }
        lines = [f"PHASEWATCH_{name}={shlex.quote(value)}\n" for name, value in settings.items()]
        # The folder keeps others out. The key stays readable for a container's own user.
        for name, text, mode in (
            (_KEY_FILE, app.pem.get_secret_value(), 0o644),
            (_SETTINGS_FILE, "".join(lines), 0o600),
        ):
            (self._out / name).write_text(text, encoding="utf-8")
            os.chmod(self._out / name, mode)


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s?#]+[^\s?#]*", url := url.strip(), re.IGNORECASE):
        raise InputError(f"{url!r} is not an address such as https://perf.example.com.")
    return url.rstrip("/").removesuffix("/webhooks/github")


def _install_url(app: RegisteredApp) -> str:
    return f"{app.html_url}/installations/new"


class _Server(ThreadingHTTPServer):
    registration: Registration


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        registration = self.server.registration
        status, shown = registration.page(dict(parse_qsl(urlsplit(self.path).query)))
        body = render("register.html.j2", shown=shown).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)
        finally:
            if "install_url" in shown:
                registration.finish()

    def log_message(self, format: str, *args: Any) -> None:
        pass
