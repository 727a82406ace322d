"""Building on a user's own machine, where each side keeps its tree for the next run."""

import json
from collections.abc import Sequence
from dataclasses import replace

from phasewatch.core.config.variants import Combination
from phasewatch_workers.measure.build import history
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.build.fetch_and_train import Prepared
from phasewatch_workers.measure.build.kept import claim_trees
from phasewatch_workers.measure.build.kept.tree import BuildOrder, KeptTree
from phasewatch_workers.measure.build.reuse import safe_changes
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import digest_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.plan import BuildPlan
from phasewatch_workers.measure.sides import Built


class LocalBuilder(Builder):
    """Builds in kept trees. What it builds there never enters the cache of clean builds."""

    def __init__(
        self, bench: Workbench, plan: BuildPlan, sources: Sources, commits: Sequence[Commit]
    ) -> None:
        super().__init__(bench, plan, sources, commits[0])
        self._commits = commits
        self._trees: dict[str | None, list[KeptTree | None]] = {}
        self._done: dict[tuple[str, str], Built] = {}

    def _build(self, revision: Commit, variant: Combination) -> Built:
        if self._trains_each_side:
            # The next edit starts from the tree with the shared profile, so that one stays.
            return super()._build(revision, variant)
        bench, build = self._bench, self.plan.build
        if variant.name not in self._trees:
            recipe = build.run, build.env, variant.build_flags, variant.build_env, variant.training
            self._trees[variant.name] = claim_trees(
                bench.cache, self._commits, (variant.name, recipe)
            )
        trees = self._trees[variant.name]
        side = next(number for number, each in enumerate(self._commits) if each is revision)
        commit, tree = self._commits[side], trees[side]
        prepared = self._prepare(commit, variant)
        # A clean build in the cache spares a build here.
        is_cached = bench.cache.has("builds", self._key(commit, variant, prepared, None))
        if tree is None or (is_cached and not tree.holds(commit)):
            return super()._build(commit, variant)
        settings = self._settings(prepared)
        key = cache_key(variant.name, settings), commit.tree_id
        if key in self._done and not bench.cache.fresh:
            return replace(self._done[key], was_cached=True)

        others = [each for each in trees if each and each is not tree]
        starts = [tree, *(others if self._may_start_from_others(commit) else [])]
        # Go and Zig keep their objects in the home folder. A cache that goes by dates is the
        # tree's own, since no ledger would know what other builds do to a shared one.
        beside = ["home", *["caches"] * bool(build.caches_by_date)]
        run = self._run_for(commit, prepared).in_tree
        order = BuildOrder(commit, self._sources, settings, beside, run, bench.tracker.log)
        has_built = tree.bring_to(order, [] if bench.cache.fresh else starts)
        self._done[key] = self._of(tree, commit, was_cached=not has_built)
        return self._done[key]

    def _settings(self, prepared: Prepared) -> str:
        bench, build = self._bench, self.plan.build
        return cache_key(
            *(prepared.digest, prepared.setting.values, build.caches, *build.caches_by_date),
            *(self._sources.repository_shas, bench.testbed.stamp, bench.path("")),
            *(*history.in_key(build), *self._sources.skipped),
        )

    def take_over(self, other: "LocalBuilder") -> None:
        """Makes the base's tree ours. `other` built it with the same command, for a draft."""
        base, plain = self._commits[0], Combination()
        for tree in other._trees.get(plain.name, ()):
            if tree and tree.holds(base):
                tree.relabel(self._settings(self._prepare(base, plain)))

    def _may_start_from_others(self, commit: Commit) -> bool:
        """Two commits that are both new here are built alike, so that their times compare."""
        has_a_time = any(each.seconds and not each.was_cached for each in self._done.values())
        if commit.is_working_tree or not has_a_time:
            return True
        return bool(safe_changes(self._commits[0], commit, self.plan.build.incremental))

    def _of(self, tree: KeptTree, commit: Commit, *, was_cached: bool) -> Built:
        build, folder = self.plan.build, tree.work
        globs = [build.artifacts, *(each.artifacts for each in self.plan.repositories.values())]
        found = tree.memo(
            cache_key("files", build.compiler), lambda: json.dumps(self._compiler_files(tree.work))
        )
        own = json.loads(found)
        if any(globs):
            self._cut_down(tree.work, own, folder := self._bench.cache.new_folder())
        assert tree.state
        seconds, used = tree.state.seconds, tree.state.outside

        def described() -> str:
            digest = digest_tree(folder) if any(globs) else tree.digest()
            return self._record(folder, digest, own, seconds)

        record = tree.memo(cache_key(globs, build.compiler), described)
        return self._built(commit, folder, record, used, was_cached=was_cached)
