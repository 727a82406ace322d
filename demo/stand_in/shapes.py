"""The stand-in's state as JSON, with every field that GitHub's description requires."""

from dataclasses import dataclass
from zlib import crc32

from demo.stand_in.state import APP_ID, APP_LOGIN, APP_SLUG, Comment, Json, PullRequest, Repository

_LONG_AGO = "2020-01-01T00:00:00Z"


def _words(text: str) -> list[str]:
    return text.split()


_USER_LINKS = _words(
    "avatar events followers following gists html organizations received_events repos starred "
    "subscriptions"
)
_REPOSITORY_LINKS = _words(
    "archive assignees blobs branches collaborators comments commits compare contents contributors "
    "deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment "
    "issue_events issues keys labels languages merges milestones notifications pulls releases ssh "
    "stargazers statuses subscribers subscription svn tags teams trees"
)
_REPOSITORY_COUNTS = _words(
    "forks forks_count network_count open_issues open_issues_count size stargazers_count "
    "subscribers_count watchers watchers_count"
)
_REPOSITORY_FLAGS = _words(
    "archived disabled fork has_discussions has_downloads has_issues has_pages has_projects "
    "has_wiki"
)
_PULL_LINKS = _words("comments commits html issue review_comment review_comments statuses")
_REACTIONS = _words("total_count +1 -1 laugh confused heart hooray eyes rocket")


def identity(number: int, url: str, *links: str) -> Json:
    own = {"id": number, "node_id": f"N_{number}", "url": url}
    return own | {f"{name}_url": f"{url}/{name}" for name in links}


def _times(created_at: str = _LONG_AGO, updated_at: str = _LONG_AGO) -> Json:
    return {"created_at": created_at, "updated_at": updated_at}


