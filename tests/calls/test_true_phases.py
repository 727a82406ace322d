"""A phase gets no verdict, and a pattern no note, that the change has not earned."""

from phasewatch.core.comparison import compare
from phasewatch.core.notes.arranging import located
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.notes.unmatched import without_disproved_notes
from phasewatch.core.results import RevisionInfo, RevisionResult, WorkloadDetails
from tests.calls.compiler import config, edited
from tests.support.lab import row
from tests.support.results import measurement

M = 10**6


def verdicts(comparison):
    phases = (each for each in comparison.rows if each.phase and each.metric == "instructions")
    return {each.phase: each.verdict for each in phases}


def test_a_function_that_is_renamed_out_of_a_glob_gives_no_phase_a_verdict(lab):
    phases = '[phases.functions]\nfront = "*_name"\nemit = "emit"'
    base = edited("parse", "read_name")
    repo = lab.repo(config(more=phases), {"src/toy.c": base})
    head = repo.commit("Rename", {"src/toy.c": edited("i < 300", "i < 330")})

    found = verdicts(lab.compare(repo, head, base=repo.base))

    assert found == {"front": "inconclusive", "other": "inconclusive", "emit": "regressed"}


def test_a_pattern_that_matches_in_one_workload_is_not_said_to_match_nothing(lab):
    more = """
    [[workload]]
    name = "without"
    run = "{compiler}"
    [phases.functions]
    emit = ["emit", "never"]
    """
    source = edited("    emit(fopen", "    if (argc > 1) emit(fopen")
    repo = lab.repo(config(more=more), {"src/toy.c": source})
    head = repo.commit("Comment", {"src/toy.c": source + "// end\n"})

    notes = lab.compare(repo, head, base=repo.base).notes

    assert [note.split("`")[1] for note in notes if note.kind == "unmatched-pattern"] == ["never"]


def test_a_split_from_a_second_run_is_withheld_unless_it_adds_up():
    def side(total, parse, check):
        phases = {"parse": parse, "check": check}
        parts = [measurement(n * M, phase=p, phase_source="functions") for p, n in phases.items()]
        note = NoteKind.PHASES_FROM_OWN_RUN.note(runtimes="Node")
        found = [measurement(total * M), *parts]
        return RevisionResult(revision=RevisionInfo(), measurements=found, notes=[note])

    assert verdicts(compare(side(100, 60, 60), side(120, 60, 85))).keys() == {"parse", "check"}
    for head in (side(120, 260, 85), side(120, 10, 85), side(100, 90, 60)):
        comparison = compare(side(100, 60, 60), head)
        assert [each.phase for each in comparison.rows] == [None]
        assert "split-withheld" in [note.kind for note in comparison.notes]


def test_the_totals_stand_if_an_interpreters_second_run_fails(lab):
    script = """import os
assert "python-functions" not in os.environ.get("LD_PRELOAD", "")
def check(): return sum(range(%d))
check()
"""
    settings = """
    [[workload]]
    name = "toy"
    run = "/usr/bin/python3 -S {src}/toy.py"
    metrics = ["instructions"]
    [phases.functions]
    check = "check"
    """
    repo = lab.repo(settings, {"toy.py": script % 1000})

    comparison = lab.compare(repo, repo.commit("More", {"toy.py": script % 90_000}), base=repo.base)

    assert not comparison.failures
    assert (row(comparison.rows)["verdict"], verdicts(comparison)) == ("regressed", {})
    kinds = {note.kind for note in comparison.notes}
    assert "no-second-run" in kinds
    assert "unmatched-pattern" not in kinds


def test_a_pattern_that_matches_in_another_part_of_the_job_gets_no_note():
    def part(workload, matched, *missed):
        phases = {"matched": {"emit": matched}, "unmatched": {"emit": missed}}
        notes = [NoteKind.UNMATCHED_PATTERN.note(glob=glob) for glob in missed]
        return RevisionResult(
            revision=RevisionInfo(sha="a" * 40),
            details=[WorkloadDetails(workload=workload, **phases)],
            notes=[located(note, [workload], []) for note in notes],
        )

    parts = [part("a", [], "emit_*", "gone"), part("b", ["emit_call"], "gone")]

    globs = [[note.split("`")[1] for note in each.notes] for each in without_disproved_notes(parts)]
    assert globs == [["gone"], ["gone"]]
