"""The compiler's own instructions beside those of its runtime."""

from collections.abc import Mapping, Sequence

from phasewatch.core.comparison import Comparison, Row
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, RuntimePart, Subject
from phasewatch.report.document import Block, Limits, Line, Paragraph, Span, Table, left_out
from phasewatch.report.labels import (
    LUCK_MARK,
    amount,
    case_label,
    had_luck,
    percent,
    series_label,
    share,
)

_NAMES: dict[RuntimePart, str] = {
    "collector": "collector",
    "jit": "JIT",
    "loader": "loader",
    "allocator": "allocator",
}
_LUCK = {
    "collector": "when a collection comes",
    "jit": "when the JIT compiles",
    "loader": "how many symbols the loader binds",
    "allocator": "the heap's layout, such as whether a block can grow in place",
}
_NAMED = 3


def luck_blocks(comparison: Comparison) -> list[Block]:
    """Where a figure is not simply head minus base, this says why."""
    rows = [row for row in comparison.rows if had_luck(row)]
    if not rows:
        return []
    rows.sort(key=lambda row: -abs(_share_of_luck(row)))
    line: list[Span] = [f"{LUCK_MARK.strip()} Not counted, as luck in the runtime: "]
    for number, row in enumerate(rows[:_NAMED]):
        figure = f" {percent(_share_of_luck(row), row.unit)} in the {_NAMES[_luckiest(row)]}"
        line += [*["; "] * bool(number), *series_label(row), figure]
    more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    causes = ", or on ".join(dict.fromkeys(_LUCK[_luckiest(row)] for row in rows[:_NAMED]))
    return [Paragraph([*line, f"{more}. So much can depend on {causes}."])]


def _share_of_luck(row: Row) -> float:
    return sum(row.luck.values()) / max(abs(row.base), 1)


def _luckiest(row: Row) -> RuntimePart:
    return max(row.luck, key=lambda part: abs(row.luck[part]))


def work_table(totals: Sequence[Row], head_name: str, limits: Limits) -> list[Block]:
    """Each part's whole change, luck included."""
    lines: list[list[Line]] = []
    split = [
        (row, row.base_runtime, row.head_runtime) for row in totals if row.metric == "instructions"
    ]
    known = [(row, base, head) for row, base, head in split if base and head]
    shown = known[: limits.folded_sections]
    for row, base, head in shown:
        before, after = _with_own_work(row.base, base), _with_own_work(row.head, head)
        for name in (name for name in before if before[name] or after.get(name)):
            old, new, largest = before[name], after.get(name, 0), max(row.base, row.head)
            cells = [amount(each, row.unit, beside=largest) for each in (old, new)]
            cells.append(amount(new - old, row.unit, beside=largest, signed=True))
            lines.append([[*_case_of(row), f": {name}"], *([cell] for cell in cells)])
    table = Table([["Whose work (instr)"], ["Base"], [head_name], ["Δ"]], lines)
    return [table, *left_out(len(known), len(shown), "workloads")] if lines else []


def _case_of(row: Row) -> list[Span]:
    program = [] if row.subject is Subject.COMPILER else [f" ({row.subject})"]
    return [*case_label(row.workload or "", row.variant), *program]


def shares_of_work(total: Measurement) -> list[Block]:
    runtime = total.runtime_parts if total.metric == "instructions" else None
    if not (runtime and any(runtime.values())):
        return []
    parts = _with_own_work(total.value, runtime).items()
    listed = ", ".join(f"{name} {share(count, total.value)}" for name, count in parts if count)
    return [Paragraph([f"Of the instructions: {listed}."])]


def _with_own_work(whole: Number, runtime: Mapping[RuntimePart, Number]) -> dict[str, Number]:
    parts = {_NAMES[part]: count for part, count in runtime.items()}
    return {"own work": whole - sum(parts.values()), **parts}
