"""Whether a workload uses anything of the side that it is meant to measure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from stat import S_ISDIR

from phasewatch.core.config.placeholders import names_in
from phasewatch.core.results import Subject
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.files.trees import list_tree
from phasewatch_workers.measure.git.repository import Commit, Installed, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sides import Built

_FILE_IN_GIT = re.compile(r"\d+ blob \w+ +(\d+)\t(.*)", re.DOTALL)


class OwnCode:
    """One build's own files: its tree or prebuilt compiler, and what it built beside them."""

    def __init__(self, revision: Revision, built: Built, sources: Sources) -> None:
        self._revision = revision
        self._mounts = ["src"]
        if isinstance(revision, Commit):
            beside = sources.repositories.items()
            self._mounts += [name for name, commit in beside if _was_built_in(built, name, commit)]

    def watched(self, runnable: Runnable) -> Runnable:
        """With the paths that the engine is to look out for."""
        workload = runnable.case.workload
        # An unmeasured command may have copied the compiler anywhere, and the launcher opens stdin.
        unwatched = [*workload.setup, *workload.edit, *filter(None, [workload.stdin])]
        if self._are_named_in([*unwatched, workload.cwd] if workload.setup else unwatched):
            return runnable
        # The side's own link may lead to an installed program, which is all that an engine sees.
        if any(words[0].startswith(("{compiler}", "{src}/")) for words in runnable.commands):
            return runnable
        paths = [runnable.bench.path(name) for name in self._mounts]
        if isinstance(self._revision, Installed):
            if (program := self._revision.path) is None:
                return runnable
            paths += [str(program), str(program.resolve())]
        return replace(runnable, own_paths=list(dict.fromkeys(paths)))

    def foreign_subjects(self, runnable: Runnable, counts: Counts | None) -> Sequence[Subject]:
        """Those whose numbers say nothing about this side."""
        workload, variant = runnable.case.workload, runnable.case.variant
        texts = workload.texts()
        afterwards = [text for key in ("after", "measure", "program") for text in texts.pop(key)]
        is_used = counts.used_own_paths if counts else None
        if is_used is None:
            # No engine has watched the run. But what it never names, it cannot find.
            during = [text for words in texts.values() for text in words]
            is_used = self._are_named_in([*during, *variant.flags, *variant.env.values()])
        if is_used or not runnable.own_paths:
            return ()
        return [Subject.COMPILER] if self._are_named_in(afterwards) else list(Subject)

    def _are_named_in(self, texts: Iterable[str]) -> bool:
        # Also without braces, as in `../src`.
        text = " ".join(texts)
        named = re.search(rf"(?<![\w-])({'|'.join(self._mounts)})(?![\w-])", text)
        return bool(named) or "compiler" in names_in(text)


def _was_built_in(built: Built, name: str, commit: Commit) -> bool:
    """Whether the build left files in that repository, which is else the same on all sides."""
    entries = commit.repository.git("ls-tree", "-rlz", commit.sha).split("\0")
    sizes = {found[2]: int(found[1]) for found in map(_FILE_IN_GIT.fullmatch, entries) if found}
    return any(
        not S_ISDIR(status.st_mode) and sizes.get(path) != status.st_size
        for path, status in list_tree(built.setting.mounts[name].source).items()
    )
