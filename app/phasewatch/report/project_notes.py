"""The notes about how a project is fetched and built, with their words."""

from phasewatch.report.notes import Wording


class ProjectNote(Wording):
    MANIFESTS_NOT_TAKEN = (
        "This changes `{glob}`, but new dependencies were not fetched: both sides got the base's. "
        "Manifests can run code with a network, so those of {source} are taken only if the base "
        "branch sets `manifests_from_forks = true` in `[fetch]`."
    )
