"""phasewatch: exact per-phase performance reports for compilers.

The names in `__all__` are the interface for programs, which docs/python.md describes.
"""

from pkgutil import resolve_name
from typing import Any

__version__ = "0.3.0"

# Each is imported on first use, so that a command loads only the libraries that it needs.
_INTERFACE = {
    "phasewatch.core.comparison": ["Comparison", "compare"],
    "phasewatch.core.config.file": ["Config", "parse_config"],
    "phasewatch.core.errors": ["PhasewatchError"],
    "phasewatch.core.results": ["RevisionResult"],
    "phasewatch.core.shifts": ["find_shifts"],
    "phasewatch.core.verdicts": ["Verdict"],
    "phasewatch.report.formats": ["render_comment"],
    "phasewatch_workers.measure.git.repository": ["Commit", "Installed", "Repository"],
    "phasewatch_workers.measure.host.machine": ["Machine"],
    "phasewatch_workers.measure.phases.reading": ["read_timing"],
    "phasewatch_workers.measure.retries": ["measure"],
}
__all__ = [name for names in _INTERFACE.values() for name in names]


def __getattr__(name: str) -> Any:
    for module in (module for module, names in _INTERFACE.items() if name in names):
        return resolve_name(f"{module}:{name}")
    raise AttributeError(f"module 'phasewatch' has no attribute {name!r}")
