"""Cutting a compiler into phases, for a config that names none.

Its modules come first. What they leave large, and a compiler without any, is split into the stages
of its call tree, again and again.
"""

from collections.abc import Collection, Sequence

from phasewatch.core.call_analysis.names import last_word, phase_names, unused_name
from phasewatch.core.profiles import Profile
from phasewatch.core.structure.forest import IMPORTS, Forest, PhaseGlobs
from phasewatch.core.structure.modules import (
    LEAST_STAGE,
    drivers_among,
    entry_points,
    module_phases,
)
from phasewatch.core.structure.scopes import addresses
from phasewatch.core.structure.stages import (
    LEAST_PHASE,
    StageFinder,
    mere_runners_of_lambdas,
    reads_well,
)
from phasewatch.core.structure.vocabulary import LEXER, is_helper, reads_tokens, stage_of

MAX_PHASES = 16
# Shares of the compiler's own work.
_SMALL_ENOUGH = 0.45
_LARGEST_DRIVER = 0.1
_LARGEST_OTHER = 0.05


def cut(trees: Sequence[Profile], kept: PhaseGlobs | None = None) -> PhaseGlobs:
    """Those of `kept` that still run stay as they are."""
    cutter = _Cutter(trees)
    if kept:
        cutter.keep(kept)
    if not cutter.phases:
        cutter.take_modules()
    cutter.split_large_parts()
    if not cutter.fixed:
        cutter.take_out_lexer()
    return cutter.named() if len(cutter.phases) > 1 else {}


def share_of_other(trees: Sequence[Profile], phases: PhaseGlobs) -> float:
    forest = Forest(trees)
    return forest.own_costs(forest.starts(phases))[None]


