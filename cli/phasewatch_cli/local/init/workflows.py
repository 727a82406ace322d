"""The Action's workflows, fitted to one repository."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import InputError
from phasewatch.resources import WORKFLOWS
from phasewatch_cli.local.init.reading.files import write_within
from phasewatch_workers.measure.git.repository import GitError, Repository

_FOLDER = ".github/workflows"
_ANY_COPY = "your-org/phasewatch@main"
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
    """Tells what it did, and what is left to do."""
    wrote_any = False
    for source in sorted(WORKFLOWS.glob("*.yml")):
        name = f"{_FOLDER}/{source.name}"
        if os.path.lexists(root / name) and not force:
            yield f"Kept {name}, which exists already. --force replaces it."
            continue
        text = source.read_text(encoding="utf-8").replace(_ANY_COPY, uses or _ANY_COPY)
        text = re.sub(r" Copy it to .*", "", text, count=1)
        text = text.replace("branches: [main]", f"branches: [{json.dumps(branch)}]")
        if packages:
            install = f"sudo apt-get update && sudo apt-get install -y {' '.join(packages)}"
            text = _INSTALL_HERE.sub(rf"\g<0>\1- run: {install}\n", text)
        write_within(root, name, text)
        wrote_any = True
        yield f"Wrote {name}."
    if wrote_any and not uses:
        yield f"In the workflows, replace {_ANY_COPY} with your copy of phasewatch."
