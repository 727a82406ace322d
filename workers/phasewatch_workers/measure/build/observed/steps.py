"""The programs that a build starts, and which of them a change makes stale.

Paths are as the build sees them, less the sandbox's root: `src/main.c`, `tmp/cc1.s`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from phasewatch.frozen import frozen


@dataclass
class BuildStep:
    """One command, in all the builds that ran it. Its id is a hash of it and of its parent's."""

    parent: str | None
    reads: set[str] = field(default_factory=set)
    # The paths of which it only asked whether they exist, and those that it did not find.
    looks: set[str] = field(default_factory=set)
    lists: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    # The steps that read what it prints.
    tells: set[str] = field(default_factory=set)
    # A tool such as `go`, which decides by content what to compile. All that it starts is part
    # of this step.
    checks_itself: bool = False
    # It failed, and so did each step above it.
    has_failed: bool = False

    def add(self, earlier: "BuildStep") -> None:
        """A second run does less than the first, but still rests on all that the first one used."""
        self.reads |= earlier.reads
        self.looks |= earlier.looks
        self.lists |= earlier.lists
        self.writes |= earlier.writes
        self.tells |= earlier.tells

    def affected_by(self, changes: "Changes") -> set[str]:
        used = (self.reads & changes.contents) | (self.lists & changes.folders)
        return used | (self.looks & changes.names)


Steps = dict[str, BuildStep]


@frozen
class Changes:
    # Files that are edited, new or gone.
    contents: set[str]
    # Files and folders that are new or gone, and the folders that hold them.
    names: set[str]
    folders: set[str]


def lineage(steps: Mapping[str, BuildStep], id: str | None) -> Iterator[str]:
    """A step, its parent, and so on."""
    while id is not None and id in steps:
        yield id
        id = steps[id].parent


def stale_steps(steps: Steps, first: Collection[str], products: set[str]) -> set[str]:
    """`first`, and each step that one of them may have influenced, however indirectly."""
    children, users = defaultdict(list), defaultdict(list)
    written = {path for step in steps.values() for path in step.writes}
    for id, step in steps.items():
        children[step.parent].append(id)
        # A file with several writers, such as an archive, is remade by all of them.
        for path in (step.reads & written) | step.writes:
            users[path].append(id)

    def has_made_something(id: str) -> bool:
        family = [id]
        for member in family:
            family += children[member]
        made = {path for member in family for path in steps[member].writes}
        told = {listener for member in family for listener in steps[member].tells}
        if not made.isdisjoint(products) or told.difference(family):
            return True
        others = {user for path in made for user in users[path]}.difference(family)
        return any(not steps[user].reads.isdisjoint(made) for user in others)

    stale, pending, followed = set[str](), list(first), set[str]()
    while pending:
        if (id := pending.pop()) in stale or id not in steps:
            continue
        stale.add(id)
        step = steps[id]
        pending += [*children[id], *step.tells]
        pending += (user for path in step.writes - followed for user in users[path])
        followed |= step.writes
        if step.parent is None or step.parent in stale or step.has_failed:
            continue
        if not has_made_something(id):
            # So it was run for its exit status, as `grep -q` is.
            pending.append(step.parent)
    return stale
