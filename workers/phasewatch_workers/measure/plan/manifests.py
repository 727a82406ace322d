"""The manifests and lock files that a change edits, but that the fetch step gets from the base."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.tables import Fetch

# Only to tell the user. Nothing is taken unless the config names it.
_USUAL_MANIFESTS = frozenset(
    """Cargo.toml Cargo.lock go.mod go.sum package.json package-lock.json yarn.lock pnpm-lock.yaml
    requirements.txt pyproject.toml uv.lock poetry.lock pom.xml build.gradle build.gradle.kts
    dub.json dub.selections.json build.zig.zon dune-project stack.yaml cabal.project
    cabal.project.freeze conanfile.txt vcpkg.json""".split()  # noqa: SIM905
)


def not_taken(step: Fetch, changed: Iterable[str]) -> list[str]:
    is_taken, is_seen = matcher(step.manifests, folders=False), matcher(step.inputs or ["**"])
    usual = (path for path in changed if PurePosixPath(path).name in _USUAL_MANIFESTS)
    return sorted(path for path in usual if is_seen(path) and not is_taken(path))
