"""What keeps a comment short and consistent: its marks, notes, shares and last line."""

import re
import subprocess
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from phasewatch.core.comparison import Comparison, merge
from phasewatch.core.config.selection import RunOptions, Selection
from phasewatch.core.notes.arranging import located
from phasewatch.core.notes.kinds import NoteKind, unknown_kinds
from phasewatch.core.results import CheckResult, RevisionInfo, RevisionResult, WorkloadDetails
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from phasewatch.report.layout.profile import profile_document
from phasewatch.report.provenance import Provenance
from phasewatch.report.terminal import terminal_text
from tests.report.test_comment import HOSTILE, typical, unfolded
from tests.support.paths import ROOT
from tests.support.results import comparison_of, measurement, moved

REVISIONS = ["compare", "a" * 12, "b" * 12]
SHELL_WORDS = st.sampled_from(["'", '"', "$(echo x)", ";echo x", "--help", "a b", "{a,b}"])


def test_the_order_is_verdict_phase_call_command():
    comment = render_comment(typical())
    marks = "1 regression", "sema -12.0 M", "41,000 fewer times", "phasewatch compare"
    places = [comment.index(each) for each in marks]
    assert places == sorted(places)


def test_no_change_has_no_colours_even_where_phases_traded_work():
    phases = moved(500, 900, phase="a"), moved(500, 100, phase="b")
    comment = render_comment(comparison_of(moved(1000, 1000), *phases))
    assert comment.startswith("### Perf check: no change")
    assert "+80.000%" in comment
    assert not re.search("🔴|🟢", comment)


@pytest.mark.parametrize(("derived", "title"), [(100, "no change"), (150, "1 regression")])
def test_a_workload_that_is_set_aside_speaks_only_through_its_derived_one(derived, title):
    aside = {"details": [WorkloadDetails(workload=w, headline=False) for w in ("whole", "part")]}
    comparison = comparison_of(
        moved(200, 300, workload="whole", suite="all"),
        moved(200, 300, workload="whole", phase="sema"),
        moved(100, 300 - derived, workload="part"),
        moved(100, derived, workload="rest", derived_from="whole"),
        base=aside,
        head=aside,
    )
    comment = render_comment(comparison)
    assert headline(comparison) == title
    assert "| whole (instr) | 200 | 300 | +50.000% | informs |" in comment
    assert ("🔴" in comment) == ("sema +100" in comment) == (derived != 100)


def with_notes(*workloads, silenced=()):
    always = located(NoteKind.THREADS.note(), workloads, [])
    news = located(NoteKind.CAUGHT_FAULT.note(), workloads, ["head"])
    head = {"notes": [always, news], "silenced": silenced}
    return comparison_of(moved(1, 1), base={"notes": [always]}, head=head)


def test_a_note_that_both_sides_have_shows_once_and_folded():
    parts = merge([with_notes("a"), with_notes("b")])
    # The Action's result goes through JSON, which has a note's sentence alone.
    comment = render_comment(Comparison.model_validate_json(parts.model_dump_json()))
    shown, folded = comment.split("<details>", 1)
    assert (shown.count("caught a fault"), shown.count("several threads")) == (1, 0)
    assert re.findall(r"- `threads`: .*several threads.* \((.*)\)", folded) == ["`a`; `b`"]


def test_silence_hides_a_standing_note_but_never_news():
    comment = render_comment(with_notes("a", silenced=["threads", "caught-fault"]))
    assert "several threads" not in comment
    assert "caught a fault" in comment


def test_a_misspelled_kind_is_pointed_out_and_the_manual_names_only_real_ones():
    [note] = unknown_kinds(["managed-heap", "thread"])
    assert "Did you mean `threads`?" in note
    section = (ROOT / "docs/reports.md").read_text().partition("## Notes")[2].partition("\n## ")[0]
    assert (
        set()
        < set(re.findall(r"^\| `([\w-]+)`", section, re.MULTILINE))
        <= {e.kind for e in NoteKind}
    )


@pytest.mark.parametrize("values", [[1, 1, 1], [7] * 30, [10**9, 1, 2]])
def test_the_shares_in_each_table_of_a_profile_add_up(values):
    # As in a traced run, the parts add up to more than the total.
    phases = [measurement(each, phase=f"p{n}") for n, each in enumerate(values)]
    functions = {f"f{n}": each for n, each in enumerate(values)}
    result = RevisionResult(
        revision=RevisionInfo(),
        measurements=[measurement(sum(values) * 92 // 100), *phases],
        details=[WorkloadDetails(workload="compile", functions=functions)],
    )
    _, *tables = terminal_text(partial(profile_document, result)).split("Share")
    tenths = [re.findall(r"(\d+)\.(\d)%", table) for table in tables]
    assert [sum(int("".join(each)) for each in table) for table in tenths] == [1000, 1000]


@pytest.mark.parametrize(
    ("timer", "row"),
    [
        ("sema", "| sema | 50 | 150 | +100 | +200.000% | 12.0 ms → 15.5 ms |"),
        ("Frontend", "| Frontend | 12.0 ms | 15.5 ms | +3.5 ms | +29.17% |"),
    ],
)
def test_wall_time_stands_beside_the_counts_or_else_below_them(timer, row):
    time = moved(0.012, 0.0155, metric="wall", phase=timer, phase_source="timers")
    assert row in unfolded(moved(100, 200), moved(50, 150, phase="sema"), time)


def words_for_phasewatch(comparison, **options):
    """As a real shell reads the comment's last block."""
    last = MarkdownIt().parse(render_comment(comparison, **options))[-1]
    assert last.info == "sh"
    script = "git() { :; }; phasewatch() { printf '%s\\0' \"$@\"; }\n" + last.content
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    return done.stdout.split("\0")[:-1]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(HOSTILE | SHELL_WORDS)
def test_the_command_has_a_workloads_name_exactly_or_not_at_all(name):
    comparison = comparison_of(moved(1, 2, workload=name), moved(1, 1, workload="still"))
    words = words_for_phasewatch(comparison, on_pull_request=True)
    assert words in (REVISIONS, [*REVISIONS, "--workload", comparison.rows[0].workload])


def test_the_command_keeps_to_what_moved_unless_a_check_broke():
    pairs = moved(1, 2, workload="it's"), moved(1, 2, suite="{stem}"), moved(1, 1, workload="x")
    chosen = ["--workload", "it's", "--suite", "{stem}"]
    assert words_for_phasewatch(comparison_of(*pairs)) == [*REVISIONS, *chosen]
    broken = {"checks": [CheckResult(name="tests", passed=False)]}
    assert words_for_phasewatch(comparison_of(*pairs, head=broken)) == REVISIONS


def test_the_command_repeats_a_custom_run():
    selection = Selection(workloads=("a b",), metrics=("wall",), training="shared")
    options = RunOptions(selection=selection, base="v1", head_config=True)
    comment = render_comment(typical(), provenance=Provenance(None, options, is_remote=True))
    assert comment.splitlines()[-3:-1] == [
        f"git fetch origin {'a' * 40} {'b' * 40}",
        f"phasewatch {' '.join(REVISIONS)} --workload 'a b' --metric wall --training shared "
        f"--config <(git show {'b' * 12}:.phasewatch.toml)",
    ]
