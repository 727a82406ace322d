"""Built trees that last from one local run to the next, so that only what changed is rebuilt."""

from collections.abc import Sequence

from phasewatch_workers.measure.build.kept.tree import KeptTree
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.git.repository import Commit

# A revision that is measured alone takes the head's tree, and spares the base's.
_LEAST_TREES = 2


def claim_trees(cache: Cache, commits: Sequence[Commit], recipe: object) -> list[KeptTree | None]:
    """A tree for each commit, and then any spare one. None where another run is using it."""
    project, count = ascii(commits[0].repository.git_dir), max(_LEAST_TREES, len(commits))
    folders = (cache.claim("kept-trees", cache_key(project, recipe, n)) for n in range(count))
    free = {number: KeptTree(folder) for number, folder in enumerate(folders) if folder}
    chosen: dict[int, KeptTree] = {}
    for side, commit in enumerate(commits):
        if found := [number for number, tree in free.items() if tree.holds(commit)]:
            chosen[side] = free.pop(side if side in found else found[0])
    for side in range(len(commits)):
        own = side + count - len(commits)
        if side not in chosen and free:
            chosen[side] = free.pop(own if own in free else min(free))
    return [*(chosen.get(side) for side in range(len(commits))), *free.values()]
