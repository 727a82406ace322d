"""The phases that earlier jobs discovered."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from phasewatch_workers.measure.files.cache import Cache

# Each phase's patterns, by the name of a case and its variant.
KnownCuts = Mapping[tuple[str, str | None], dict[str, list[str]]]


@dataclass(frozen=True)
class Cut:
    # Empty where there was nothing to cut.
    phases: dict[str, list[str]] = field(default_factory=dict)
    # When the tree was last looked at: the share that no phase had, and how many functions ran.
    other: float = 0
    functions: int = 0


_CUT = TypeAdapter(Cut)


class KeptCuts:
    """They are read even when the caches are off, since series would else break."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def read(self, key: str) -> Cut | None:
        try:
            return _CUT.validate_json(self._cache.recall("cuts", key) or "")
        except ValidationError:
            return None

    def write(self, key: str, cut: Cut) -> None:
        self._cache.keep("cuts", key, _CUT.dump_json(cut).decode())
