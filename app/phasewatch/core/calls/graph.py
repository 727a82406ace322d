"""Who called whom in one run, and at what cost. Unlike a tree, it leaves nothing out."""

from phasewatch.core.records import Record

# The caller of each thread's first function.
OUTSIDE = "(outside any function)"


class CallGraph(Record):
    """Columns: up to `own` they have an entry for each function, and then for each edge."""

    names: list[str] = []
    # Without parameters, as a phase's pattern would have them.
    bare: list[str] = []
    # The program, library or script that holds it. Empty where that is unknown.
    files: list[str] = []
    # The source file of a native function. Empty where its build does not tell.
    sources: list[str] = []
    # The bytes of its machine code. 0 where it is interpreted.
    sizes: list[int] = []
    # By metric. What an allocator hands out is its caller's own cost.
    own: dict[str, list[int]] = {}
    callers: list[int] = []
    callees: list[int] = []
    calls: list[int] = []
    # Those made while the callee was not running already.
    outer_calls: list[int] = []
    # By metric, of the outer calls with all that they called. So recursion counts once.
    costs: dict[str, list[int]] = {}
