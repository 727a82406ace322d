import re
import subprocess

import pytest

from tests.counter.random_code import random_program


@pytest.mark.parametrize(
    ("seed", "address"), [(1, 0x400000), (2, 0x400000), (3, 0x7000_0000_0000), (4, 0x9000_0000)]
)
def test_random_code_computes_what_the_cpu_does_and_counts_as_cachegrind_does(
    bench, tmp_path, seed, address
):
    source, program, output = tmp_path / "random.s", tmp_path / "random", tmp_path / "output"
    source.write_text(random_program(seed, stretches=400))
    flags = ["-nostdlib", "-static", f"-Wl,-Ttext-segment={address:#x}"]
    subprocess.run(["gcc", *flags, source, "-o", program], check=True)
    expected = subprocess.run([program], capture_output=True, check=True).stdout
    peer = ["--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no"]
    subprocess.run(
        [bench.counter.launcher, *peer, f"--cachegrind-out-file={tmp_path}/peer", program],
        capture_output=True,
        check=True,
    )

    done = bench.run(program, launcher=["sh", "-c", f'exec "$@" > "{output}"', "sh"])

    assert done.returncode == 0, bench.counter.log(bench.report_dir)
    assert len(expected) == 400 * 512
    assert output.read_bytes() == expected
    summary = re.search(r"^summary: (\d+)", (tmp_path / "peer").read_text(), re.MULTILINE)
    assert bench.read().total.instructions == int(summary[1])


def test_a_return_into_code_that_was_replaced_runs_the_new_code(bench, program):
    bench.count(program("reload.c", "-w"))

    assert bench.stdout == "1122"
