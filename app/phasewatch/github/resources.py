"""The fields that we use of GitHub's objects, which are alike in webhooks and in the API."""

from typing import Annotated

from pydantic import Field, StringConstraints

from phasewatch.core.records import Record, Text, Time

Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
GitHubId = Annotated[int, Field(ge=0, lt=2**63)]
IssueNumber = Annotated[int, Field(ge=0, lt=2**31)]


class Identified(Record):
    id: GitHubId


class User(Record):
    login: Text = ""
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class RepositoryInfo(Identified):
    full_name: Annotated[str, StringConstraints(pattern=r"^[\w.-]+/[\w.-]+$")]
    private: bool | None = None
    clone_url: Text | None = None
    default_branch: Text | None = None


class RepositoryName(Record):
    id: GitHubId | None = None
    full_name: Text | None = None
    pushed_at: Time | None = None


class BranchInfo(Record):
    ref: Text = ""
    # None once a fork is deleted.
    repo: RepositoryName | None = None


class Head(BranchInfo):
    sha: Sha


class Label(Record):
    name: Text


class PullRequestInfo(Record):
    number: IssueNumber
    head: Head
    base: BranchInfo
    state: str = "open"
    title: Text = ""
    draft: bool = False
    user: User | None = None
    labels: list[Label] = []
    updated_at: Time | None = None

    def is_fork_of(self, github_id: int | None, full_name: str) -> bool:
        """Anything that is not clearly the repository itself counts as a fork."""
        head, base = self.head.repo, self.base.repo
        if head is None or (head.id is None and head.full_name is None):
            return True
        own_names = (None, full_name, base and base.full_name)
        return head.id not in (None, github_id) or head.full_name not in own_names


class Comment(Identified):
    body: Text | None = None
    user: User | None = None
    performed_via_github_app: Identified | None = None
    issue_url: Text = ""
    html_url: Text = ""
    created_at: Time | None = None
    updated_at: Time | None = None
