"""What the caller of `measure` wants the numbers for, and what else it chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from typing import Literal

from phasewatch.core.results import SeriesKey
from phasewatch.frozen import frozen
from phasewatch_workers.measure.git.repository import Commit, Revision

# By series and testbed.
KnownNoise = Mapping[tuple[SeriesKey, str], float]
# Each discovered phase's patterns, by the name of a case and its variant.
KnownCuts = Mapping[tuple[str, str | None], dict[str, list[str]]]
# Which cases record their calls. "unless-long" is all of them, but for a long command with
# timers, whose profile then takes one counted run instead of two.
CallTrees = Literal["where-moved", "unless-long", "all"]


class Purpose(Enum):
    # Sides are compared, each from a clean build.
    PULL_REQUEST = auto()
    # One commit joins the series. Nobody waits, so it gets more native runs and a second seed.
    HISTORY = auto()
    # Sides are compared for a user who waits, so builds go on in the trees that earlier runs left.
    LOCAL_COMPARISON = auto()
    # One revision or command is shown to such a user.
    PROFILE = auto()

    @classmethod
    def of(cls, revisions: Sequence[Revision]) -> "Purpose":
        """For the service, the Action and the Python interface, which keep no trees."""
        if len(revisions) > 1:
            return cls.PULL_REQUEST
        return cls.HISTORY if isinstance(revisions[0], Commit) else cls.PROFILE

    @property
    def compares(self) -> bool:
        return self in (Purpose.PULL_REQUEST, Purpose.LOCAL_COMPARISON)

    @property
    def keeps_trees(self) -> bool:
        return self in (Purpose.LOCAL_COMPARISON, Purpose.PROFILE)


@frozen
class JobSettings:
    purpose: Purpose
    # Bypasses the caches of builds and counts.
    fresh: bool = False
    call_trees: CallTrees = "where-moved"
    # Whether a run may be spent on finding phases for a config that names none.
    discovers: bool = True
    # Supplies {inputs} in the base's place, for a base that lacks them.
    inputs_from: Commit | None = None
    # What the server's history knows.
    known_noise: KnownNoise = field(default_factory=dict)
    known_cuts: KnownCuts = field(default_factory=dict)
