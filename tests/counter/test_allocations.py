import subprocess

import pytest

from phasewatch.core.errors import InputError

NAMES = ["begin", "c_family", "cxx_family", "grow", "idle", "shrink", "use_arena"]
PHASES = {name: [name] for name in NAMES}


def allocated(tally):
    return tally.allocations, tally.allocated_bytes


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-static",)], ids=str)
def test_every_way_to_allocate_counts_once(bench, program, flags):
    counts = bench.count(program("allocate.cpp", "-w", *flags), phases=PHASES)

    assert allocated(counts.phases["c_family"]) == (8, 255 * 1024)
    assert allocated(counts.phases["cxx_family"]) == (4, 1240)
    assert allocated(counts.phases["idle"]) == (0, 0)
    assert 0 < counts.phases["grow"].allocator_instructions < counts.phases["grow"].instructions


def test_each_phase_gets_the_peak_of_live_bytes_while_it_ran(bench, program):
    counts = bench.count(program("allocate.cpp", "-w"), phases=PHASES, heap=True)

    at_start = counts.phases["begin"].peak_heap_bytes
    assert {name: counts.phases[name].peak_heap_bytes - at_start for name in NAMES} == {
        "begin": 0,
        "c_family": 128 * 1024,
        "cxx_family": 640,
        "grow": 5_000_000,
        "idle": 1_000_000,
        "shrink": 1_000_000,
        "use_arena": 50_000,
    }
    assert counts.total.peak_heap_bytes == at_start + 5_000_000


@pytest.mark.parametrize(
    ("allocators", "expected"),
    [([], (1, 50_000)), (["Arena::take:2"], (100, 4800)), (["Arena::take:0"], (100, 0))],
)
def test_a_named_allocator_counts_in_place_of_its_source(bench, program, allocators, expected):
    counts = bench.count(
        program("allocate.cpp", "-w"), phases=PHASES, allocators=allocators, heap=True
    )

    arena = counts.phases["use_arena"]
    assert allocated(arena) == expected
    assert arena.peak_heap_bytes - counts.phases["begin"].peak_heap_bytes == 50_000
    assert counts.unmatched == []


def test_an_allocator_that_never_ran_is_reported(bench):
    assert bench.count("true", allocators=["Pool::get:2"]).unmatched == ["Pool::get:2"]


def test_a_size_argument_that_cannot_be_read_is_refused(bench):
    with pytest.raises(InputError, match="only the first 6"):
        bench.run("true", allocators=["take:7"])


def test_a_shell_around_a_stripped_static_program_does_not_pass_for_its_allocator(bench, program):
    counts = bench.count("sh", "-c", program("allocate.cpp", "-w", "-static", "-s"))

    assert counts.total.allocations is None


def test_a_go_program_has_no_allocation_count_even_if_it_links_malloc(bench, program, tmp_path):
    marked = tmp_path / "as-go"
    rename = "--rename-section=.comment=.go.buildinfo"
    subprocess.run(["objcopy", rename, program("allocate.cpp", "-w"), marked], check=True)

    assert bench.count(marked).total.allocations is None


def test_a_cloned_allocator_is_counted_without_guessing_its_size(bench, program):
    counts = bench.count(
        program("names.cpp"), phases={"emit": ["emit_program"]}, allocators=["emit_program"]
    )

    assert allocated(counts.phases["emit"]) == (2, 0)
    assert "their bytes are not" in counts.warnings[0]


def test_sizes_that_are_addresses_give_no_bytes_and_a_note(bench, program):
    wrong = bench.count(program("sizes.c"), allocators=["take"])
    right = bench.count(program("sizes.c"), allocators=["take:2"])

    assert (wrong.total.allocations, wrong.total.allocated_bytes) == (103, None)
    assert [note.kind for note in wrong.warnings] == ["missized-allocator"]
    assert (right.total.allocated_bytes, right.warnings) == (2400 + (3 << 16), [])


def test_large_blocks_are_counted_by_their_size(bench, program):
    assert bench.count(program("sizes.c")).large_blocks == {1 << 16: 3}


def test_a_mark_starts_a_phase_and_an_empty_one_ends_it(bench, program):
    counts = bench.count(program("sizes.c"), allocators=["take:2"])

    assert counts.marks == ["take blocks"]
    assert [each.allocations for each in counts.phases.values()] == [100, 3]
    assert sum(each.instructions for each in counts.phases.values()) == counts.total.instructions
