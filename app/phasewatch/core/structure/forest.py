"""Several call trees side by side, and what each phase of a cut would hold of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import translate

from phasewatch.core.call_analysis.libraries import is_library, is_toolchains_source
from phasewatch.core.call_analysis.names import without_file
from phasewatch.core.profiles import Profile, callees_by_caller, summed_to_callers
from phasewatch.frozen import frozen

# By name, each phase's globs. A function belongs to the first that it matches.
PhaseGlobs = dict[str, list[str]]
# By bare name, the phase that a function begins.
Starts = Mapping[str, str]

# Python loads a module inside this function.
IMPORTS = "_find_and_load"
_NOT_ALL = 0.15
_SCRIPT = re.compile(r"\.(?!so\b)[a-z]+$")


@frozen
class RanFunction:
    bare: str
    full: str
    # Its source file or script. Empty where that is unknown.
    source: str
    is_library: bool
    # Its program, library or script.
    file: str

    @property
    def own_name(self) -> str:
        return without_file(self.bare)


class Forest:
    """Costs are shares of the whole, and overloads are one function."""

    def __init__(self, trees: Sequence[Profile]) -> None:
        self.functions: dict[str, RanFunction] = {}
        self.names: list[str] = []
        self.callers: list[int | None] = []
        self.calls: list[int] = []
        self.own: list[float] = []
        for tree in trees:
            self._add(tree, 1 / len(trees))
        self._fold_imports()
        self.callees = callees_by_caller(self.callers)
        self._sum_up()
        self._matches: dict[str, list[str]] = {}

    def keep_to(self, functions: Iterable[str]) -> None:
        """Makes their work, with their callees, the whole. A runtime's own may be most of a run."""
        owners = self.owners(dict.fromkeys(functions, "kept"))
        own = [cost * bool(owner) for cost, owner in zip(self.own, owners, strict=True)]
        whole = sum(own) or 1
        self.own = [cost / whole for cost in own]
        self._sum_up()

    def _sum_up(self) -> None:
        self.with_callees = self.summed(self.own)
        self.cost_of: dict[str, float] = defaultdict(float)
        for entry in self.outermost(self.callees[None]):
            self.cost_of[self.names[entry]] += self.with_callees[entry]

    def _add(self, tree: Profile, weight: float) -> None:
        graph, start = tree.graph, len(self.names)
        assert graph, "only a recorded tree can be cut"
        for number, (bare, full) in enumerate(zip(graph.bare, graph.names, strict=True)):
            file, source = graph.files[number], graph.sources[number] if graph.sources else ""
            is_foreign = is_library(bare, file) or is_toolchains_source(source)
            is_script = not graph.sizes[number] and _SCRIPT.search(file)
            function = RanFunction(bare, full, file if is_script else source, is_foreign, file)
            self.functions.setdefault(bare, function)
        bare_of = dict(zip(graph.names, graph.bare, strict=True))
        self.names += [bare_of[name] for name in tree.names]
        self.callers += [None if each is None else start + each for each in tree.callers]
        # An entry's own number has the calls that it makes of itself, as a pass over a tree does.
        outer = Counter[tuple[str, str]]()
        for caller, callee, count in zip(
            graph.callers, graph.callees, graph.outer_calls, strict=True
        ):
            outer[graph.names[caller], graph.names[callee]] += count
        self.calls += [
            count if above is None else min(count, outer[tree.names[above], name] or count)
            for name, above, count in zip(tree.names, tree.callers, tree.calls, strict=True)
        ]
        total = sum(tree.costs["instructions"])
        self.own += [weight * cost / total for cost in tree.costs["instructions"]]

    def _fold_imports(self) -> None:
        """What a module does while it is loaded does not make it a stage."""
        tops: list[int | None] = []
        for entry, (name, caller) in enumerate(zip(self.names, self.callers, strict=True)):
            above = None if caller is None else tops[caller]
            is_import = self.functions[name].file.startswith("<frozen importlib")
            tops.append(entry if above is None and is_import else above)
        # Unless the whole compile happens then.
        if sum(cost for cost, top in zip(self.own, tops, strict=True) if top is None) > _NOT_ALL:
            for entry, top in enumerate(tops):
                if top is not None and top != entry:
                    self.own[top], self.own[entry] = self.own[top] + self.own[entry], 0

    def summed(self, own: Sequence[float]) -> list[float]:
        return summed_to_callers(own, self.callers)

    def outermost(self, entries: Sequence[int]) -> Iterator[int]:
        """All below these, but for the calls of an overload of one that is running."""
        running: Counter[str] = Counter()
        stack = [(entry, True) for entry in entries]
        while stack:
            entry, is_entering = stack.pop()
            running[self.names[entry]] += 1 if is_entering else -1
            if is_entering:
                if running[self.names[entry]] == 1:
                    yield entry
                stack += [(entry, False), *((each, True) for each in self.callees[entry])]

    def matching(self, glob: str) -> list[str]:
        """The functions that the counter would find."""
        if glob not in self._matches:
            fits = re.compile(translate(glob.replace("[", "[[]"))).match
            names_file = re.search("[^:]:[^:]", glob)
            self._matches[glob] = [
                name
                for name, each in self.functions.items()
                if name == glob
                or (fits(f"{each.source}:{each.own_name}") if names_file else None)
                or (not names_file and (fits(each.own_name) or fits(each.full)))
            ]
        return self._matches[glob]

    def starts(self, phases: PhaseGlobs) -> Starts:
        globs = [(glob, phase) for phase, own in phases.items() for glob in own]
        return {name: phase for glob, phase in reversed(globs) for name in self.matching(glob)}

    def owners(self, starts: Starts) -> list[str | None]:
        """Each entry's phase. None stands for `other`."""
        owners: list[str | None] = []
        for name, caller in zip(self.names, self.callers, strict=True):
            owners.append(starts.get(name) or (None if caller is None else owners[caller]))
        return owners

    def own_costs(self, starts: Starts) -> dict[str | None, float]:
        costs: dict[str | None, float] = defaultdict(float)
        for owner, cost in zip(self.owners(starts), self.own, strict=True):
            costs[owner] += cost
        return costs

    def ways_in(self, starts: Starts) -> dict[str, list["WayIn"]]:
        """By phase, the calls with which it takes over from another."""
        owners, costs = self.owners(starts), list(self.own)
        ways: dict[str, list[WayIn]] = defaultdict(list)
        for entry in reversed(range(len(costs))):
            owner, caller = owners[entry], self.callers[entry]
            above = None if caller is None else owners[caller]
            if caller is not None and above == owner:
                costs[caller] += costs[entry]
            elif owner:
                way = WayIn(entry, self.names[entry], above, self.calls[entry], costs[entry])
                ways[owner].append(way)
        return ways


@frozen
class WayIn:
    entry: int
    function: str
    from_phase: str | None
    calls: int
    # Of all below it that stays in its phase.
    cost: float
