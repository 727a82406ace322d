import re
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from phasewatch.core.comparison import compare
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note
from phasewatch.core.results import CheckResult, Failure, WorkloadDetails
from phasewatch.report.formats import render_comment, standalone_html
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.provenance import Provenance
from phasewatch.report.terminal import terminal_text
from tests.support.results import (
    comparison_of,
    explained,
    guilty,
    measurement,
    moved,
    result_with,
    tree,
)

EXPECTED = Path(__file__).parent / "expected"
GITHUB_LIMIT_BYTES = 65_535
OUR_TAGS = re.compile(r"</?(details|summary|sub)>|[\w ]+|\n")
HOSTILE = st.lists(
    st.sampled_from(
        [
            *"`|\\*_~[]()<>!#&$:\n\r\0\x1b\u202e a1",
            *("```", "@octocat", "#1", "GH-2", "<img src=x>", "</details>", "<!-- x -->"),
            *("www.example.com", "http://example.com", "a@example.com", "[x](y)", ":tada:"),
        ]
    ),
    min_size=1,
    max_size=8,
).map("".join)


def typical():
    def side(details, functions):
        known = {"functions": functions, "output_digest": "x"}
        return {"details": [details.model_copy(update=known)], "notes": [NoteKind.THREADS.note()]}

    where = {"file": "src/sema.c", "line": 88}
    why = explained(
        guilty(
            "main", "check", "lookup(Scope*)", explains=-11_000_000, share=0.579, **where
        ).model_copy(update={"cause": "calls", "base_calls": 50_000, "head_calls": 9_000}),
        guilty("main", "closure", explains=-7_000_000, share=0.368, cause="gone"),
        lines=[("src/sema.c", 88, 19_000_000)],
    )

    phases = {
        "parse": (400_000_000, 400_100_000),
        "sema": (1_500_000_000, 1_488_000_000),
        "ctfe": (300_000_000, 298_800_000),
        "inline": (90_000_000, 90_000_000),
        "optimise": (80_000_000, 77_300_000),
        "codegen": (1_800_000_000, 1_796_800_000),
        "other": (30_000_000, 30_000_040),
    }
    return comparison_of(
        moved(*map(sum, zip(*phases.values(), strict=True))),
        *(moved(*values, phase=name) for name, values in phases.items()),
        moved(0, 12, metric="allocations"),
        moved(700 << 20, 701 << 20, metric="peak-rss"),
        moved(2.0, 2.5, metric="wall"),
        (
            measurement(61.0, metric="wall", workload=None, cached=True),
            measurement(0.5, metric="wall", workload=None),
        ),
        base=side(
            WorkloadDetails(workload="compile"),
            {"lookup(Scope*)": 30_000_000, "closure": 9_000_000},
        ),
        head=side(why, {"lookup(Scope*)": 19_000_000, "on_stack": 1_000}),
    )


def unfolded(*pairs, **sides):
    return render_comment(comparison_of(*pairs, **sides)).partition("<details>")[0]


def test_the_comment_reads_as_pinned():
    comment = render_comment(
        typical(),
        report_url="https://perf.example/1",
        on_pull_request=True,
        provenance=Provenance("https://github.com/acme/cc"),
    )
    assert comment == (EXPECTED / "comment.md").read_text()


def test_the_terminal_text_reads_as_pinned():
    lay_out = partial(comparison_document, typical())
    assert terminal_text(lay_out, everything=True) == (EXPECTED / "terminal.txt").read_text()
    assert terminal_text(lay_out) == (EXPECTED / "terminal-brief.txt").read_text()


def test_a_suite_ends_in_its_geomean():
    changes = [2, 3, 4, 3, 6, 22, 10, 9, 9, -18]
    pairs = [
        moved(10**7, 10**7 + 1000 * n, workload=f"w{i}", suite="all") for i, n in enumerate(changes)
    ]
    comment = unfolded(*pairs)
    assert comment.count("\n| w") == 10
    assert "| geomean |  |  | +0.050% |" in comment


def test_a_failure_names_its_side_and_shows_no_number():
    failure = Failure(step="build", message="The build exited with status 2.", log="a.c: error")
    comment = render_comment(comparison_of(base={"failures": [failure]}), on_pull_request=True)
    assert "The build failed on the base" in comment
    assert "a.c: error" in comment
    assert "No change" not in comment


def test_a_long_log_keeps_its_end_where_the_error_is():
    log = "first line\n" + "compiling\n" * 1000 + "a.c: error"
    comment = unfolded(head={"failures": [Failure(step="build", message="It failed.", log=log)]})
    assert "a.c: error" in comment
    assert "first line" not in comment


def test_a_log_cannot_close_its_own_code_block():
    failure = Failure(step="build", message="It failed.", log="error\n```\n@octocat")
    comment = unfolded(head={"failures": [failure]})
    assert "@octocat" in comment
    assert_only_text(comment)


def test_a_total_too_noisy_to_judge_is_not_counted_as_unchanged():
    comment = unfolded(moved(100, 100), moved(1.0, 2.0, metric="wall", threshold=0.05))
    assert "No change beyond the thresholds in 1 total. Too noisy to tell: 1." in comment


