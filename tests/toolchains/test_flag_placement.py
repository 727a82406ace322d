import pytest

from phasewatch.core.config.phases import Phases
from phasewatch_workers.measure.plan.flag_placement import as_taken_by, with_placeholder


@pytest.mark.parametrize(
    ("toolchain", "expected"),
    [
        ("go", "go tool compile FLAGS -p sum a.go b.go"),
        ("golang", "{compiler} FLAGS a.go"),
        ("go", "env -i {compiler} FLAGS -p sum a.go"),
        ("zig", "zig build-obj a.zig -O ReleaseFast FLAGS"),
        ("zig", "zig run a.zig FLAGS -- argument"),
        ("dmd", "dmd -g FLAGS -run a.d argument"),
        ("LDC2", "ldc2 FLAGS --run a.d -run"),
        ("rustc", "cargo rustc -- -O FLAGS"),
    ],
)
def test_flags_go_where_the_compiler_reads_them(toolchain, expected):
    command = [word for word in expected.split() if word != "FLAGS"]
    timers = Phases(toolchain=toolchain).timers()
    assert with_placeholder([command], "FLAGS", timers) == [expected.split()]


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("/src/clang/bin/ld.lld a.o", "--threads=1"),
        ("lld -flavor gnu a.o", "--threads=1"),
        ("x86_64-linux-gnu-g++-12 -B bin a.o", "-Wl,--threads=1"),
        ("my-driver -fuse-ld=lld a.o", "-Wl,--threads=1"),
    ],
)
def test_only_a_driver_gets_a_linkers_flags_marked(command, flag):
    assert as_taken_by(command.split(), ["--threads=1"], Phases(toolchain="lld").timers()) == [flag]
