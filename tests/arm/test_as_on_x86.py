"""The counter's own tests, for all that needs no program of this machine's."""

from tests.counter import (
    test_allocations,
    test_calls,
    test_clock,
    test_control_flow,
    test_critical_path,
    test_processes,
    test_repeating,
)

record, count = test_calls.record, test_critical_path.count
BORROWED = {
    test_allocations: "every_way_to each_phase_gets a_named_allocator a_mark_starts",
    test_calls: "recording_changes recursion_is a_longjmp a_signal a_forked a_block code_is",
    test_clock: "a_fine_clock the_clock_can_count one_wait",
    test_control_flow: "a_phase_ends a_detour phases_that_never_end",
    test_critical_path: "the_phases_add_up",
    test_processes: "work_on_both_sides a_workers_instructions",
    test_repeating: "a_seed_fixes no_two_processes another_seed",
}
for module, starts in BORROWED.items():
    for start in starts.split():
        [name] = [name for name in vars(module) if name.startswith(f"test_{start}")]
        globals()[name] = getattr(module, name)
