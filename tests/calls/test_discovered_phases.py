"""Phases for a config that names none."""

import pytest

from tests.calls.compiler import SOURCE, config, edited
from tests.support.lab import row

SLOWER = edited("i < 300", "i < 400")


def phases_of(comparison, side="base"):
    rows = [each for each in comparison.rows if each.phase and each.metric == "instructions"]
    return {each.phase: getattr(each, side) for each in rows}


def test_they_are_the_compilers_stages_and_add_up(lab):
    repo = lab.repo(config(), {"src/toy.c": SOURCE})
    comparison = lab.compare(repo, repo.commit("Slower", {"src/toy.c": SLOWER}), base=repo.base)
    assert list(phases_of(comparison)) == ["parse", "check", "emit", "other"]
    assert {each.phase_source for each in comparison.rows if each.phase} == {"discovered"}
    for side in ("base", "head"):
        assert sum(phases_of(comparison, side).values()) == row(comparison.rows)[side]
    moved = {each.phase for each in comparison.rows if each.phase and each.verdict.moved}
    assert moved == {"emit"}
    assert not comparison.notes


@pytest.mark.parametrize("says", [{"top": "phases = {}"}, {"more": "phases = {}"}])
def test_an_empty_table_turns_them_off(lab, says):
    repo = lab.repo(config(**says), {"src/toy.c": SOURCE})
    assert phases_of(lab.compare(repo, repo.base, base=repo.base)) == {}
    assert not lab.did("Finding")


def test_the_cut_is_kept_until_a_phase_is_gone_from_the_base(lab):
    repo = lab.repo(config(), {"src/toy.c": SOURCE})
    lab.compare(repo, repo.base, base=repo.base)
    assert lab.did("Finding") == ["Finding the phases of toy"]

    # A new cut would leave out a stage that has become so small.
    smaller = repo.commit("Smaller", {"src/toy.c": (source := edited("i < 500", "i < 1"))})
    renamed = repo.commit("Rename", {"src/toy.c": source.replace("emit", "write_code")})
    comparison = lab.compare(repo, renamed, base=smaller, fresh=True)
    assert not lab.did("Finding")
    assert "parse" in phases_of(comparison)
    assert not [each for each in comparison.rows if each.phase and each.verdict.moved]
    assert [note.kind for note in comparison.notes] == ["matches-differ"]

    comparison = lab.compare(repo, renamed, base=renamed)
    assert list(phases_of(comparison)) == ["parse", "check", "write_code", "other"]
    [note] = comparison.notes
    assert note.startswith("The discovered phases had to change, since `emit` no longer runs.")
    assert not lab.compare(repo, renamed, base=renamed).notes


def test_historys_cut_wins_over_the_workers_own(lab):
    repo = lab.repo(config(), {"src/toy.c": SOURCE})
    lab.compare(repo, repo.base, base=repo.base)
    stored = {"reading": ["parse"], "check": ["check"], "writing": ["emit"]}
    comparison = lab.compare(repo, repo.base, base=repo.base, known_cuts={("toy", None): stored})
    assert list(phases_of(comparison)) == [*stored, "other"]


def test_a_compilers_own_marks_win(lab):
    mark = '    access("/proc/phasewatch/front", 0);\n    parse();'
    source = "#include <unistd.h>\n" + edited("    parse();", mark)
    repo = lab.repo(config(), {"src/toy.c": source})
    assert list(phases_of(lab.compare(repo, repo.base, base=repo.base))) == ["front", "other"]


def test_a_program_without_symbols_is_looked_at_once(lab):
    repo = lab.repo(config("-s"), {"src/toy.c": SOURCE})
    assert phases_of(lab.compare(repo, repo.base, base=repo.base)) == {}
    lab.compare(repo, repo.base, base=repo.base, fresh=True)
    assert not lab.did("Finding")


def test_a_profile_of_chosen_metrics_spends_no_run_on_them(lab):
    repo = lab.repo(config(), {"src/toy.c": SOURCE})

    def phases(*flags):
        rows = lab.run("profile", "--format=json", *flags, cwd=repo.path).json["rows"]
        return {each["phase"] for each in rows if each["metric"] == "instructions"} - {None}

    assert phases("--metric=instructions") == set()
    assert phases() == phases("--metric=instructions") == {"parse", "check", "emit", "other"}
