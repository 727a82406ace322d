"""Measuring the commits of a range, alone and in pairs. What is finished is kept for a rerun."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from phasewatch import __version__
from phasewatch.core.comparison import Comparison, compare
from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.config.selection import Selection, select
from phasewatch.core.errors import Cancelled, InputError, PassingFault
from phasewatch.core.records import Record
from phasewatch.core.results import Failure, RevisionResult
from phasewatch.frozen import frozen
from phasewatch_cli.local.progress import Display
from phasewatch_workers.measure.files.cache import Cache, cache_key
from phasewatch_workers.measure.git.repository import Commit, GitError, Repository
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.plan import testbed_for
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure

_NAMED_INPUT = re.compile(r"\{inputs\}/([\w./+-]*\w)")


@frozen
class Footing:
    """What both sides of a comparison share."""

    config: Config
    inputs: Commit


class Standing(Record):
    """How a commit fares alone."""

    failures: list[Failure]
    has_numbers: bool


Kept = TypeVar("Kept", Comparison, Standing)


@dataclass
class RangeMeasurer:
    repository: Repository
    machine: Machine
    cache: Cache
    display: Display
    cancelled: Callable[[], bool]
    selection: Selection
    todays_config: Config
    # Whether the user named that config, which then holds for every commit.
    is_config_given: bool
    # Makes a commit of the working tree, which is done only if one lacks its inputs.
    snapshot: Callable[[], Commit]
    # Which commit of how many this is, for the progress.
    place: str = ""
    notes: dict[str, None] = field(default_factory=dict)
    _surroundings: dict[str, str] = field(default_factory=dict)
    _footings: dict[str, tuple[Footing, Standing]] = field(default_factory=dict)

    def commit(self, sha: str, *, trusted: bool = True) -> Commit:
        return Commit(self.repository, sha, trusted=trusted)

    def compare(self, base: str, head: str, footing: Footing) -> Comparison:
        return self._kept(Comparison, [base, head], footing, lambda sides: compare(*sides))

    def footing_of(self, sha: str) -> tuple[Footing, Standing]:
        """Its own config and inputs, or today's where it fails less with those."""
        if sha not in self._footings:
            tried = list[tuple[Footing, Standing]]()
            for footing in self._candidates(sha):
                unbuilt = (f.config for f, standing in tried if _did_not_build(standing))
                # Only a training reads the inputs before a workload does.
                if footing.config.training or footing.config not in unbuilt:
                    tried.append(self._try(sha, footing))
                    if not tried[-1][1].failures:
                        break
            best = min(tried, key=lambda each: (not each[1].has_numbers, len(each[1].failures)))
            self._footings[sha] = best
            self._note_what_is_borrowed(sha, *best)
        return self._footings[sha]

    def config_of(self, sha: str) -> Config:
        return self._own_config(sha) or self._todays

    def measure(self, shas: Sequence[str], footing: Footing) -> list[RevisionResult]:
        sides = [self.commit(sha, trusted=not number) for number, sha in enumerate(shas)]
        inputs = None if footing.inputs.sha == shas[0] else footing.inputs
        settings = JobSettings(Purpose.LOCAL_COMPARISON, inputs_from=inputs)
        tracker = Tracker(
            lambda now: self.display.show(replace(now, step=f"{self.place}: {now.step}")),
            self.display.log,
            self.display.follow,
        )
        results = measure(footing.config, sides, self.machine, settings, tracker, self.cancelled)
        # Ctrl-C reaches a build too, which is not that commit's fault.
        if self.cancelled():
            raise Cancelled
        return results

    def _try(self, sha: str, footing: Footing) -> tuple[Footing, Standing]:
        standing = self._kept(Standing, [sha], footing, _standing_of)
        if footing.config.build.artifacts and any(map(lacks_an_artifact, standing.failures)):
            # It has built, but not all that later commits do. Then its whole tree is kept.
            build = footing.config.build.model_copy(update={"artifacts": ()})
            config = footing.config.model_copy(update={"build": build})
            return self._try(sha, replace(footing, config=config))
        return footing, standing

    @cached_property
    def _todays(self) -> Config:
        return self._narrowed(self.todays_config)

    @cached_property
    def _todays_files(self) -> Commit:
        return self.snapshot()

    def _narrowed(self, config: Config) -> Config:
        # To time a build takes many clean ones.
        return select(config.model_copy(update={"build": config.build.untimed()}), self.selection)

    def _own_config(self, sha: str) -> Config | None:
        """None also if it is broken, or lacks what the user chose."""
        with suppress(InputError):
            if not self.is_config_given and (text := self.repository.read_file(sha, CONFIG_FILE)):
                return self._narrowed(parse_config(text))
        return None

    def _candidates(self, sha: str) -> Iterator[Footing]:
        own, commit = self._own_config(sha), self.commit(sha)
        for config in [own, self._todays] if own and own != self._todays else [self._todays]:
            # Some compilers pass over a missing file, so that no failure would show it.
            if not self._lacks_a_named_input(commit, config):
                yield Footing(config, commit)
            if self._todays_files.tree_id != commit.tree_id:
                yield Footing(config, self._todays_files)

    def _lacks_a_named_input(self, commit: Commit, config: Config) -> bool:
        texts = [text for w in config.workloads for own in w.texts().values() for text in own]

        def has(each: Commit, path: str) -> bool:
            with suppress(GitError):
                return bool(self.repository.git("ls-tree", "--full-tree", each.sha, "--", path))
            return False

        paths = set(_NAMED_INPUT.findall(" ".join(texts)))
        return any(not has(commit, path) and has(self._todays_files, path) for path in paths)

    def _note_what_is_borrowed(self, sha: str, footing: Footing, standing: Standing) -> None:
        if standing.has_numbers and footing.inputs.sha != sha:
            self.notes["Some commits lack the workloads' inputs, and used today's."] = None
        own = self._own_config(sha)
        if standing.has_numbers and own and footing.config == self._todays != own:
            self.notes["Some commits fail with their own config, and used today's."] = None

    def _kept(
        self,
        kind: type[Kept],
        shas: Sequence[str],
        footing: Footing,
        sum_up: Callable[[list[RevisionResult]], Kept],
    ) -> Kept:
        """A kept tree holds only its last build, so a rerun could not even find the counts."""
        try:
            key = self._key(shas, footing)
        except PassingFault:
            # Such as the server of an old submodule. Measuring makes it this commit's failure.
            return sum_up(self.measure(shas, footing))
        if not self.cache.fresh and (text := self.cache.recall("ranges", key)):
            with suppress(ValueError):
                return kind.model_validate_json(text)
        found = sum_up(self.measure(shas, footing))
        if not any(map(_may_pass, found.failures)):
            self.cache.keep("ranges", key, found.model_dump_json())
        return found

    def _key(self, shas: Sequence[str], footing: Footing) -> str:
        config = footing.config.model_dump_json()
        if config not in self._surroundings:
            sources = Sources(self.cache, footing.inputs, footing.config, is_own=True)
            testbed = testbed_for(footing.config, self.machine, sources)
            self._surroundings[config] = cache_key(
                __version__, testbed.id, testbed.stamp, sources.repository_shas
            )
        return cache_key(shas, config, footing.inputs.tree_id, self._surroundings[config])


def _standing_of(results: Sequence[RevisionResult]) -> Standing:
    [alone] = results
    has_numbers = not alone.failures or any(each.workload for each in alone.measurements)
    return Standing(failures=alone.failures, has_numbers=has_numbers)


def lacks_an_artifact(failure: Failure) -> bool:
    return failure.step == "build" and "in `artifacts` matches no file" in failure.message


def _did_not_build(standing: Standing) -> bool:
    return any(each.step == "build" for each in standing.failures)


def _may_pass(failure: Failure) -> bool:
    """Whether the network or a busy machine may be to blame, and not the commit."""
    is_cut_short = re.search("timed out|was killed|could not start", failure.message)
    return failure.step in ("fetch", "service") or bool(is_cut_short)
