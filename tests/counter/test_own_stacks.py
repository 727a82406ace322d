import subprocess

import pytest

from tests.counter.conftest import PROGRAMS

PHASES = {"lex": ["lex"], "parse": ["parse"], "finish": ["finish"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
@pytest.mark.parametrize("stack", ["heap", "local"])
def test_a_coroutine_keeps_its_phase_while_it_rests(bench, tmp_path, compiler, stack):
    built = tmp_path / "coroutines"
    subprocess.run([compiler, "-O1", PROGRAMS / "coroutines.c", "-o", built], check=True)

    phases = bench.count(built, stack, phases=PHASES).phases

    found = {name: phases[name].instructions for name in PHASES}
    expected = {"lex": 1_000_000, "parse": 2_000_000, "finish": 500_000}
    assert found == pytest.approx(expected, rel=0.01)
