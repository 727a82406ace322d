"""Which of a compiler's source files and modules are its phases.

Unlike a stage of the call tree, a module may be called from everywhere, as a lexer is.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.structure.forest import Forest, PhaseGlobs, WayIn
from phasewatch.core.structure.scopes import Address, Scope
from phasewatch.core.structure.vocabulary import (
    PARSER,
    is_driver,
    is_grammar,
    is_helper,
    stage_of,
)

# Shares of the compiler's own work. Even a small stage is worth a phase, since it may blow up.
LEAST_STAGE = 0.0005
_LEAST_MODULE = 0.01
_STANDS_ALONE = 0.15
_SEVERAL_STAGES = 0.3
# Shares of one module's cost.
_MOSTLY = 0.8
_NEARLY_ALL = 0.95
FEW_CALLS = 300
_MAX_ENTRY_POINTS = 4


def module_phases(forest: Forest, addresses: Mapping[str, Address], most: int) -> PhaseGlobs:
    phases = _candidates(forest, addresses)
    drivers, ways_in = drivers_among(forest, phases), forest.ways_in(forest.starts(phases))
    stages = {name for name in phases if stage_of(name)}
    parsers = {name for name in stages if stage_of(name) == PARSER} or {*filter(is_grammar, phases)}
    stages |= parsers
    for name in [name for name in phases if name not in stages and name not in drivers]:
        ways = ways_in[name]
        driven = [way for way in ways if way.from_phase in drivers]
        if _serves_several_stages(forest, driven):
            del phases[name]
        elif sum(forest.with_callees[way.entry] for way in _rare(driven)) >= LEAST_STAGE:
            stages.add(name)
            # It is a pass, but most of its work is what it lends to the others.
            if _cost(driven) < _cost(ways) / 2 and (functions := entry_points(driven)):
                phases = {name: functions} | {k: v for k, v in phases.items() if k != name}
        elif _is_at_everyones_call(ways, parsers | drivers):
            del phases[name]
    return _worthwhile(forest, phases, stages, most)


def _worthwhile(forest: Forest, phases: PhaseGlobs, stages: set[str], most: int) -> PhaseGlobs:
    while True:
        costs = forest.own_costs(forest.starts(phases))
        worth = {n: costs[n] / (LEAST_STAGE if n in stages else _LEAST_MODULE) for n in phases}
        ranked = sorted(sorted(phases), key=worth.__getitem__)
        if not (small := [name for name in ranked if worth[name] < 1] or ranked[:-most]):
            return phases
        # Those that stay gain the work of those that go, so only some go at a time.
        dropped = small[: len(small) // 2 + 1]
        phases = {name: globs for name, globs in phases.items() if name not in dropped}


def entry_points(ways: Sequence[WayIn]) -> list[str]:
    """The few functions through which nearly all of this work comes. Empty if it takes many."""
    costs: dict[str, float] = defaultdict(float)
    for way in ways:
        costs[way.function] += way.cost
    ranked = sorted(costs, key=lambda name: (-costs[name], name))
    for count in range(1, _MAX_ENTRY_POINTS + 1):
        if sum(costs[name] for name in ranked[:count]) >= _NEARLY_ALL * _cost(ways):
            return ranked[:count]
    return []


def _candidates(forest: Forest, addresses: Mapping[str, Address]) -> PhaseGlobs:
    """Scopes of one name are one phase, as a header and its source file are."""
    modules = {name: each.module.glob for name, each in addresses.items() if each.module}
    sizes = forest.own_costs(modules)
    in_folders: dict[Scope, float] = defaultdict(float)
    for folders, module in {(each.folders, each.module) for each in addresses.values()}:
        for folder in folders:
            in_folders[folder] += sizes[module.glob] if module else 0
    # A folder with nearly everything in it is the whole compiler, whatever it is called.
    whole = sum(size for module, size in sizes.items() if module)
    stages = {
        e for e, size in in_folders.items() if stage_of(e.name) and size <= _NEARLY_ALL * whole
    }
    homes = {name: _home(each, stages, sizes) for name, each in addresses.items()}
    costs = forest.own_costs({name: home.glob for name, home in homes.items() if home})
    scopes = {home for home in homes.values() if home and costs[home.glob]}
    # A scope that is no phase of its own falls to the one around it.
    scopes = {each for each in scopes if costs[each.glob] >= LEAST_STAGE / 10}
    phases: PhaseGlobs = {}
    spellings: dict[str, str] = {}
    for scope in sorted(scopes, key=lambda each: (-each.depth, each.glob)):
        name = spellings.setdefault(scope.name.casefold(), scope.name)
        phases.setdefault(name, []).append(scope.glob)
    for name, globs in phases.items():
        # A folder's glob has its files already.
        found = {glob: set(forest.matching(glob)) for glob in globs}
        phases[name] = [glob for glob in globs if not any(found[glob] < e for e in found.values())]
    depths = {scope.glob: scope.depth for scope in scopes}
    return dict(sorted(phases.items(), key=lambda each: -depths[each[1][-1]]))


def _home(address: Address, stages: set[Scope], sizes: Mapping[str | None, float]) -> Scope | None:
    """A stage's folder holds its files together, but for the large and those of another stage."""
    module, inner = address.module, address.class_in_file
    folder = next((each for each in reversed(address.folders) if each in stages), None)
    if module is None:
        return folder
    stage = stage_of(module.name)
    if inner and stage_of(inner.name) not in (None, stage):
        return inner
    if is_helper(module.name):
        return folder
    if folder and stage in (None, stage_of(folder.name)):
        return folder if sizes[module.glob] < _STANDS_ALONE or is_grammar(module.name) else module
    is_tucked_away = any(is_helper(each.name) for each in address.folders[-1:])
    return None if is_tucked_away and not stage else module


