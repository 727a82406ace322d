"""From the revisions that a user names, or leaves unnamed, to the commits that are measured."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.errors import InputError
from phasewatch.host_settings import default_home
from phasewatch.report.labels import counted
from phasewatch_cli.local import measure
from phasewatch_cli.local.progress import say
from phasewatch_workers.measure.git.repository import Commit, GitError, Repository
from phasewatch_workers.measure.git.working_tree import Edit, edits_in, snapshot

_REMOTES = ("origin", "upstream")
_USUAL_BRANCHES = ("main", "master", "trunk")


@contextmanager
def compared_commits(
    folder: Path, names: Sequence[str], config_path: Path | None, written: Collection[Path]
) -> Iterator[tuple[list[Commit], Config]]:
    """`written` are the files that this command writes, which are no edits."""
    repository, root = Repository.containing(folder)
    if any(".." in name for name in names[1:]) or (names and ".." in names[0].replace("...", "")):
        raise InputError(
            "Name two revisions as `A B`, or B and its merge-base with A as `A...B`. "
            "For each commit of a range, there is `phasewatch log A..B`."
        )
    if len(names) > 1 or any("..." in name for name in names):
        commits, config = measure.commits_and_config(
            repository, root, _spelled_out(repository, names), config_path
        )
        say_if_edits_are_left_out(commits, root, [*written, *filter(None, [config_path])])
        yield commits, config
        return
    base_name = names[0] if names else _merge_base_with_default_branch(repository)
    if config_path is None and (root / CONFIG_FILE).is_file():
        config_path = root / CONFIG_FILE
    (base, head), config = measure.commits_and_config(
        repository, root, [base_name, "HEAD"], config_path
    )
    edits = _edits(root, [*written, *filter(None, [config_path])])
    if edits:
        say(f"Comparing the working tree, with {_summary(edits)}, against {base.sha[:7]}")
    else:
        say(f"Comparing HEAD against {base.sha[:7]}, since the working tree has no edits")
    with tempfile.TemporaryDirectory(prefix="phasewatch-") as store:
        yield [base, snapshot(replace(head, trusted=False), root, edits, Path(store))], config


def working_tree(repository: Repository, root: Path, store: Path) -> Commit:
    """As a commit, whose new objects go to `store`."""
    return snapshot(Commit(repository, repository.resolve("HEAD")), root, _edits(root, ()), store)


def say_if_edits_are_left_out(
    commits: Sequence[Commit], root: Path, written: Collection[Path] = ()
) -> None:
    # It is only advice, and a checkout may have no commit yet.
    with suppress(GitError):
        head = commits[0].repository.resolve("HEAD")
        is_measured = any(each.sha == head for each in commits[1:] or commits)
        if is_measured and (edits := _edits(root, written)):
            say(
                f"Your uncommitted edits are left out: {_summary(edits)}. "
                f"To measure them, run: phasewatch compare {commits[0].label}"
            )


def _edits(root: Path, written: Collection[Path]) -> list[Edit]:
    streams = [Path(os.path.realpath(f"/proc/self/fd/{number}")) for number in (1, 2)]
    ours = [root / CONFIG_FILE, default_home(), *written, *streams]
    # A home that holds the checkout does not hide it.
    inside = [path for path in map(Path.resolve, ours) if root in path.parents]
    return edits_in(root, inside)


def _summary(edits: Sequence[Edit]) -> str:
    new = sum(each.is_new for each in edits)
    parts = {"changed file": len(edits) - new, "new file": new}
    return " and ".join(counted(number, noun) for noun, number in parts.items() if number)


def _spelled_out(repository: Repository, names: Sequence[str]) -> list[str]:
    if "..." not in names[0]:
        return list(names)
    first, second = (name or "HEAD" for name in names[0].split("...", 1))
    return [repository.merge_base(first, second)[:12], second, *names[1:]]


def _merge_base_with_default_branch(repository: Repository) -> str:
    """A clone has that branch more than once, and the nearest merge-base counts."""
    listing = repository.git(
        "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    refs = {name: target for name, _, target in (e.partition(" ") for e in listing.splitlines())}
    places = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in _REMOTES)]
    announced = [refs.get(f"{place}HEAD", "").removeprefix(place) for place in places[1:]]
    own = repository.git("config", "--default", "", "init.defaultBranch")
    for name in filter(None, [*announced, own, *_USUAL_BRANCHES]):
        if tips := [place + name for place in places if place + name in refs]:
            head = repository.resolve("HEAD")
            try:
                return repository.git("merge-base", head, *tips)[:12]
            except GitError as error:
                raise InputError(
                    f"HEAD and `{name}` have no common ancestor here. Name a base, or fetch more "
                    "of a shallow clone."
                ) from error
    raise InputError("There is no default branch. Name a base, as in: phasewatch compare HEAD")
