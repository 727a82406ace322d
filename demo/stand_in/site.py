"""What people do on GitHub, and the webhooks that it causes."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from demo.stand_in.hook import Delivery, Hook
from demo.stand_in.shapes import Shapes
from demo.stand_in.state import NO_COMMIT, Comment, Json, PullRequest, Repository


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Site:
    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.hook = Hook()
        self.repositories: list[Repository] = []
        # GitHub's times are whole seconds. Add to this to set two events apart without waiting.
        self.clock_ahead_s = 0

    def now(self) -> str:
        return timestamp(time.time() + self.clock_ahead_s)

    def add_repository(self, full_name: str, folder: Path, *, private: bool = False) -> Repository:
        """`folder` is a git repository, which the stand-in serves over HTTP."""
        self.repositories.append(Repository(full_name, folder, self.now(), private))
        return self.repositories[-1]

    def open_pull_request(
        self,
        repository: Repository,
        sha: str,
        *,
        title: str = "A change",
        author: str = "maintainer",
        fork: bool = False,
        base: str | None = None,
        draft: bool = False,
        labels: tuple[str, ...] = (),
    ) -> PullRequest:
        number, base = len(repository.pull_requests) + 1, base or repository.default_branch
        head_repository = repository
        if fork:
            name = repository.full_name.partition("/")[2]
            head_repository = Repository(f"{author}/{name}", repository.folder, self.now())
        pull = repository.pull_requests[number] = PullRequest(
            repository=repository,
            number=number,
            title=title,
            author=author,
            head_sha=sha,
            head_branch=f"change-{number}",
            head_repository=head_repository,
            base_branch=base,
            base_sha=repository.git("rev-parse", base),
            created_at=self.now(),
            updated_at=self.now(),
            draft=draft,
            labels=list(labels),
        )
        repository.git("update-ref", f"refs/pull/{number}/head", sha)
        self._changed(pull, "opened")
        return pull

    def push_to(self, pull: PullRequest, sha: str) -> None:
        pull.repository.git("update-ref", f"refs/pull/{pull.number}/head", sha)
        before, pull.head_sha = pull.head_sha, sha
        if pull.head_repository:
            pull.head_repository.pushed_at = self.now()
        self._changed(pull, "synchronize", before=before, after=sha)

    def set_open(self, pull: PullRequest, is_open: bool) -> None:
        pull.state = "open" if is_open else "closed"
        self._changed(pull, "reopened" if is_open else "closed")

    def mark_merged(self, pull: PullRequest, *landed: str) -> None:
        """For commits that the caller has put on the base branch."""
        pull.landed = list(landed)
        self.set_open(pull, False)

    def set_draft(self, pull: PullRequest, draft: bool) -> None:
        pull.draft = draft
        self._changed(pull, "converted_to_draft" if draft else "ready_for_review")

    def toggle_label(self, pull: PullRequest, name: str) -> None:
        action = "unlabeled" if name in pull.labels else "labeled"
        pull.labels = sorted(set(pull.labels) ^ {name})
        self._changed(pull, action, label=self.shapes.label(name))

    def retitle(self, pull: PullRequest, title: str) -> None:
        before, pull.title = pull.title, title
        self._changed(pull, "edited", changes={"title": {"from": before}})

    def change_base(self, pull: PullRequest, branch: str) -> None:
        before = {"ref": {"from": pull.base_branch}, "sha": {"from": pull.base_sha}}
        pull.base_branch, pull.base_sha = branch, pull.repository.git("rev-parse", branch)
        self._changed(pull, "edited", changes={"base": before})

    def comment(self, pull: PullRequest, body: str, by: str = "maintainer") -> Comment:
        pull.updated_at = self.now()
        comment = Comment(by, body, pull.updated_at, pull.updated_at)
        pull.comments.append(comment)
        about = {"issue": self.shapes.issue(pull), "comment": self.shapes.comment(pull, comment)}
        self.emit("issue_comment", pull.repository, by, action="created", **about)
        return comment

    def announce_push(
        self, repository: Repository, after: str, *, ref: str | None = None, forced: bool = False
    ) -> None:
        """For a ref that the caller has moved."""
        self.emit(
            "push",
            repository,
            ref=ref or f"refs/heads/{repository.default_branch}",
            before=NO_COMMIT,
            after=after,
            created=False,
            deleted=after == NO_COMMIT,
            forced=forced,
            base_ref=None,
            compare=self.shapes.url(repository),
            commits=[],
            head_commit=None,
            pusher={"name": "maintainer"},
        )

    def press_rerun(self, repository: Repository, run: Json, by: str = "maintainer") -> None:
        check_run = self.shapes.check_run(repository, run)
        self.emit("check_run", repository, by, action="rerequested", check_run=check_run)

    def merge_queue(self, pull: PullRequest, sha: str, action: str = "checks_requested") -> None:
        """`sha` is the pull request, merged onto its base."""
        repository, base_sha = pull.repository, pull.repository.git("rev-parse", pull.base_branch)
        ref = f"refs/heads/gh-readonly-queue/{pull.base_branch}/pr-{pull.number}-{base_sha}"
        repository.git("update-ref", ref, sha)
        nobody = {"name": "", "email": ""}
        commit = {"id": sha, "tree_id": sha, "message": "", "timestamp": self.now()}
        group = {
            "head_sha": sha,
            "head_ref": ref,
            "base_sha": base_sha,
            "base_ref": f"refs/heads/{pull.base_branch}",
            "head_commit": commit | {"author": nobody, "committer": nobody},
        }
        self.emit("merge_group", repository, action=action, merge_group=group)

    def rename(self, repository: Repository, full_name: str) -> None:
        before = repository.full_name
        repository.former_names.append(before)
        repository.full_name = full_name
        changes = {"repository": {"name": {"from": before.partition("/")[2]}}}
        self.emit("repository", repository, action="renamed", changes=changes)

    def set_private(self, repository: Repository, private: bool) -> None:
        repository.private = private
        self.emit("repository", repository, action="privatized" if private else "publicized")

    def set_suspended(self, repository: Repository, suspended: bool) -> None:
        self._installation_changed(repository, "suspend" if suspended else "unsuspend")

    def uninstall(self, repository: Repository) -> None:
        self._installation_changed(repository, "deleted")

    def emit(self, event: str, repository: Repository, by: str = "maintainer", **rest: Any) -> None:
        payload = {
            "repository": self.shapes.repository(repository),
            "installation": {"id": repository.installation_id, "node_id": "I"},
            "sender": self.shapes.user(by),
        }
        self.hook.emit(Delivery(event, payload | rest))

    def _changed(self, pull: PullRequest, action: str, **rest: Any) -> None:
        pull.updated_at = self.now()
        about = {"number": pull.number, "pull_request": self.shapes.pull_request(pull)}
        self.emit("pull_request", pull.repository, pull.author, action=action, **about, **rest)

    def _installation_changed(self, repository: Repository, action: str) -> None:
        repository.installed = action == "unsuspend"
        installation, sender = self.shapes.installation(repository), self.shapes.user("maintainer")
        payload = {"action": action, "installation": installation, "sender": sender}
        self.hook.emit(Delivery("installation", payload))
