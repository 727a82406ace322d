"""The files that a change edits, but that every side got from the base."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from posixpath import dirname

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import InputError
from phasewatch.core.results import LeftOut
from phasewatch_workers.measure.explain.edits.functions import suffix_of
from phasewatch_workers.measure.explain.edits.outline import GRAMMARS
from phasewatch_workers.measure.git.repository import Commit, GitError
from phasewatch_workers.measure.plan.cases import Case, named_inputs
from phasewatch_workers.measure.plan.manifests import not_taken
from phasewatch_workers.measure.sides import Entry, Side


def left_out(config: Config, cases: Sequence[Case], sides: Sequence[Side]) -> Iterator[Entry]:
    for side in sides[1:]:
        base, head = sides[0].revision, side.revision
        if isinstance(base, Commit) and isinstance(head, Commit):
            # A head that git cannot read has failed to build, and that is the news.
            with suppress(GitError):
                yield from ((side, each) for each in _of_head(config, cases, base, head))


def _of_head(
    config: Config, cases: Sequence[Case], base: Commit, head: Commit
) -> Iterator[LeftOut]:
    changed = head.repository.changed_paths(base.sha, head.sha)
    if config.fetch:
        yield from (LeftOut(file=each, cause="fetch") for each in not_taken(config.fetch, changed))
    # The config may be a link to another file.
    if any(path.endswith(".toml") for path in changed) and _builds_otherwise(base, head):
        yield LeftOut(file=CONFIG_FILE, cause="config")
    edited = set(changed)
    for case in cases:
        yield from inputs_left_out(case, [each for each in named_inputs(case) if each in edited])


def inputs_left_out(case: Case, paths: Sequence[str]) -> Iterator[LeftOut]:
    """For edited files that the case gets from {inputs}."""
    compiled = _compiled_files(case) if paths else []
    # Such as the headers of a compiler that compiles itself.
    folders = {dirname(each) for each in compiled if suffix_of(each) in GRAMMARS}
    for path in paths:
        is_compiled = path in compiled or (suffix_of(path) in GRAMMARS and dirname(path) in folders)
        yield LeftOut(file=path, cause="input" if is_compiled else "library", workload=case.name)


def _compiled_files(case: Case) -> list[str]:
    """The last input that its commands name, rather than an option's, and others beside it."""
    if file := case.values.get("file"):
        return [file]
    named, plain = named_inputs(case), []
    cwd = posixpath.join("{inputs}", case.workload.cwd.removeprefix("{inputs}").lstrip("/"))
    for words in case.commands:
        for before, word in pairwise(words):
            is_relative = not word.startswith(("{", "-")) and not cwd.startswith("{inputs}/{")
            path = posixpath.normpath(posixpath.join(cwd, word) if is_relative else word)
            if path.startswith("{inputs}/"):
                named.append(path := path.removeprefix("{inputs}/"))
                plain += [] if before.startswith("-") else [path]
    last = plain or (named if len(set(named)) == 1 else [])
    return [each for each in last if dirname(each) == dirname(last[-1])]


def _builds_otherwise(base: Commit, head: Commit) -> bool:
    """A variant or repository that only one side names changes no build that both have."""
    before, after = _build_settings(base), _build_settings(head)
    return any(before[name] != after[name] for name in before.keys() & after.keys())


def _build_settings(commit: Commit) -> dict[object, object]:
    # A broken config has a warning of its own.
    with suppress(InputError):
        config = parse_config(commit.repository.read_file(commit.sha, CONFIG_FILE) or b"")
        steps = {"fetch": config.fetch, "training": config.training, "build": config.build}
        return {
            **{name: step and (step.run, step.env) for name, step in steps.items()},
            **{("beside", name): (e.url, e.ref) for name, e in config.repositories.items()},
            **{("variant", e.name): (e.build_flags, e.build_env) for e in config.variants},
        }
    return {}
