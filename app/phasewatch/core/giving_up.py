"""A compiler that stops early is not faster."""

from collections.abc import Iterator

from phasewatch.core.doubts import Doubt, shared_details
from phasewatch.core.results import Failure, Produced, RevisionResult, Subject
from phasewatch.core.verdicts import Verdict, judge

# A workload's name, and its variant.
CaseName = tuple[str | None, str | None]


def emptied_outputs(base: RevisionResult, head: RevisionResult) -> Iterator[Failure]:
    for before, after in shared_details(base, head):
        if before.produced and is_emptied(before.produced, after.produced):
            message = f"The output is empty. The base's has {before.produced.output_bytes:,} bytes."
            yield Failure(
                step="workload", message=message, workload=after.workload, variant=after.variant
            )


def is_emptied(base: Produced | None, head: Produced | None) -> bool:
    return bool(base and head and base.output_bytes and head.output_bytes == 0)


def suspect_gains(base: RevisionResult, head: RevisionResult) -> dict[CaseName, Doubt]:
    """The cases whose work fell while their result collapsed. A smaller result alone is a gain."""
    signs: dict[CaseName, Doubt | None] = {
        (after.workload, after.variant): sign_of_giving_up(before.produced, after.produced)
        for before, after in shared_details(base, head)
    }
    return {case: sign for case, sign in signs.items() if sign and _works_less(base, head, case)}


def sign_of_giving_up(base: Produced | None, head: Produced | None) -> Doubt | None:
    if base is None or head is None:
        return None
    if head.has_errors and not base.has_errors:
        return Doubt.NEW_ERRORS
    if base.output_bytes and head.output_bytes is not None:
        # A whole output shows that the work was done, whatever is printed beside it.
        return Doubt.OUTPUT_SHRANK if head.output_bytes < base.output_bytes / 2 else None
    return Doubt.PRINTS_LESS if head.printed_bytes < base.printed_bytes / 2 else None


def _works_less(base: RevisionResult, head: RevisionResult, case: CaseName) -> bool:
    """By its instructions or, where those were not counted, by any cost of the compiler's run."""
    before, after = (
        {
            each.metric: each
            for each in side.measurements
            if each.key[:3] == (*case, Subject.COMPILER) and each.phase is None
        }
        for side in (base, head)
    )
    shared = before.keys() & after.keys()
    return any(
        judge(before[name], after[name], before[name].threshold) is Verdict.IMPROVED
        for name in shared & {"instructions"} or shared
    )