def drivers_among(forest: Forest, phases: PhaseGlobs) -> set[str | None]:
    """The modules that run the passes, and None for the code outside any."""
    owners = forest.owners(forest.starts(phases))
    in_phases = forest.summed([c * bool(o) for o, c in zip(owners, forest.own, strict=True)])
    whole = sum(in_phases[entry] for entry in forest.callees[None])
    largest: dict[str | None, float] = defaultdict(float)
    for owner, cost in zip(owners, in_phases, strict=True):
        largest[owner] = max(largest[owner], cost)
    return {None} | {
        name
        for name in phases
        if not (stage_of(name) or is_grammar(name))
        if (is_driver(name) or largest[name] >= _MOSTLY * whole)
    }


def _rare(ways: Sequence[WayIn]) -> list[WayIn]:
    """A pass is called for each file or function, and a helper far more often."""
    calls = Counter[str]()
    for way in ways:
        calls[way.function] += way.calls
    return [way for way in ways if calls[way.function] <= FEW_CALLS]


def _is_at_everyones_call(ways: Sequence[WayIn], front: Collection[str | None]) -> bool:
    """But in a compiler of one pass, the `front` calls the later stages all the time."""
    is_later_stage = _cost(way for way in ways if way.from_phase in front) >= _STANDS_ALONE
    return _cost(_rare(ways)) <= _cost(ways) / 2 and not is_later_stage


def _serves_several_stages(forest: Forest, ways: Sequence[WayIn]) -> bool:
    """As a tree's root does, with a method for each pass. Those methods are the better phases."""
    costs: dict[str | None, float] = defaultdict(float)
    for way in ways:
        costs[stage_of(last_word(way.function))] += forest.with_callees[way.entry]
    stages = [cost for stage, cost in costs.items() if stage and cost >= _LEAST_MODULE]
    return len(stages) > 1 and sum(stages) >= _SEVERAL_STAGES


def _cost(ways: Iterable[WayIn]) -> float:
    return sum(way.cost for way in ways)
