"""The records of a workload that ran at several sizes."""

from typing import Literal

from phasewatch.core.records import Record, Text

# Two exponents differ clearly beyond this. Even a sort of ten items stays nearer to 1.
CLEAR_RISE = 0.35
WHOLE_RUN = "(the whole run)"


class Growth(Record):
    """A function's cost goes with the size to the power of `base`, or of `head`."""

    function: Text
    metric: Text
    # None: on that side it did not run, or would never be worth a look.
    base: float | None = None
    head: float | None = None
    # None: neither side is clearly worse.
    verdict: Literal["regressed", "improved"] | None = None
    # The rest is the head's. At the largest size:
    cost: int = 0
    share: float = 0
    # Whether it would be at least 5% of the run at a hundred times that size.
    matters: bool = True
    # For a blow-up, the size from which it is half of the run, other blow-ups aside.
    half_at: int | None = None
    # Of its dearest line that blows up.
    file: Text | None = None
    line: int | None = None

    @property
    def exponent(self) -> float:
        return (self.base or 0) if self.head is None else self.head

    @property
    def blows_up(self) -> bool:
        return self.matters and self.exponent > 1 + CLEAR_RISE


class Curves(Record):
    """One number for each size."""

    sizes: list[int]
    # By metric.
    totals: dict[Text, list[int]]
    exponents: dict[Text, float]
    # Each phase's instructions.
    phases: dict[Text, list[int]] = {}
