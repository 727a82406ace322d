"""The Action's workflows, fitted to one repository."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from phasewatch.core.errors import InputError
from phasewatch.resources import WORKFLOWS
from phasewatch_cli.local.init.reading.files import write_within
from phasewatch_workers.measure.git.repository import GitError, Repository, run_git

_FOLDER = ".github/workflows"
_ANY_COPY = "your-org/phasewatch@main"
_ON_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]*@)?github\.[\w.-]+[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_INSTALL_HERE = re.compile(r"^( *)# Install what builds your compiler here.*\n", re.MULTILINE)


def require_action_name(uses: str | None) -> None:
    if uses and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)+@\w[\w./-]*", uses, re.ASCII):
        raise InputError(f"Give --uses as OWNER/REPO@REF, such as {_ANY_COPY}.")


def default_branch(repository: Repository) -> str:
    branch = "main"
    with suppress(GitError):
        branch = repository.git("symbolic-ref", "--short", "HEAD")
    usual = repository.git("branch", "--list", "--format=%(refname:short)", "main", "master")
    branch = next(iter(usual.split()), branch)
    with suppress(GitError):
        remote = repository.git("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        branch = remote.removeprefix("origin/")
    # It is shown in a command to copy, and goes into a workflow as a pattern.
    return branch if re.fullmatch(r"\w[\w./-]*", branch, re.ASCII) else "main"


def write_workflows(
    root: Path, branch: str, packages: Sequence[str], uses: str | None, *, force: bool
) -> Iterator[str]:
    """Yields lines for the user: what it wrote, and what is left to do."""
    wrote_any, copy = False, uses or own_copy()
    for source in sorted(WORKFLOWS.glob("*.yml")):
        name = f"{_FOLDER}/{source.name}"
        if os.path.lexists(root / name) and not force:
            if uses and _point_at(root, name, uses):
                yield f"{name} now uses {uses}."
            else:
                yield f"Kept {name}, which exists already. --force replaces it."
            continue
        text = source.read_text(encoding="utf-8").replace(_ANY_COPY, copy or _ANY_COPY)
        text = re.sub(r" Copy it to .*", "", text, count=1)
        text = text.replace("branches: [main]", f"branches: [{json.dumps(branch)}]")
        if packages:
            install = f"sudo apt-get update && sudo apt-get install -y {' '.join(packages)}"
            text = _INSTALL_HERE.sub(rf"\g<0>\1- run: {install}\n", text)
        write_within(root, name, text)
        wrote_any = True
        yield f"Wrote {name}."
    if wrote_any and not uses:
        which = f"They use {copy}, which is installed here" if copy else "They name no real Action"
        yield f"{which}. To choose one: phasewatch init --action --uses OWNER/REPO@REF"


def own_copy() -> str | None:
    """The repository on GitHub that this program was installed from, at that commit."""
    with suppress(PackageNotFoundError, GitError, LookupError):
        origin = json.loads(distribution("phasewatch").read_text("direct_url.json") or "{}")
        url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
        if url.startswith("file:"):
            clone = ["-C", unquote(urlsplit(url).path)]
            url = run_git([*clone, "remote", "get-url", "origin"]).decode().strip()
            # A commit of the user's own is not on GitHub.
            commit = run_git([*clone, "merge-base", "HEAD", "origin/HEAD"]).decode().strip()
        if commit and (named := _ON_GITHUB.fullmatch(url)):
            return f"{named[1]}@{commit}"
    return None


def _point_at(root: Path, name: str, uses: str) -> bool:
    """Changes only the lines that name a copy of phasewatch."""
    if (root / name).is_symlink():
        return False
    text = (root / name).read_bytes().decode(errors="replace")
    copies = rf"[\w.-]+/phasewatch|{re.escape(uses.partition('@')[0])}"
    changed = re.sub(rf"(uses: +['\"]?)(?:{copies})@[\w./-]+", rf"\g<1>{uses}", text)
    if changed != text:
        write_within(root, name, changed)
    return changed != text
