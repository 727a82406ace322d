"""GitHub's side of the manifest flow, in which the user confirms at once."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, urlencode
from uuid import uuid4

from demo.stand_in.credentials import Credentials
from demo.stand_in.routing import Reply, refusal
from demo.stand_in.site import Site
from demo.stand_in.state import Json


@dataclass
class Registrations:
    site: Site
    credentials: Credentials
    manifests: list[Json] = field(default_factory=list)
    _codes: set[str] = field(default_factory=set)

    def answer(self, url: SplitResult, body: bytes) -> Reply | None:
        """None if the request is about something else."""
        if re.fullmatch(r"(/organizations/[^/]+)?/settings/apps/new", url.path):
            self.manifests.append(
                manifest := json.loads(dict(parse_qsl(body.decode()))["manifest"])
            )
            self.site.hook.url = manifest["hook_attributes"]["url"]
            self._codes.add(code := uuid4().hex)
            query = urlencode({"code": code, **dict(parse_qsl(url.query))})
            return Reply(302, None, {"Location": f"{manifest['redirect_url']}?{query}"})
        if match := re.fullmatch(r"/api/v3/app-manifests/([^/]+)/conversions", url.path):
            if match[1] not in self._codes:
                return refusal(404, "Not Found")
            self._codes.remove(match[1])
            secrets = {
                "client_id": "Iv1.0",
                "client_secret": uuid4().hex,
                "webhook_secret": self.site.hook.secret,
                "pem": self.credentials.app_key_pem.decode(),
            }
            return Reply(201, self.site.shapes.app() | secrets)
        return None
