"""Takes a REST request to its route, once the caller and the repository are known."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlencode

from demo.stand_in.credentials import Caller, Credentials
from demo.stand_in.site import Site
from demo.stand_in.state import Comment, PullRequest, Repository

_MAX_COMMENT_LENGTH = 65_536
_REPOSITORY_ROOT = re.compile(r"/repos/(?P<name>[^/]+/[^/]+)|/repositories/(?P<id>\d+)")
REPO = "/repos/{owner}/{repo}"


@dataclass
class Reply(Exception):
    """Returned by a route, or raised from below it."""

    status: int
    data: Any = None
    headers: dict[str, str] = field(default_factory=dict)


def refusal(status: int, message: str) -> Reply:
    return Reply(status, {"message": message, "documentation_url": "https://docs.github.com/rest"})


@dataclass
class Request:
    verb: str
    path: str
    query: dict[str, str]
    body: Any
    # The path as GitHub's description spells it, once it is routed.
    template: str | None = None


@dataclass(frozen=True)
class Call:
    site: Site
    credentials: Credentials
    request: Request
    caller: Caller
    addressed: Repository | None

    @property
    def repository(self) -> Repository:
        assert self.addressed
        return self.addressed

    def pull(self, number: str) -> PullRequest:
        if pull := self.repository.pull_requests.get(int(number)):
            return pull
        raise refusal(404, "Not Found")

    def comment(self, comment_id: str) -> tuple[PullRequest, Comment]:
        for pull in self.repository.pull_requests.values():
            for comment in pull.comments:
                if comment.id == int(comment_id):
                    return pull, comment
        raise refusal(404, "Not Found")

    def comment_text(self) -> str:
        text: str = self.request.body["body"]
        if len(text) > _MAX_COMMENT_LENGTH:
            raise refusal(422, "Body is too long (maximum is 65536 characters)")
        return text

    def page(self, items: Sequence[Any], by: str = "page") -> Reply:
        query = self.request.query
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get(by, 1))
        reply = Reply(200, items[(number - 1) * size : number * size])
        if number * size < len(items):
            url = f"{self.site.shapes.api_url}{self.request.path}"
            following = urlencode(query | {by: str(number + 1)})
            reply.headers["Link"] = f'<{url}?{following}>; rel="next"'
        return reply


Route = Callable[..., Reply]
ROUTES: list[tuple[str, str, Route]] = []


def route(verb: str, template: str) -> Callable[[Route], Route]:
    def register(function: Route) -> Route:
        ROUTES.append((verb, template, function))
        return function

    return register


def answer(site: Site, credentials: Credentials, request: Request, authorization: str) -> Reply:
    caller = credentials.identify(authorization)
    if caller is None:
        return refusal(401, "Bad credentials")
    try:
        repository, path = _addressed(site, request, caller)
        for verb, template, function in ROUTES:
            pattern = re.sub(
                r"{\w+}", "([^/]+)", template.removeprefix(REPO).replace("{ref}", "(.+)")
            )
            fits = verb == request.verb and template.startswith(REPO) == bool(repository)
            if fits and (match := re.fullmatch(pattern, path)):
                request.template = template
                if caller.is_app != (template.startswith("/app") or path == "/installation"):
                    return refusal(401, "Bad credentials")
                call = Call(site, credentials, request, caller, repository)
                return function(call, *map(unquote, match.groups()))
    except Reply as reply:
        return reply
    return refusal(404, "Not Found")


def _addressed(site: Site, request: Request, caller: Caller) -> tuple[Repository | None, str]:
    root = _REPOSITORY_ROOT.match(request.path)
    if root is None:
        return None, request.path
    rest = request.path[root.end() :]
    for each in site.repositories:
        if caller.installation_id and caller.installation_id != each.installation_id:
            continue
        if caller.installation_id and not each.installed:
            raise refusal(401, "Bad credentials")
        if each.full_name == root["name"] or str(each.id) == root["id"]:
            return each, rest
        if root["name"] in each.former_names:
            url = f"{site.shapes.api_url}/repositories/{each.id}{rest}"
            url += f"?{urlencode(request.query)}" if request.query else ""
            moved = {"message": "Moved Permanently", "url": url}
            raise Reply(301 if request.verb == "GET" else 307, moved, {"Location": url})
    raise refusal(404, "Not Found")
