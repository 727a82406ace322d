"""Call trees as folded stacks, which flamegraph.pl and its successors read."""

import re
from collections.abc import Iterator, Sequence

from phasewatch.core.results import RevisionResult
from phasewatch.report.text_safety import printable
from phasewatch.report.trees.merged import case_title, merge_trees, profiles_by_case

_BEFORE_A_LAST_NUMBER = re.compile(r" (?=[\d.]+$)")


def folded_lines(results: Sequence[RevisionResult]) -> Iterator[str]:
    """A stack and its own cost. With several revisions, its cost on the first and on the last."""
    cases = profiles_by_case(results if len(results) < 3 else [results[0], results[-1]])
    trees = {case: merge_trees(sides) for case, sides in cases.items()}
    # The format has one metric, so `--metric` chooses it.
    measured = {each.metric for each in results[0].measurements}
    offered = (metric for tree in trees.values() for metric in tree.own if metric in measured)
    metric = next(offered, "instructions")
    for case, tree in trees.items():
        top = f"{_frame(case_title(case))};" if len(trees) > 1 else ""
        frames = {name: _frame(name) for name in set(tree.names)}
        for entry, costs in enumerate(zip(*tree.own.get(metric, ()), strict=True)):
            if any(costs):
                stack = [frames[tree.names[each]] for each in tree.stack(entry)]
                yield f"{top}{';'.join(reversed(stack))} {' '.join(map(str, costs))}"


def _frame(name: str) -> str:
    """A semicolon would end the frame, and a number after a space would be read as a cost."""
    return _BEFORE_A_LAST_NUMBER.sub("_", printable(name).strip().replace(";", ",")) or "?"
