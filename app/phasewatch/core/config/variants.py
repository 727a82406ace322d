"""The matrix of a config's variants."""

import math
from collections.abc import Collection, Sequence
from itertools import product

from phasewatch.core.config.tables import Variant
from phasewatch.core.records import grouped
from phasewatch.frozen import frozen


@frozen
class Combination:
    """One variant from each axis. A config without variants has one empty combination."""

    members: tuple[Variant, ...] = ()

    @property
    def name(self) -> str | None:
        return ", ".join(member.name for member in self.members) or None

    @property
    def flags(self) -> list[str]:
        return [flag for member in self.members for flag in member.flags]

    @property
    def env(self) -> dict[str, str]:
        return {key: value for member in self.members for key, value in member.env.items()}

    @property
    def build_flags(self) -> list[str]:
        return [flag for member in self.members for flag in member.build_flags]

    @property
    def build_env(self) -> dict[str, str]:
        return {key: value for member in self.members for key, value in member.build_env.items()}

    @property
    def training(self) -> str | None:
        return next((member.training for member in self.members if member.training), None)

    @property
    def label(self) -> str | None:
        """All that its worker needs, joined by commas, which no worker's label can hold."""
        return ",".join(sorted({member.label for member in self.members if member.label})) or None

    @property
    def for_build(self) -> "Combination":
        """The part that matters to the build. Combinations that share it share a build."""
        return Combination(tuple(member for member in self.members if member.changes_build))

    def is_among(self, names: Sequence[str], variants: Sequence[Variant]) -> bool:
        """Naming variants of one axis leaves the other axes free."""
        axes = {variant.axis for variant in variants if variant.name in names}
        return all(member.name in names for member in self.members if member.axis in axes)


def axes(variants: Sequence[Variant]) -> list[list[Variant]]:
    return list(grouped(variants, lambda variant: variant.axis).values())


def count_combinations(variants: Sequence[Variant]) -> int:
    return math.prod(map(len, axes(variants)))


def combinations(variants: Sequence[Variant]) -> list[Combination]:
    return [Combination(members) for members in product(*axes(variants))]


def can_measure(worker_labels: Collection[str], label: str | None) -> bool:
    return label is None or all(each in worker_labels for each in label.split(","))