class _Cutter:
    def __init__(self, trees: Sequence[Profile]) -> None:
        self.forest = forest = Forest(trees)
        self.addresses = addresses(forest.functions.values())
        forest.keep_to(self.addresses)
        self.phases: PhaseGlobs = {}
        # These are not cut any further, since that would put a step into their series.
        self.fixed: Collection[str] = ()
        # Until the end, a phase that is one function goes by that function's whole name.
        self.unnamed: set[str] = set()
        passed_over = {name for name in forest.functions if not self._could_be_stage(name)}
        for graph in (tree.graph for tree in trees if tree.graph):
            passed_over.update(mere_runners_of_lambdas(graph))
        self.finder = StageFinder(forest, passed_over)

    def _could_be_stage(self, name: str) -> bool:
        if name not in self.addresses or not reads_well(name):
            return False
        module = self.addresses[name].module
        is_in_helper = module and len(module.name) > 1 and is_helper(module.name)
        word = last_word(name)
        return bool(stage_of(word)) or not (is_in_helper or (len(word) > 1 and is_helper(word)))

    def keep(self, kept: PhaseGlobs) -> None:
        running = {n: globs for n, globs in kept.items() if any(map(self.forest.matching, globs))}
        self.phases, self.fixed = dict(running), set(running)
        # A module that is gone was most likely renamed, and its caller has its work for now.
        lost = sum(_is_module(globs) for name, globs in kept.items() if name not in running)
        starts, fresh = self.forest.starts(running), self._modules() if lost and running else {}
        costs = self.forest.own_costs(self.forest.starts(fresh))
        new = [n for n, own in fresh.items() if not self.forest.starts({n: own}).keys() & starts]
        for name in sorted(new, key=lambda name: -costs[name])[:lost]:
            self.phases[unused_name(name, self.phases)] = fresh[name]

    def _modules(self) -> PhaseGlobs:
        phases = module_phases(self.forest, self.addresses, MAX_PHASES - 2)
        costs = self.forest.own_costs(self.forest.starts(phases))
        # One file with a few helpers beside it is not divided into modules.
        large, stages = (n for n in phases if costs[n] >= LEAST_PHASE), map(stage_of, phases)
        return phases if len([*large]) > 1 or len({*stages} - {None}) > 1 else {}

    def take_modules(self) -> None:
        self.phases = {unused_name(name, ()): globs for name, globs in self._modules().items()}
        if self.forest.cost_of.get(IMPORTS, 0) >= _LARGEST_OTHER:
            self.phases[unused_name("imports", self.phases)] = [IMPORTS]

    def split_large_parts(self) -> None:
        whole: set[str | None] = {*self.fixed, *filter(self._is_a_known_stage, self.phases)}
        modules = set(self.phases) - set(self.fixed)
        while len(self.phases) < MAX_PHASES:
            own, drivers = self._costs(), drivers_among(self.forest, self.phases)
            most = dict.fromkeys(drivers, _LARGEST_DRIVER) | {None: _LARGEST_OTHER}
            large = [
                name
                for name, cost in sorted(own.items(), key=lambda each: -each[1])
                if name not in whole and cost > most.get(name, _SMALL_ENOUGH)
            ]
            if not large:
                break
            part = None if None in large else large[0]
            phases = self._opened(part) if part else self.phases
            stages = self.finder.stages_of(part, self.forest.starts(phases))
            if part and stage_of(last_word(part)):
                # What a pass calls all the time is only how it goes about its work.
                stages = [name for name in stages if self.finder.is_rarely_called(name)]
            if modules:
                # Beside modules, only a large pass will do, or a name that says what it is.
                least = _LARGEST_OTHER if part in drivers else 1
                stages = [
                    n for n in stages if self.forest.cost_of[n] > least or stage_of(last_word(n))
                ]
            if not stages:
                whole.add(part)
                continue
            # Nothing else has a space in front.
            added = {f" {name}": [name] for name in stages[: MAX_PHASES - len(phases)]}
            self.phases = added | phases
            self.unnamed.update(added)
            own = self._costs()
            for name in self.unnamed & self.phases.keys():
                if own[name] < LEAST_PHASE:
                    self.finder.passed_over.update(self.phases.pop(name))

    def _is_a_known_stage(self, name: str) -> bool:
        return bool(stage_of(name)) or self.phases[name] == [IMPORTS]

    def take_out_lexer(self) -> None:
        """The parser calls it from everywhere, so it is no stage of the tree."""
        functions = [
            each for name in self.unnamed & self.phases.keys() for each in self.phases[name]
        ]
        if LEXER in map(stage_of, self.phases) or any(
            reads_tokens(last_word(f)) for f in functions
        ):
            return
        readers = {name: LEXER for name in self.addresses if reads_tokens(last_word(name))}
        ways = self.forest.ways_in(readers)[LEXER]
        if len(self.phases) >= MAX_PHASES or sum(way.cost for way in ways) < LEAST_STAGE:
            return
        if found := entry_points(ways):
            # Its module's glob would take back all that it calls there.
            for module in {self.forest.starts(self.phases).get(name) for name in found}:
                self.phases = self._opened(module) if module else self.phases
            self.phases = {LEXER: found} | self.phases

    def _opened(self, part: str) -> PhaseGlobs:
        """With this module's entry points in place of its glob, so that it can have stages."""
        functions = entry_points(self.forest.ways_in(self.forest.starts(self.phases))[part])
        can_open = _is_module(self.phases[part]) and functions
        return self.phases | {part: functions} if can_open else self.phases

    def _costs(self) -> dict[str | None, float]:
        return self.forest.own_costs(self.forest.starts(self.phases))

    def named(self) -> PhaseGlobs:
        """In the order in which they first ran, but each before any whose globs would hide it."""
        forest, starts = self.forest, self.forest.starts(self.phases)
        first = {owner: n for n, owner in reversed(list(enumerate(forest.owners(starts))))}
        hides = {
            name: {starts[each] for glob in globs for each in forest.matching(glob)} - {name}
            for name, globs in self.phases.items()
        }
        waiting, ordered = sorted(self.phases, key=lambda name: first.get(name, 0)), list[str]()
        while waiting:
            ordered.append(next(name for name in waiting if hides[name] <= set(ordered)))
            waiting.remove(ordered[-1])
        functions = [name for name in ordered if name in self.unnamed]
        given = [name for name in ordered if name not in self.unnamed]
        short = phase_names([self.phases[name][0] for name in functions], given)
        names = dict(zip(functions, short, strict=True))
        return {names.get(name, name): self.phases[name] for name in ordered}


def _is_module(globs: Sequence[str]) -> bool:
    return any(glob.endswith("*") for glob in globs)
