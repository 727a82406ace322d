"""Takes the runtime's luck out of a call graph."""

import re

from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.results import RuntimePart
from phasewatch.core.runtime.luck import Luck

# The counter puts these beside the outermost calls, and not inside those that they interrupted.
PAUSES: dict[str, RuntimePart] = {"(collector)": "collector", "(JIT)": "jit"}
_LOADER = re.compile(r"(^|/)ld-linux[^/]*$")
_ALLOCATOR = re.compile(
    r"(__libc_)?((m|c|re|aligned_)alloc|c?free)$|operator (new|delete)|runtime\.mallocgc"
)


def with_luck_of(base: CallGraph, head: CallGraph, luck: Luck) -> CallGraph:
    """The head, where the runtime's functions have only the change that is not luck."""
    own_before = dict(zip(base.names, base.own["instructions"], strict=True))
    calls_before = {
        (base.names[caller], base.names[callee]): cost
        for caller, callee, cost in zip(
            base.callers, base.callees, base.costs["instructions"], strict=True
        )
    }
    parts = map(_part_of, head.bare, head.files)
    shares = [luck.get(part, 0) if part else 0 for part in parts]
    own = [
        cost - round(share * (cost - own_before.get(name, 0)))
        for name, cost, share in zip(head.names, head.own["instructions"], shares, strict=True)
    ]
    costs = [
        cost - round(shares[callee] * (cost - calls_before.get(names, 0)))
        for caller, callee, cost in zip(
            head.callers, head.callees, head.costs["instructions"], strict=True
        )
        for names in [(head.names[caller], head.names[callee])]
    ]
    cleared = {"own": head.own | {"instructions": own}}
    return head.model_copy(update=cleared | {"costs": head.costs | {"instructions": costs}})


def _part_of(bare_name: str, file: str) -> RuntimePart | None:
    if _LOADER.search(file) and bare_name != "__tls_get_addr":
        return "loader"
    return "allocator" if _ALLOCATOR.match(bare_name) else PAUSES.get(bare_name)
