"""How a report says why: calls, lines, links, annotations and the generated code."""

import re
from functools import partial
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from phasewatch.report.formats import render_comment, standalone_html
from phasewatch.report.labels import short_name
from phasewatch.report.layout.annotations import annotations_of
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.layout.profile import profile_document
from phasewatch.report.provenance import Provenance
from phasewatch.report.terminal import terminal_text
from phasewatch_cli.action import log
from tests.report.test_comment import HOSTILE
from tests.support.results import comparison_with, explained, guilty, moved, result_with, tree

M = 10**6
ON_GITHUB = Provenance("https://github.com/acme/cc")
BLOB = f"https://github.com/acme/cc/blob/{'b' * 40}/"


def slower(*paths, **fields):
    totals = moved(900 * M, 962 * M), moved(1000, 1500, metric="allocations")
    heap = moved(1 << 20, 3 << 20, metric="peak-heap")
    return comparison_with([explained(*paths, **fields)], *totals, heap)


def why(comparison):
    comment = render_comment(comparison, provenance=ON_GITHUB)
    return comment.partition("**Why**")[2].partition("<details>")[0].strip()


def links(markdown):
    tokens = MarkdownIt().enable("table").parse(markdown)
    return [each.attrs["href"] for token in tokens for each in token.children or () if each.attrs]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (
            {"cause": "calls", "calls": (500, 41_500), "new": ["checkImports"]},
            "`Scope::lookup` is called 41,000 more times from `checkImports` (new): "
            "+58.0 M instructions, 94% of the change",
        ),
        (
            {"changed": "sema"},
            "`Scope::lookup` is now called once from `checkImports`, under `sema`: ",
        ),
        (
            {"cause": "cost", "calls": (1000, 1000), "base": 2 * M, "head": 60 * M},
            "`Scope::lookup` costs more per call (2,000 → 60,000, 1,000 calls): ",
        ),
        (
            {"cause": "cost", "calls": (1, 1), "base": 20 * M, "head": 78 * M},
            "`Scope::lookup` costs more (20.0 M → 78.0 M): ",
        ),
        (
            {"cause": "cost", "metric": "allocations", "calls": (200, 200), "explains": 470}
            | {"base": 100, "head": 570},
            "allocates more per call (0.5 → 2.85, 200 calls): +470 allocations, 94% of the change",
        ),
        (
            {"metric": "peak-heap", "explains": 2 << 20},
            "from `checkImports`: +2.00 MiB live at the peak, 94% of the change",
        ),
        (
            {"cause": "gone", "explains": -9 * M, "share": -0.1},
            "is no longer called from `checkImports`: -9.0 M instructions, against the change",
        ),
    ],
)
def test_each_cause_has_its_words(fields, words):
    names = "main", "sema", "checkImports", "Scope::lookup(Identifier*)"
    assert words in why(slower(guilty(*names, **{"explains": 58 * M, "share": 0.94} | fields)))


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("Vec<int>::push(int const&)", "Vec<int>::push"),
        ("github.com/d5/tengo/v2.(*Compiler).emit", "github.com/d5/tengo/v2.Compiler.emit"),
        ("github.com/acme/compiler/internal/sema.(*Scope).Find.func1", "Scope.Find.func1"),
        ("wrecc_compiler::compiler::common::Environment::get_symbol", "Environment::get_symbol"),
        ("wrecc_compiler::compiler::common::Scope::get::{{closure}}", "Scope::get::{{closure}}"),
        ("std::vector<llvm::Value*, std::allocator<llvm::Value*> >::at(int)", "std::vector<…>::at"),
        (
            "<cc::compiler::parser::hir::expr::ExprKind as core::clone::Clone>::clone",
            "ExprKind::clone",
        ),
        ("<cc::compiler::sema::Lower<u8>>::fold::{closure#0}", "Lower<…>::fold::{closure#0}"),
        ("a_very_long_name_of_a_function_in_c_that_has_no_scope", None),
        ("(anonymous namespace)::InstructionCombiner::operator<(int)", None),
    ],
)
def test_a_sentence_has_a_functions_short_name(name, short):
    assert short_name(name) == (short or name)


def test_one_call_is_told_once_for_all_of_its_metrics():
    text = why(
        slower(
            guilty("check", "copy", explains=62 * M, share=1),
            guilty("check", "copy", explains=500, share=1, metric="allocations"),
            guilty("check", "other", explains=9, share=1, metric="allocated-bytes"),
        )
    )
    assert text == (
        "- `copy` is now called once from `check`: +62.0 M instructions, 100% of the change; "
        "also +500 allocations"
    )


def test_a_comment_has_three_calls_however_many_workloads_moved():
    def paths(number):
        own = (guilty("f", f"own{number}{n}", explains=10, share=0.1) for n in range(3))
        return guilty("f", "shared", explains=70, share=0.7), *own

    details = [explained(*paths(n), workload=f"w{n}") for n in range(4)]
    comparison = comparison_with(details, *(moved(9, 100 - n, workload=f"w{n}") for n in range(4)))
    assert render_comment(comparison).count("is now called") == 3
    assert "70% of the change in w0 (also in 3 other workloads)" in why(comparison)
    assert render_comment(comparison, in_full=True).count("Path: `f` → ") == 16


