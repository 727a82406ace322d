"""Putting the head's costs and guilty calls on its lines of source."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.calls.findings import GuiltyPath, TouchedLine
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped
from phasewatch_workers.measure.engines.interface import RecordedCalls, Stretch
from phasewatch_workers.measure.explain.debug_info import Places, SourcePlace
from phasewatch_workers.measure.explain.source_diff import SourceDiff

# Reading them takes a second or two with LLVM.
_MAX_ADDRESSES = 60_000


def addresses_to_read(base: CallGraph, head: RecordedCalls) -> dict[str, set[int]]:
    """The addresses to look up, by program. Edited and much changed functions go first."""
    sizes, before, after = (
        dict(zip(base.names, base.sizes, strict=True)),
        _costs(base),
        _costs(head.graph),
    )

    def interest(function: int) -> tuple[bool, int]:
        name = head.graph.names[function]
        change = abs(after[name] - before[name])
        return bool(change) and sizes.get(name) != head.graph.sizes[function], change

    code = [(program, each) for program, own in head.code.items() for each in own]
    by_function = grouped(code, lambda each: each[1].function)
    wanted: dict[str, set[int]] = defaultdict(set)
    for function in sorted(by_function, key=interest, reverse=True):
        if sum(map(len, wanted.values())) > _MAX_ADDRESSES:
            break
        for program, stretch in by_function[function]:
            wanted[program].update(_addresses(stretch))
    return wanted


def _costs(graph: CallGraph) -> Counter[str]:
    costs: Counter[str] = Counter()
    for callee, cost in zip(graph.callees, graph.costs["instructions"], strict=True):
        costs[graph.names[callee]] += cost
    return costs


def _addresses(stretch: Stretch) -> list[int]:
    lengths = (int(digit, 16) for digit in stretch.lengths[:-1])
    return list(accumulate(lengths, initial=stretch.start))


class SourceLines:
    def __init__(self, head: RecordedCalls, places: Places, diff: SourceDiff) -> None:
        self._graph, self._diff = head.graph, diff
        self._costs: Counter[SourcePlace] = Counter()
        self._touched: dict[str, Counter[SourcePlace]] = defaultdict(Counter)
        self._near: dict[str, SourcePlace] = {}
        self._calls: dict[tuple[str, str], Counter[SourcePlace]] = defaultdict(Counter)
        self._starts: dict[str, tuple[int, SourcePlace]] = {}
        for program, stretches in head.code.items() if places else ():
            for stretch in stretches:
                self._add(program, stretch, places)
        self._by_name = {} if places else dict(self._touched_by_name())

    def _is_touched(self, place: SourcePlace) -> bool:
        return place.line in self._diff.touched_lines(place.file)

    def _add(self, program: str, stretch: Stretch, places: Places) -> None:
        name, addresses = self._graph.names[stretch.function], _addresses(stretch)
        for address in addresses:
            if not (chain := places.get((program, address))):
                continue
            is_call = address == addresses[-1] and stretch.called is not None
            cost = stretch.runs + is_call * stretch.called_instructions
            touched = list(dict.fromkeys(filter(self._is_touched, chain)))
            for place in touched:
                self._costs[place] += cost
                self._touched[name][place] += cost
            for place in () if name in self._near else chain:
                if line := self._diff.edit_near(*place):
                    self._near.setdefault(name, SourcePlace(place.file, line))
            if is_call and stretch.called is not None:
                self._calls[name, self._graph.names[stretch.called]][(touched or chain)[0]] += cost
            start = address, chain[-1]
            self._starts[name] = min(self._starts.get(name, start), start)

    def _touched_by_name(self) -> Iterator[tuple[str, SourcePlace]]:
        """Without debug information: the edited functions that their name alone identifies."""
        graph, diff = self._graph, self._diff
        by_word = grouped(range(len(graph.names)), lambda each: last_word(graph.bare[each]))
        defined = [
            (word, SourcePlace(file, line))
            for file in diff.changed_files
            for word, line in diff.touched_definitions(file).items()
        ]
        uses = Counter(word for word, _ in defined)
        for word, place in defined:
            named = by_word.get(word, [])
            scripts = {each: diff.repository_path(graph.files[each]) for each in named}
            if any(scripts.values()):
                named = [each for each, script in scripts.items() if script == place.file]
            elif uses[word] > 1:
                continue
            if len(named) == 1:
                yield graph.names[named[0]], place

    @property
    def touched_functions(self) -> set[str]:
        return {*self._touched, *self._near, *self._by_name}

    def touched_lines(self, least_instructions: float) -> list[TouchedLine]:
        """The edited lines that cost at least so much, the dearest first."""
        total = sum(self._graph.own["instructions"])
        return [
            # A line that calls itself again is in its own callees.
            TouchedLine(file=place.file, line=place.line, instructions=min(cost, total))
            for place, cost in self._costs.most_common()
            if cost >= least_instructions
        ]

    def placed(self, path: GuiltyPath) -> GuiltyPath:
        if place := self._place_of(path):
            return path.model_copy(update=place._asdict())
        graph = self._graph
        function = graph.names.index(path.changed) if path.changed in graph.names else None
        if function is None or graph.sizes[function]:
            return path
        script = self._diff.repository_path(graph.files[function])
        line = script and self._diff.definition_of(last_word(graph.bare[function]), script)
        return path.model_copy(update={"file": script, "line": line})

    def _place_of(self, path: GuiltyPath) -> SourcePlace | None:
        """The best of: an edited guilty call, another edit, the call, and the function's start."""
        name = path.changed
        callee = path.path[path.path.index(name) + 1 :][:1]
        calls = [place for place, _ in self._calls[name, "".join(callee)].most_common()]
        places = [
            *filter(self._is_touched, calls),
            *(place for place, _ in self._touched.get(name, Counter()).most_common(1)),
            self._near.get(name),
            *calls,
            self._starts[name][1] if name in self._starts else self._by_name.get(name),
        ]
        return next(filter(None, places), None)
