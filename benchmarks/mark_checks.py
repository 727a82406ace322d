"""Checks a comparison's marks and its `edits` against evidence other than its verdicts.

A check returns what it could not confirm, in words, or None. It reads the comparison's JSON.
"""

import re

# The runtime's own work. This list is kept apart from the product's, so that it can disagree.
RUNTIME = re.compile(
    r"""
    # The dynamic loader
      ^(_dl_|dl_main|do_lookup_x|check_match|elf_machine_)
    # Inside the C library's allocator
    | ^(_int_(malloc|free|realloc|memalign)|malloc_consolidate|unlink_chunk|sysmalloc|systrim)
    | ^(tcache_|(munmap|mremap)_chunk|_*(s?brk|mmap|munmap|mremap)\b)
    # Go's collector, and where its allocator gets more memory
    | ^runtime\.(gc|bg|scan|mark|sweep|grey|shade|wbBuf|findObject|spanOf|pageIndexOf|bulkBarrier)
    | ^runtime\.\(\*?(gc|mheap|mcentral|mcache|mspan|page|palloc|sweep|spanSet|lfstack|scav|fixa)
    # Go's reading of stacks, to collect or to grow them
    | ^runtime\.(step|pcvalue|gentraceback|adjust|getStackMap|\(\*(stackScanState|moduledata)\))
    # OCaml's collector
    | ^(caml_)?(oldify|darken|do_some_marking|mark|sweep|pool_|ephe_|shared_try_alloc|scan_stack)
    | ^try_update_object_header
    | ^caml_(\w*(minor|major)_|call_gc|garbage_collection|find_frame_descr|do_\w*roots)
    # CPython's collector and arenas
    | ^(gc_|visit_(decref|reachable)|deduce_unreachable|move_unreachable|new_arena)
    | ^(update_refs|subtract_refs|untrack_)|^(dict|list|tuple|func|subtype|type|set)_?traverse$
    # V8's compilers and collector
    | v8::internal::(compiler|baseline|maglev|interpreter)::|\bheap::base::
    | v8::internal::\w*(Heap\b|Scaveng|Mark|Sweep|Evacuat|Space\b|Visitor|Zone|Assembler)
    | v8::internal::(BodyDescriptor|.*IterateObjectCache)
    """,
    re.VERBOSE,
)
# These run once for each allocation, so their instructions follow the number of allocations.
ALLOCATOR_ENTRIES = re.compile(r"^(__libc_)?(malloc|calloc|realloc)$|^runtime\.mallocgc$")
# Smaller moves of the compiler's own functions can come from padding or addresses alone.
OWN_MOVE_OF_NOTE = 0.001


def judged_totals(result):
    return [row for row in result["rows"] if row["phase"] is None and row["threshold"] is not None]


def marks(result):
    return [row for row in judged_totals(result) if row["verdict"] in ("regressed", "improved")]


def of_workloads(result, key):
    return [each for workload in result["workloads"] for each in workload.get(key, ())]


def move(function):
    return (function["head"] or 0) - (function["base"] or 0)


def is_runtime(function):
    return bool(RUNTIME.search(function["name"]))


def own_move(result):
    return sum(move(each) for each in of_workloads(result, "functions") if not is_runtime(each))


def supports(mark, difference, base):
    """Whether a move goes the mark's way, by at least the mark's threshold."""
    worsening = difference if mark["verdict"] == "regressed" else -difference
    return worsening > 0 and worsening >= mark["threshold"] * base


def check_instructions(mark, result):
    own = own_move(result)
    if supports(mark, own, mark["base"]):
        return None
    return f"the compiler's own functions moved by {own:+,} ({own / mark['base']:+.3%})"


def check_allocations(mark, result):
    """The allocator's entry points, or else the calls that the call tree charges, must agree."""
    functions = of_workloads(result, "functions")
    entries = [each for each in functions if ALLOCATOR_ENTRIES.search(each["name"])]
    at_entries = sum(map(move, entries))
    if supports(mark, at_entries, sum(each["base"] or 0 for each in entries)):
        return None
    paths = [each for each in of_workloads(result, "paths") if each["metric"] == mark["metric"]]
    charged = sum(each["explains"] for each in paths)
    if supports(mark, charged, mark["base"]):
        return None
    return f"the allocator's entries moved by {at_entries:+,}, and calls explain {charged:+,}"


def check_peak_memory(mark, result):
    rows = (row for row in result["rows"] if row["phase"] is None)
    asked = sum(row["head"] - row["base"] for row in rows if row["metric"] == "allocated-bytes")
    return None if supports(mark, asked, mark["base"]) else f"allocated bytes moved by {asked:+,}"


def check_plainly(mark, base, head):
    if supports(mark, head - base, base):
        return None
    return f"in plain builds it goes from {base:,} to {head:,}"


def check_mark(mark, result, plainly):
    """`plainly` has to build both sides, so it is called only where it is needed."""
    match mark["metric"]:
        case "size":
            return check_plainly(mark, *plainly(mark["subject"]))
        case "system-calls":
            return check_plainly(mark, *plainly("system-calls"))
        case "allocations" | "allocated-bytes":
            return check_allocations(mark, result)
        case "peak-rss":
            return check_peak_memory(mark, result)
        case metric if "instructions" in metric or metric == "critical-path":
            return check_instructions(mark, result)
    return "this metric has no check"


def names(full_name, function):
    return bool(re.search(rf"(?<!\w){re.escape(function)}(?!\w)", full_name))


def check_plant_ran(plant, result):
    edits = [each for each in result["edits"] if each["file"] == plant["file"] and each["ran"]]
    if any(names(each["function"], plant["function"]) for each in edits):
        return None
    return f"`{plant['function']}` is not listed as having run"


def check_nothing_ran(result):
    if {each["ran"] for each in result["edits"]} != {False}:
        return None
    own = own_move(result)
    totals = (row["base"] for row in judged_totals(result) if "instructions" in row["metric"])
    if own and abs(own) >= OWN_MOVE_OF_NOTE * max(totals, default=0):
        return f"no edit is said to have run, but the compiler's own functions moved by {own:+,}"
    counted = [each["name"] for each in of_workloads(result, "functions") if not is_runtime(each)]
    for edit in result["edits"]:
        if any(names(name, edit["function"]) for name in counted):
            return f"no edit is said to have run, but the count of `{edit['function']}` moved"
    return None
