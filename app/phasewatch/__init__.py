"""phasewatch: exact per-phase performance reports for compilers.

The names in `__all__` are the interface for programs, which docs/python.md describes.
"""

from pkgutil import resolve_name
from typing import Any

from phasewatch import _aliases

__version__ = "0.1.0"

# Each is imported on first use, so that a command loads only the libraries that it needs.
_INTERFACE = {
    "Commit": "phasewatch_workers.measure.git.repository",
    "Comparison": "phasewatch.core.comparison",
    "Config": "phasewatch.core.config",
    "Installed": "phasewatch_workers.measure.git.repository",
    "Machine": "phasewatch_workers.measure.host.machine",
    "PhasewatchError": "phasewatch.core.errors",
    "Repository": "phasewatch_workers.measure.git.repository",
    "RevisionResult": "phasewatch.core.results",
    "Verdict": "phasewatch.core.verdicts",
    "compare": "phasewatch.core.comparison",
    "find_shifts": "phasewatch.core.shifts",
    "measure": "phasewatch_workers.measure.session",
    "parse_config": "phasewatch.core.config.file",
    "read_timing": "phasewatch_workers.measure.phases",
    "render_comment": "phasewatch.report.formats",
}
__all__ = list(_INTERFACE)


def __getattr__(name: str) -> Any:
    if name not in _INTERFACE:
        raise AttributeError(f"module 'phasewatch' has no attribute {name!r}")
    return resolve_name(f"{_INTERFACE[name]}:{name}")


_aliases.install()
