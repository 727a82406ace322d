"""From `A..B` to a line of commits, each a parent of the next."""

from collections.abc import Sequence

from phasewatch.core.errors import InputError
from phasewatch.core.ranges.changes import NamedCommit
from phasewatch_workers.measure.git.repository import Repository


def ends_of(repository: Repository, text: str) -> tuple[str, str]:
    first, dots, last = text.partition("..")
    if not dots or last.startswith("."):
        raise InputError(f"`{text}` is no range. Name one as `A..B`, such as `HEAD~20..HEAD`.")
    start, end = (repository.resolve(name or "HEAD") for name in (first, last))
    if repository.merge_base(start, end) == end:
        advice = "" if start == end else f" The older one comes first: `{last or 'HEAD'}..{first}`."
        raise InputError(f"There is no commit in `{text}`.{advice}")
    return start, end


def first_parents(repository: Repository, start: str, end: str) -> list[str]:
    """What `git log --first-parent` lists, oldest first, after the oldest one's parent."""
    listed = repository.git("rev-list", "--first-parent", "--reverse", end, f"^{start}").split()
    # A root, as a merge of unrelated histories brings in, has nothing to be compared with.
    return [*parents_of(repository, listed[0])[:1], *listed]


def path_between(repository: Repository, start: str, end: str) -> list[str]:
    """From the merge-base of the two to `end`, by first parents wherever those lead there."""
    start = repository.merge_base(start, end)
    listing = repository.git("rev-list", "--ancestry-path", "--parents", end, f"^{start}")
    parents = {sha: own for sha, *own in map(str.split, listing.splitlines())}
    path = [end]
    while path[-1] != start:
        path.append(next(each for each in parents[path[-1]] if each in parents or each == start))
    return path[::-1]


def parents_of(repository: Repository, sha: str) -> list[str]:
    return repository.git("rev-parse", f"{sha}^@").split()


def named(repository: Repository, shas: Sequence[str]) -> list[NamedCommit]:
    described = {each.sha: each for each in repository.describe(shas)}
    return [
        NamedCommit(sha=sha, subject=described[sha].title, committed_at=described[sha].committed_at)
        for sha in shas
    ]
