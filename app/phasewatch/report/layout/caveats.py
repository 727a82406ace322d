"""What a comparison did not measure, and the totals from which it withholds a verdict."""

from collections.abc import Sequence

from phasewatch.core.comparison import Comparison
from phasewatch.core.doubts import Doubt
from phasewatch.core.records import grouped
from phasewatch.report.document import Block, Bullets, Code, Limits, Line, Paragraph, Prose, Span
from phasewatch.report.labels import case_label, percent, series_label

_NAMED = 3
_EDITS_NAMED = 5
_EDITS = {
    True: "Edited and run: ",
    False: "Edited, but run by no workload: ",
    None: "Edited, and may not have run: ",
}
_CAUSES = {
    "machine": "This machine cannot measure that. Mend it, or leave that out of `metrics`.",
    "runtime": "The program has no allocator that can be counted.",
    "one-side": "Only one side has a number.",
    "foreign-code": "The side's own compiler did not run.",
    "clock": "Its work follows the clock. Set `harness`, or fix its number of iterations.",
    "sizes": "The work hardly rises from one size to the next.",
}
_LEFT_OUT = {
    "fetch": "Both sides got the base's dependencies. To measure the new ones, name the file in "
    "`fetch.manifests` on the base branch.",
    "config": "Both sides were built with the same settings. To measure the new ones, make the old "
    "and the new a `[[variant]]` each, or move them into the build's own files.",
    "input": "Both sides compiled the base's copy, so that their numbers compare.",
    "checkout": "Both sides read the copy in your checkout, as through `npm link` or a full path. "
    "Have the workload read it from `{src}`.",
    "library": "Both sides read the base's copy, from `{inputs}`. If it is part of the compiler, "
    "such as its library, have the workload read it from `{src}`.",
}
_BENCHMARKS = {
    "edited": ("Edited by this change: ", "."),
    "added": ("Added by this change: ", ". There is no base to compare with."),
    "removed": ("Removed by this change: ", "."),
}
GAVE_UP: dict[Doubt | None, str] = {
    Doubt.OUTPUT_SHRANK: "the output shrank by more than half",
    Doubt.NEW_ERRORS: "the compiler now prints errors",
    Doubt.PRINTS_LESS: "the compiler prints less than half as much",
}
_DOUBTS = {
    **{doubt: f"It may have stopped early, since {why}." for doubt, why in GAVE_UP.items()},
    None: "That is too noisy to tell.",
    Doubt.LEARNED_THRESHOLD: "That is beyond the config's threshold, but usual for this series.",
    Doubt.ONE_SIDED_PATTERN: "A pattern matched on one side only, so the sides count other things.",
    Doubt.POOL_CHUNK: "That is the size of one chunk of a pool, which a single byte can tip.",
    Doubt.ONE_COLLECTION: "The sides differ by about one collection, which may be luck.",
    Doubt.JIT_LUCK: "The JIT compiled other things on each side, which can do that much.",
    Doubt.CLOCK_DISAGREES: "The clock says the opposite.",
    Doubt.CLOCK_UNSETTLED: "That is far from what the counts predict, but too noisy to tell.",
    Doubt.EDITED_BENCHMARK: "The change edits the benchmark too, so the sides may do other work.",
    Doubt.UNCONFIRMED: "No second seed confirmed it.",
}


def unmeasured_blocks(comparison: Comparison, limits: Limits) -> list[Block]:
    blocks: list[Block] = []
    if comparison.compared_nothing:
        advice = "" if comparison.unmeasured else " The config needs a workload with a metric."
        blocks.append(Paragraph([f"⚠️ Nothing was compared.{advice}"]))
    if missing := comparison.missing_metrics:
        names = _listed([[Code(name)] for name in missing], ", ")
        intro = Prose("⚠️ The check fails, since `fail_on` covers what was not measured: ")
        blocks.append(Paragraph([intro, *names, "."]))
    # That a runtime lacks a metric is no news, unless something depends on it.
    gaps = [
        each
        for each in comparison.unmeasured
        if not each.is_natural or each.metric in missing or comparison.compared_nothing
    ]
    lines: list[Line] = []
    for cause, own in grouped(gaps, lambda each: each.cause).items():
        metrics = [[Code(name)] for name in dict.fromkeys(each.metric for each in own)]
        cases = [case_label(*key) for key in dict.fromkeys((e.workload, e.variant) for e in own)]
        what = [*_listed(metrics, ", "), " of ", *_listed(cases, "; ")]
        lines.append(["Not measured: ", *what, ". ", Prose(_CAUSES[cause])])
    for reason, left in grouped(comparison.left_out, lambda each: each.cause).items():
        files = [[Code(name)] for name in dict.fromkeys(each.file for each in left)]
        what = ["Left out: the change to ", *_listed(files, ", ")]
        lines.append([*what, ". ", Prose(_LEFT_OUT[reason])])
    for change, changed in grouped(comparison.benchmarks, lambda each: each.change).items():
        titles = _listed([case_label(each.workload, None) for each in changed], "; ", _EDITS_NAMED)
        lines.append([*_BENCHMARKS[change][:1], *titles, *_BENCHMARKS[change][1:]])
    return [*blocks, Bullets(lines[: limits.rows])] if lines else blocks


def doubt_blocks(comparison: Comparison, limits: Limits) -> list[Block]:
    doubted = grouped(comparison.rows, lambda row: row.doubt)
    doubted[None] = [row for row in comparison.undecided if not row.doubt]
    lines: list[Line] = []
    for doubt, reason in _DOUBTS.items():
        rows = doubted.get(doubt, [])
        names: list[Line] = [
            [*series_label(row), f" {percent(row.change, row.unit)}"]
            for row in rows
            if row.phase is None
        ]
        if not names and doubt is Doubt.ONE_SIDED_PATTERN:
            cases = dict.fromkeys((row.workload or "", row.variant) for row in rows)
            names = [["some phases of ", *case_label(*each)] for each in cases]
        if names:
            lines.append(["No verdict for ", *_listed(names, "; "), f". {reason}"])
    return [Bullets(lines[: limits.rows])] if lines else []


def edit_blocks(comparison: Comparison) -> list[Block]:
    by_outcome = grouped(comparison.edits, lambda each: each.ran)
    line: list[Span] = []
    for ran, intro in _EDITS.items():
        if names := [[Code(each.function)] for each in by_outcome.get(ran, ())]:
            line += [intro, *_listed(names, ", ", _EDITS_NAMED), ". "]
    if comparison.changed_code_never_ran:
        line.append("To measure the change, add a workload that reaches it.")
    elif line:
        line[-1] = "."
    return [Paragraph(line)] if line else []


def _listed(names: Sequence[Line], between: str, most: int = _NAMED) -> list[Span]:
    line = [span for name in names[:most] for span in (between, *name)][1:]
    return [*line, f" and {len(names) - most:,} more"] if len(names) > most else line