@pytest.mark.parametrize(
    ("metric", "base", "head", "cells"),
    [
        ("wall", 0.012, 0.0155, "| 12.0 ms | 15.5 ms |"),
        ("size", 1000, 102_400, "| 1,000 B | 100.0 KiB |"),
    ],
)
def test_small_times_and_sizes_get_small_units(metric, base, head, cells):
    assert cells in render_comment(comparison_of(moved(base, head, metric=metric)))


@pytest.mark.parametrize(
    ("digests", "sentence"),
    [
        (("x", "y"), "The output changed for b."),
        (("x", "x"), "All 2 outputs are identical on both sides."),
        (("x", None), "The output is identical for a."),
    ],
)
def test_only_outputs_that_both_sides_gave_are_called_changed_or_identical(digests, sentence):
    def side(*digests):
        pairs = zip("ab", digests, strict=True)
        return {"details": [WorkloadDetails(workload=w, output_digest=each) for w, each in pairs]}

    assert sentence in unfolded(base=side("x", "x"), head=side(*digests))


@pytest.mark.parametrize(("head", "words"), [(50.0, "10.00 s less"), (65.0, "5.00 s longer")])
def test_a_timed_build_says_which_way_it_went(head, words):
    build = moved(60.0, head, metric="wall", workload=None, summary="best")
    assert f"Building the compiler takes {words}" in unfolded(build)


@pytest.mark.parametrize("suite", [None, "all"])
def test_a_table_that_is_cut_keeps_the_largest_changes_and_counts_the_rest(suite):
    comment = unfolded(*(moved(100, 101 + n, workload=f"w{n}", suite=suite) for n in range(15)))
    assert re.findall(r"^\| w(\d+)", comment, re.MULTILINE) == [str(n) for n in range(14, 2, -1)]
    assert "Left out: 3 more" in comment


def test_the_peaks_of_the_remaining_phases_are_not_added_up():
    phases = [moved(100, 900 - 100 * n, metric="peak-heap", phase=f"p{n}") for n in range(7)]
    assert "| 2 more | 100 B | 400 B |" in unfolded(moved(100, 900, metric="peak-heap"), *phases)


def assert_only_text(markdown):
    """Outside code, nothing may be left that GitHub would turn into a link, a tag or a mention."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = [child for token in parser.parse(markdown) for child in token.children or [token]]
    for token in tokens:
        assert token.type not in ("link_open", "image", "em_open", "s_open", "code_block", "hr")
        if token.type.startswith("html"):
            assert not OUR_TAGS.sub("", token.content)
        elif token.type == "text":
            assert not re.search(r"[@#$`<\[]|www\.|://|GH-\d|:\w+:", token.content), token.content
    assert "<!--" not in markdown
    html = "".join(token.content for token in tokens if token.type.startswith("html"))
    assert html.count("<details>") == html.count("</details>")


def with_names(name):
    path = guilty(name, name, name, explains=1, share=1, new=[name], file=name, line=1)
    why = explained(path, workload=name, lines=[(name, 1, 1)], output_diff=name)

    def side(count):
        return {
            "details": [
                why.model_copy(update={"functions": {name: count}, "output_digest": str(count)})
            ],
            "checks": [CheckResult(name=name, passed=count == 1, log=name)],
            "failures": [
                Failure(step="workload", workload=name, variant=name, message=name, log=name)
            ],
            "notes": [
                name,
                f"The pattern `{name}` matches {name}.",
                Note(f"{name}.", name),
                f"{count} {name}",
            ],
            "reference": name,
        }

    return comparison_of(
        moved(1, 2, workload=name),
        moved(1, 2, workload=name, phase=name),
        moved(1, 2, workload=name, variant=name, suite=name, metric=name, unit="count"),
        moved(1, 2, workload=name, variant=name, metric=name, phase=name),
        base=side(1),
        head=side(2),
    )


@settings(derandomize=True, max_examples=300, deadline=None)
@given(HOSTILE)
def test_a_pull_requests_text_stays_text(name):
    comparison = with_names(name)
    assert_only_text(render_comment(comparison, in_full=True))
    text = terminal_text(partial(comparison_document, comparison))
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("shape", ["workloads", "suite", "phases", "failures"])
def test_a_huge_report_fits_one_comment_and_says_what_it_left_out(shape):
    def name(number):
        return f"@team #{number} <b>|`" + "界" * 300

    pairs, head = [], {}
    if shape == "phases":
        pairs = [moved(1, 9)] + [moved(1, 2 + n, phase=name(n)) for n in range(10_000)]
    elif shape == "failures":
        failure = {"step": "workload", "message": name(0), "log": "界```\n" * 2000}
        head = {"failures": [Failure(workload=name(n), **failure) for n in range(1000)]}
    else:
        for n in range(1000):
            fields = {"workload": name(n), "suite": "all" if shape == "suite" else None}
            pairs += [moved(100, 200, **fields), moved(50, 150, phase=name(n), **fields)]
    comment = render_comment(comparison_of(*pairs, head=head), on_pull_request=True)
    assert len(comment.encode()) <= GITHUB_LIMIT_BYTES
    assert re.search(r"\d more", comment)
    assert "too long to show" not in comment
    assert_only_text(comment)


def test_the_standalone_page_has_every_function():
    sides = [result_with(tree({(f"f{n}",): (n + cost, 0) for n in range(2500)})) for cost in (1, 2)]
    html = standalone_html(partial(comparison_document, compare(*sides, functions_kept=None)))
    assert (html.count("<code>f"), "Left out" in html) == (2500, False)