@dataclass(frozen=True)
class Shapes:
    api_url: str
    git_url: str

    def user(self, login: str) -> Json:
        url = f"{self.api_url}/users/{login.removesuffix('[bot]')}"
        kind = "Bot" if login.endswith("[bot]") else "User"
        return identity(crc32(login.encode()), url, *_USER_LINKS) | {
            "login": login,
            "type": kind,
            "gravatar_id": "",
            "site_admin": False,
        }

    def profile(self, login: str) -> Json:
        return {
            **self.user(login),
            **_times(),
            **dict.fromkeys(_words("bio blog company email hireable location name")),
            **dict.fromkeys(_words("followers following public_gists public_repos"), 0),
        }

    def app(self) -> Json:
        url = f"{self.api_url}/apps/{APP_SLUG}"
        return {
            **identity(APP_ID, url, "external", "html"),
            **_times(),
            "slug": APP_SLUG,
            "name": APP_SLUG,
            "description": None,
            "owner": self.user("operator"),
            "permissions": {},
            "events": [],
        }

    def installation(self, repository: Repository) -> Json:
        url = f"{self.api_url}/app/installations/{repository.installation_id}"
        owner = repository.full_name.partition("/")[0]
        # The description wants it to be a user and an enterprise at once.
        account = self.user(owner) | _times() | {"name": owner, "slug": owner}
        return {
            **identity(repository.installation_id, url, "access_tokens", "html", "repositories"),
            **_times(),
            **dict.fromkeys(("single_file_name", "suspended_by", "suspended_at")),
            "app_id": APP_ID,
            "app_slug": APP_SLUG,
            "account": account,
            "target_id": account["id"],
            "target_type": "User",
            "repository_selection": "selected",
            "permissions": {},
            "events": [],
        }

    def url(self, repository: Repository) -> str:
        return f"{self.api_url}/repos/{repository.full_name}"

    def repository(self, repository: Repository) -> Json:
        owner, _, name = repository.full_name.partition("/")
        return {
            **identity(repository.id, self.url(repository), *_REPOSITORY_LINKS),
            **_times(repository.created_at, repository.created_at),
            **dict.fromkeys(_REPOSITORY_COUNTS, 0),
            **dict.fromkeys(_REPOSITORY_FLAGS, False),
            **dict.fromkeys(_words("description homepage language license mirror_url")),
            "name": name,
            "full_name": repository.full_name,
            "owner": self.user(owner),
            "private": repository.private,
            "visibility": "private" if repository.private else "public",
            "topics": [],
            "default_branch": repository.default_branch,
            "clone_url": f"{self.git_url}/{repository.id}",
            "pushed_at": repository.pushed_at or repository.created_at,
        }

    def pull_request(self, pull: PullRequest) -> Json:
        url = f"{self.url(pull.repository)}/pulls/{pull.number}"
        return {
            **identity(pull.id, url, "diff", "patch", *_PULL_LINKS),
            **self._issue_fields(pull),
            **dict.fromkeys(_words("auto_merge merge_commit_sha mergeable merged_at merged_by")),
            **dict.fromkeys(_words("additions changed_files commits deletions review_comments"), 0),
            "_links": {name: {"href": url} for name in ("self", *_PULL_LINKS)},
            "head": self._branch(pull.head_repository, pull.head_branch, pull.head_sha),
            "base": self._branch(pull.repository, pull.base_branch, pull.base_sha),
            "merged": bool(pull.landed),
            "merged_at": pull.updated_at if pull.landed else None,
            "mergeable_state": "unknown",
            "maintainer_can_modify": False,
            "requested_reviewers": [],
            "requested_teams": [],
        }

    def issue(self, pull: PullRequest) -> Json:
        url = f"{self.url(pull.repository)}/issues/{pull.number}"
        links = {f"{name}_url": url for name in ("html", "diff", "patch")}
        return {
            **identity(pull.id, url, "comments", "events", "html", "labels", "repository"),
            **self._issue_fields(pull),
            "reactions": {"url": url, **dict.fromkeys(_REACTIONS, 0)},
            "pull_request": {"url": url, "merged_at": None, **links},
        }

    def comment(self, pull: PullRequest, comment: Comment) -> Json:
        url = f"{self.url(pull.repository)}/issues/comments/{comment.id}"
        return {
            **identity(comment.id, url, "html"),
            **_times(comment.created_at, comment.updated_at),
            "issue_url": f"{self.url(pull.repository)}/issues/{pull.number}",
            "body": comment.body,
            "user": self.user(comment.author),
            # Whatever the author may do: this field is no permission.
            "author_association": "MEMBER",
            "performed_via_github_app": self.app() if comment.author == APP_LOGIN else None,
            "reactions": {"url": url, **dict.fromkeys(_REACTIONS, 0)},
        }

    def check_run(self, repository: Repository, run: Json) -> Json:
        url = f"{self.url(repository)}/check-runs/{run['id']}"
        output = {"text": None, "annotations_url": url, **run["output"]}
        output["annotations_count"] = len(output.pop("annotations", ()))
        return {
            **identity(run["id"], url, "html"),
            **dict.fromkeys(_words("completed_at conclusion details_url started_at")),
            **{key: value for key, value in run.items() if key != "actions"},
            "output": output,
            "check_suite": {"id": repository.id},
            "app": self.app(),
            "pull_requests": [],
        }

    def status(self, repository: Repository, status: Json) -> Json:
        return {
            **identity(status["id"], f"{self.url(repository)}/statuses/{status['sha']}", "avatar"),
            **_times(),
            **{key: status.get(key) for key in ("state", "description", "target_url", "context")},
            "creator": None,
        }

    def commit(self, repository: Repository, sha: str, login: str) -> Json:
        url = f"{self.url(repository)}/commits/{sha}"
        nobody = {"author": None, "committer": None}
        details = {"url": url, "message": "", "comment_count": 0, "tree": {"sha": sha, "url": url}}
        return identity(0, url, "html", "comments") | {
            "sha": sha,
            "commit": details | nobody,
            "author": self.user(login),
            "committer": None,
            "parents": [],
        }

    def _issue_fields(self, pull: PullRequest) -> Json:
        return {
            **_times(pull.created_at, pull.updated_at),
            **dict.fromkeys(_words("active_lock_reason assignee body closed_at milestone")),
            "number": pull.number,
            "title": pull.title,
            "user": self.user(pull.author),
            "state": pull.state,
            "draft": pull.draft,
            "labels": [self.label(name) for name in pull.labels],
            "comments": len(pull.comments),
            "locked": False,
            "assignees": [],
            "author_association": "MEMBER",
        }

    def label(self, name: str) -> Json:
        return {
            **identity(crc32(name.encode()), f"{self.api_url}/labels"),
            **dict.fromkeys(("archived_at", "archived_by")),
            "description": "",
            "name": name,
            "color": "ededed",
            "default": False,
        }

    def _branch(self, repository: Repository | None, name: str, sha: str) -> Json:
        if repository is None:
            return {"ref": name, "sha": sha, "label": None, "user": None, "repo": None}
        described = self.repository(repository)
        owner = described["owner"]
        label = f"{owner['login']}:{name}"
        return {"ref": name, "sha": sha, "label": label, "user": owner, "repo": described}