@pytest.mark.parametrize(
    "shares", [(0.335, 0.335, 0.33), (1.087,), (0.9, 0.6, -0.5), (0.5, 0.2), (0.3, 0.3, 0.2, 0.2)]
)
def test_the_calls_shares_add_up(shares):
    paths = (guilty("f", f"g{n}", explains=M, share=share) for n, share in enumerate(shares))
    assert sum(map(int, re.findall(r"(\d+)%", why(slower(*paths))))) == 100


def test_a_call_and_the_costliest_lines_link_to_the_head():
    path = guilty("f", "g", explains=M, share=1, file="src/a b#.c", line=88)
    comparison = slower(path, lines=[("src/b.c", 3, 60 * M), ("src/b.c", 4, 2)])
    assert links(why(comparison)) == [f"{BLOB}src/a%20b%23.c#L88", f"{BLOB}src/b.c#L3"]
    lay_out = partial(comparison_document, comparison, provenance=ON_GITHUB)
    assert f'<a href="{BLOB}src/b.c#L4">' in standalone_html(lay_out)
    assert " · src/a b#.c:88" in terminal_text(lay_out)
    assert links(render_comment(comparison)) == []


@pytest.mark.parametrize(
    "file", ["/usr/include/a.h", "../../../x/y", "a/../..", "a\\..\\b", "a\nb"]
)
def test_a_path_outside_the_repository_is_neither_linked_nor_annotated(file):
    path = guilty("f", "g", explains=M, share=1, file=file, line=1)
    comparison = slower(path, lines=[(file, 1, M)])
    assert links(render_comment(comparison, provenance=ON_GITHUB, in_full=True)) == []
    assert annotations_of(comparison) == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(HOSTILE)
def test_a_files_name_cannot_bend_its_link(name):
    comparison = slower(guilty("f", "g", explains=M, share=1, file=name, line=7))
    found = links(render_comment(comparison, provenance=ON_GITHUB))
    assert [unquote(each) for each in found] in ([], [f"{BLOB}{name}#L7"])
    assert all(each.count("#") == 1 for each in found)


def test_the_guilty_line_is_a_warning_and_other_costly_lines_are_notices(capsys):
    path = guilty("f", "g\n::error::x", explains=62 * M, share=1, file="a,b:c%.c", line=8)
    lines = [("d.c", 9, 70 * M), ("a,b:c%.c", 8, 62 * M), ("d.c", 10, 5)]
    for annotation in annotations_of(slower(path, lines=lines)):
        log.annotate_line(annotation)
    assert capsys.readouterr().out.splitlines() == [
        "::warning file=a%2Cb%3Ac%25.c,line=8,title=phasewatch::g ::error::x is now called once "
        "from f: +62.0 M instructions, 100%25 of the change in compile. "
        "This line costs 62.0 M instructions in compile, with all that it calls.",
        "::notice file=d.c,line=9,title=phasewatch::"
        "This line costs 70.0 M instructions in compile, with all that it calls.",
    ]


def test_nothing_is_blamed_for_a_total_that_did_not_move():
    why_not = explained(guilty("f", "g", explains=1, share=1), lines=[("a.c", 1, M)])
    comparison = comparison_with([why_not], moved(M, M + 1))
    assert (why(comparison), annotations_of(comparison)) == ("", [])


@pytest.mark.parametrize(
    ("lines", "is_cut", "extent"),
    [
        (2, False, "That is the whole diff. The limit is 200 lines"),
        (2, True, "cut short. The limit is 200 lines"),
        (5000, False, "cut short. The limit is 200 lines"),
    ],
)
def test_only_the_full_report_has_the_diff_and_it_states_its_limit(lines, is_cut, extent):
    comparison = slower(output_diff="+\tmov <b>\n" * lines, output_diff_is_cut=is_cut)
    html = standalone_html(partial(comparison_document, comparison))
    assert html.count("+       mov &lt;b&gt;") == min(lines, 200)
    assert extent in html
    assert extent in render_comment(comparison, in_full=True)
    assert "mov" not in render_comment(comparison).replace("moved", "")


def test_a_profile_says_which_calls_allocate_and_what_is_live_at_the_peak():
    calls = tree({("parse",): (5, 1), ("parse", "xmalloc"): (5, 3)})
    calls = calls.model_copy(update={"costs": calls.costs | {"peak-heap": [0, 2048]}})
    text = terminal_text(partial(profile_document, result_with(calls)), everything=True)
    assert re.search(r"Call that allocates.*\n.*\n +parse → xmalloc +3 +75.0%", text)
    assert re.search(r"Live at the peak.*\n.*\n +parse → xmalloc +2.0 KiB +100.0%", text)
