"""A config's workloads, spelled out: one case for each variant and each file of a glob."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from phasewatch.core.config import Config
from phasewatch.core.config.placeholders import expand, names_in
from phasewatch.core.config.selection import suite_of
from phasewatch.core.config.tables import Task, Workload
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError

MAX_FILES_PER_WORKLOAD = 10_000


@dataclass(frozen=True)
class Case:
    name: str
    workload: Workload
    variant: Combination
    suite: str | None
    values: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.name} [{self.variant.name}]" if self.variant.name else self.name


def variants_of(task: Task, config: Config) -> list[Combination]:
    return [each for each in config.combinations() if each.is_among(task.variants, config.variants)]


def cases_of(workload: Workload, config: Config, files: Sequence[str]) -> Iterator[Case]:
    if len(files) > MAX_FILES_PER_WORKLOAD:
        raise MeasurementError(f"`files` matches more than {MAX_FILES_PER_WORKLOAD:,} files.")
    stems = Counter(PurePosixPath(path).stem for path in files)
    for variant in variants_of(workload, config):
        if not workload.files:
            yield Case(workload.name, workload, variant, workload.suite)
        for path in files:
            stem = PurePosixPath(path).stem
            shown = {"file": path, "stem": stem if stems[stem] == 1 else path}
            named = bool(names_in(workload.name) & set(shown))
            name = expand(workload.name, shown) if named else f"{workload.name}: {path}"
            yield Case(name, workload, variant, suite_of(workload), {"file": path, "stem": stem})
