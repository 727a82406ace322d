"""rustc's -Z time-passes, as text or as JSON lines.

A pass is printed when it ends, after its children and without indentation. So the nesting comes
from a list of known children, checked against the times.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from phasewatch.report.notes import NoteKind
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, TimeTable, plain

MARKER = re.compile(rf'time: ?(?:{NUMBER} ?; ?rss|\{{ ?"pass")')

_TEXT = re.compile(
    rf"time: ?(?P<time>{NUMBER}) ?; ?rss[^(]{{0,80}}MB(?: ?\([^)]{{1,30}}\))? (?P<name>.+)"
)
_JSON = re.compile(
    rf'time: ?\{{ ?"pass" ?: ?"(?P<name>[^"]{{1,500}}+)" ?, ?"time" ?: ?(?P<time>{NUMBER}) ?[,}}]'
)
_ON_OTHER_THREADS = "LLVM_"
_ROUNDING = {"text": Decimal("0.0005"), "json": ZERO}
_MAX_CHILDREN = 64

_COLLECTION = "monomorphization_collector partition_and_assert_distinct_symbols"
_CHILDREN = {
    "configure_and_expand": "crate_injection macro_expand_crate resolve_crate",
    "macro_expand_crate": "expand_crate check_unused_macros",
    "resolve_crate": """finalize_imports compute_effective_visibilities lint_reexports
        finalize_macro_resolutions late_resolve_crate resolve_main resolve_check_unused
        resolve_report_errors resolve_postprocess""",
    "misc_checking_1": """looking_for_entry_point check_externally_implementable_items
        looking_for_derive_registrar unused_lib_feature_checking""",
    "type_check_crate": """type_collecting impl_wf_inference coherence_checking wf_checking
        item_types_checking item_bodies_checking emit_ast_lowering_delayed_lints""",
    "misc_checking_2": "match_checking liveness_checking liveness_and_intrinsic_checking",
    "lint_checking": "crate_lints module_lints",
    "misc_checking_3": "lint_checking privacy_checking_modules check_lint_expectations",
    "monomorphization_collector": """monomorphization_collector_root_collections
        monomorphization_collector_graph_walk""",
    # A library's metadata needs the collection before code generation does.
    "generate_crate_metadata": _COLLECTION,
    "codegen_crate": f"{_COLLECTION} write_allocator_module find_cgu_reuse codegen_to_LLVM_IR",
    "incr_comp_serialize_result_cache": "encode_query_results",
    "incr_comp_persist_result_cache": "incr_comp_serialize_result_cache",
    "serialize_dep_graph": """assert_dep_graph check_clean check_dirty_clean
        incr_comp_persist_dep_graph incr_comp_persist_result_cache""",
    "finish_ongoing_codegen": "join_worker_thread copy_all_cgu_workproducts_to_incr_comp_cache_dir",
    "link_binary": """link_binary_check_files_are_writeable link_rlib run_linker
        link_binary_remove_temps""",
    "link_crate": "link_binary",
    "link": "serialize_work_products incr_comp_finalize_session_directory link_crate",
}


def _descendants(name: str) -> set[str]:
    # Not only children: the text form omits short passes, and versions differ.
    children = _CHILDREN.get(name, "").split()
    return set(children).union(*map(_descendants, children))


_DESCENDANTS = {name: _descendants(name) for name in _CHILDREN}


@dataclass(frozen=True)
class _Pass:
    name: str
    inclusive: Decimal
    self_time: Decimal


def read(lines: Lines, fold: PhaseOf) -> Timing:
    tally, other_thread = PhaseTally(fold), TimeTable(Names())
    orphans: list[_Pass] = []  # ended passes whose parent has not ended yet
    total = rounding = ZERO
    style, is_open = "text", False
    for line in map(squeezed, lines):
        is_open |= bool(MARKER.search(line))
        if not (found := _JSON.search(line) or _TEXT.search(line)):
            continue
        style = "json" if found.re is _JSON else "text"
        name, time = found["name"], Decimal(found["time"])
        rounding += _ROUNDING[style]
        if name == "total":
            for orphan in orphans:
                tally.add(orphan.name, orphan.self_time, orphan.inclusive)
            total, orphans, is_open = total + time, [], False
        elif name.startswith(_ON_OTHER_THREADS):
            other_thread.add(name, inclusive=time)
        else:
            self_time = time
            for child in _take_children(orphans, name, time, _ROUNDING[style]):
                tally.add(child.name, child.self_time, child.inclusive, parent=name)
                self_time -= child.inclusive
            orphans.append(_Pass(name, time, self_time))
    if is_open:
        raise truncated('it does not end with the pass "total"')
    return Timing(
        "rustc-time-passes",
        "s",
        plain(total),
        tally.phases(),
        (NoteKind.PASSES_OVERLAP.note(),) if tally.total > total + rounding else (),
        style=style,
        details={
            "unattributed": plain(total - tally.total),
            "other_thread": other_thread.as_json(),
        },
    )


def _take_children(
    orphans: list[_Pass], name: str, time: Decimal, rounding: Decimal
) -> list[_Pass]:
    """Remove the earliest known child that fits in `time`, and all that ended after it."""
    if name not in _DESCENDANTS:
        return []
    first, room = len(orphans), time + rounding
    for index in reversed(range(max(len(orphans) - _MAX_CHILDREN, 0), len(orphans))):
        room += rounding - orphans[index].inclusive
        if room < 0:
            break
        if orphans[index].name in _DESCENDANTS[name]:
            first = index
    children = orphans[first:]
    del orphans[first:]
    return children
