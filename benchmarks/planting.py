"""Commits a slowdown to a clone of a compiler. inputs/slowdowns.toml explains a slowdown's keys."""

import os
import re
import subprocess
import sys

# With one author and date, a slowdown is the same commit in every run.
AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (
        ("NAME", "phasewatch"),
        ("EMAIL", "phasewatch@example.invalid"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | AUTHOR).strip()


def clone_into(folder, checkout):
    git(folder, "clone", "--quiet", "--shared", checkout, checkout.name)
    return folder / checkout.name


def planted(source, slowdown):
    """The new source, and the line that changed."""
    start = re.search(slowdown["start"], source, re.MULTILINE)
    at = start and re.compile(slowdown.get("at", r"\{$"), re.MULTILINE).search(source, start.end())
    if not at:
        sys.exit(f"This checkout's {slowdown['file']} has no `{slowdown['function']}` to change.")
    if "put" in slowdown:
        before, after = source[: at.start()] + slowdown["put"], source[at.end() :]
    else:
        before, after = f"{source[: at.end()]}\n{slowdown['add']}", source[at.end() :]
    return before + after, before.count("\n") + 1


def commit_with(clone, base, slowdown):
    """The new commit, and the line that changed."""
    git(clone, "checkout", "--quiet", "--detach", base)
    file = clone / slowdown["file"]
    source, line = planted(file.read_text(), slowdown)
    file.write_text(source)
    git(clone, "commit", "--quiet", "--all", "--message", slowdown["kind"])
    return git(clone, "rev-parse", "HEAD"), line
