"""What the stand-in knows."""

import subprocess
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

Json = dict[str, Any]

APP_ID = 4711
APP_SLUG = "phasewatch"
APP_LOGIN = f"{APP_SLUG}[bot]"
TOKEN_LOGIN = "perf-bot"
ACTIONS_LOGIN = "github-actions[bot]"
NO_COMMIT = "0" * 40

# Beyond 32 bits, as GitHub's ids are.
new_id = count(5_000_000_000).__next__


@dataclass(eq=False)
class Repository:
    full_name: str
    folder: Path
    created_at: str
    private: bool = False
    default_branch: str = "main"
    id: int = field(default_factory=new_id)
    installation_id: int = field(default_factory=new_id)
    installed: bool = True
    former_names: list[str] = field(default_factory=list)
    # Roles, such as "admin", "maintain", "write", "triage" or "read".
    collaborators: dict[str, str] = field(default_factory=lambda: {"maintainer": "write"})
    contributors: set[str] = field(default_factory=set)
    pull_requests: dict[int, "PullRequest"] = field(default_factory=dict)
    check_runs: list[Json] = field(default_factory=list)
    statuses: list[Json] = field(default_factory=list)
    artifacts: list["Artifact"] = field(default_factory=list)
    workflow_runs: list["WorkflowRun"] = field(default_factory=list)
    issues: list["Issue"] = field(default_factory=list)
    # What Git LFS holds, by SHA-256.
    large_files: dict[str, bytes] = field(default_factory=dict)
    pushed_at: str | None = None

    def git(self, *arguments: str) -> str:
        command = ["git", "-C", str(self.folder), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@dataclass(frozen=True)
class Artifact:
    run_id: int
    name: str
    size_bytes: int
    # GitHub keeps the archive on another host, and redirects there.
    stored_at: str
    id: int = field(default_factory=new_id)


@dataclass(eq=False)
class WorkflowRun:
    id: int
    workflow: str
    event: str
    title: str
    head_sha: str
    head_branch: str
    head_repository: Repository
    status: str = "in_progress"
    conclusion: str | None = None
    # By its id, where each job's log is kept. None until the job has ended.
    jobs: dict[int, str | None] = field(default_factory=dict)


@dataclass(eq=False)
class Comment:
    author: str
    body: str
    created_at: str
    updated_at: str
    id: int = field(default_factory=new_id)
    reactions: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Issue:
    number: int
    title: str
    opening: Comment
    state: str = "open"


@dataclass(eq=False)
class PullRequest:
    repository: Repository
    number: int
    title: str
    author: str
    head_sha: str
    head_branch: str
    # None once a fork is deleted.
    head_repository: Repository | None
    base_branch: str
    # Where the base branch was when this was opened. GitHub's is often stale too.
    base_sha: str
    created_at: str
    updated_at: str
    id: int = field(default_factory=new_id)
    state: str = "open"
    # The commits that merging it put on its base branch.
    landed: list[str] = field(default_factory=list)
    draft: bool = False
    labels: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)

    @property
    def bot_comments(self) -> list[Comment]:
        bots = (APP_LOGIN, TOKEN_LOGIN, ACTIONS_LOGIN)
        return [comment for comment in self.comments if comment.author in bots]

    @property
    def check_runs(self) -> list[Json]:
        return [run for run in self.repository.check_runs if run["head_sha"] == self.head_sha]

    @property
    def statuses(self) -> list[Json]:
        return [status for status in self.repository.statuses if status["sha"] == self.head_sha]
