"""What we read from one repository."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote, urlencode

from phasewatch.core.errors import GitHubRefused
from phasewatch.github.client import GitHub, each_item
from phasewatch.github.resources import Comment, PullRequestInfo, RepositoryInfo
from phasewatch.github.transport import ApiAnswer

_MAX_TAGS = 2000


class RepositoryClient:
    def __init__(self, github: GitHub, full_name: str, installation_id: int | None = None) -> None:
        self.github = github
        self._root = f"/repos/{full_name}"
        self._given_installation_id = installation_id

    @cached_property
    def _installation_id(self) -> int | None:
        if not self.github.is_app:
            return None
        if self._given_installation_id:
            return self._given_installation_id
        return int(self.github.call("GET", f"{self._root}/installation").data["id"])

    def call(self, verb: str, path: str, body: Any = None) -> Any:
        """`path` starts below the repository, as in /issues/1/comments."""
        url = self._root + path
        return self.github.call(verb, url, body, installation_id=self._installation_id).data

    def get(self, path: str, **query: Any) -> Any:
        """None if there is no such thing."""
        return self._get_if_there(self._root + path + (f"?{urlencode(query)}" if query else ""))

    def items(self, path: str, **query: Any) -> Iterator[Any]:
        return each_item(self._get, f"{self._root}{path}?{urlencode({'per_page': 100, **query})}")

    def _get(self, url: str) -> ApiAnswer:
        return self.github.call("GET", url, installation_id=self._installation_id)

    def _get_if_there(self, url: str) -> Any:
        try:
            return self._get(url).data
        except GitHubRefused as error:
            if error.status in (404, 410):
                return None
            raise

    def git_token(self) -> str | None:
        return self.github.token(self._installation_id)

    def forget_git_token(self) -> None:
        if self._installation_id:
            self.github.forget_token(self._installation_id)

    def describe(self, github_id: int) -> RepositoryInfo | None:
        """The repository as it is now, whatever it has been renamed to."""
        for url in (f"/repositories/{github_id}", self._root):
            if (found := self._get_if_there(url)) and found.get("id") == github_id:
                return RepositoryInfo.model_validate(found)
        return None

    def pull_request(self, number: int) -> PullRequestInfo | None:
        found = self.get(f"/pulls/{number}")
        return PullRequestInfo.model_validate({"number": number} | found) if found else None

    def pull_request_that_merged(self, sha: str) -> int | None:
        """An open pull request that merely contains the commit is not the one."""
        found = self.get(f"/commits/{sha}/pulls") or []
        merged = (each for each in found if each.get("merged_at") or each.get("state") == "closed")
        best = min(merged, key=lambda each: not each.get("merged_at"), default=None)
        return int(best["number"]) if best else None

    def open_pull_requests(self) -> list[PullRequestInfo]:
        return [PullRequestInfo.model_validate(each) for each in self.items("/pulls", state="open")]

    def comments_since(self, since: datetime) -> list[Comment]:
        found = self.items("/issues/comments", since=since.strftime("%Y-%m-%dT%H:%M:%SZ"))
        return [Comment.model_validate(each) for each in found]

    def branch_tip(self, branch: str) -> str | None:
        found = self.get(f"/git/ref/heads/{quote(branch)}")
        return found["object"]["sha"] if found else None

    def tags(self) -> dict[str, str]:
        """Each one's commit."""
        found = islice(self.items("/tags"), _MAX_TAGS)
        return {each["name"]: each["commit"]["sha"] for each in found}

    def can_write(self, login: str) -> bool:
        # A comment's author_association says nothing about what its author may do.
        found = self.get(f"/collaborators/{quote(login, safe='')}/permission") if login else None
        return found is not None and found.get("permission") in ("admin", "maintain", "write")

    def has_contributed(self, login: str) -> bool:
        """Whether the default branch has a commit of theirs."""
        return bool(login and self.get("/commits", author=login, per_page=1))
