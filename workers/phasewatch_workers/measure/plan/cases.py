"""A config's workloads, spelled out: one case for each variant and each file of a glob."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from pathlib import PurePosixPath

from phasewatch.core.config import Config
from phasewatch.core.config.harnesses import Harness, harness_named
from phasewatch.core.config.phases import Phases
from phasewatch.core.config.placeholders import expand, names_in
from phasewatch.core.config.selection import suite_of
from phasewatch.core.config.tables import Task, Workload
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import ConfigError, MeasurementError
from phasewatch.core.records import stable_digest
from phasewatch.core.results import Subject
from phasewatch.frozen import frozen
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.plan.flag_placement import Argv
from phasewatch_workers.measure.sandbox.interface import CommandIo

MAX_FILES_PER_WORKLOAD = 10_000
_INPUT_PATH = re.compile(r"\{inputs\}/([^\s'\";:,]+)")
_SHAPES_THE_WORK = {"run", "setup", "warm", "edit", "after", "output", "program", "env", "cwd"}
# These join a digest only where they are used, so that older series go on.
_SHAPES_IT_IF_SET = {"stdin", "exit_code", "cores", "sizes", "harness"}
# Spelled out, so that a new key of the config changes no digest.
_SHAPES_A_VARIANT = {"name", "axis", "flags", "env", "label"}
_SHAPES_A_VARIANT |= {"build_flags", "build_env", "training"}


@frozen
class Case:
    name: str
    workload: Workload
    variant: Combination
    suite: str | None
    values: dict[str, str] = field(default_factory=dict)
    # make_plan fills in the rest, so that no later step needs the config.
    phases: Phases = field(default_factory=Phases)
    # Split into words, with their placeholders still in them.
    commands: Sequence[Argv] = ()
    thresholds: Mapping[str, float | None] = field(default_factory=dict)
    config_digest: str = ""
    repeatable: bool = True
    # The metrics that the config asks for by name, and not just by default.
    named_metrics: frozenset[str] = frozenset()
    # For a benchmark: a digest of its code on the base, and the names of the sides that have it.
    code_digest: str | None = None
    only_on: frozenset[str] | None = None

    @property
    def harness(self) -> Harness | None:
        return harness_named(self.workload.harness) if self.workload.harness else None

    @property
    def cores(self) -> int | None:
        return self.workload.cores

    @property
    def title(self) -> str:
        return f"{self.name} [{self.variant.name}]" if self.variant.name else self.name

    def io(self, subject: Subject) -> CommandIo:
        """`stdin` and `exit_code` are for the commands of `run`, and not for what those made."""
        if subject is not Subject.COMPILER:
            return CommandIo(tree="awaited")
        return CommandIo(self.workload.stdin_path, self.workload.exit_code, tree="awaited")


def variants_of(task: Task, config: Config) -> list[Combination]:
    return [each for each in config.combinations() if each.is_among(task.variants, config.variants)]


def cases_of(workload: Workload, config: Config, files: Sequence[str]) -> Iterator[Case]:
    if len(files) > MAX_FILES_PER_WORKLOAD:
        raise MeasurementError(f"`files` matches more than {MAX_FILES_PER_WORKLOAD:,} files.")
    stems = Counter(PurePosixPath(path).stem for path in files)
    size = {"n": str(workload.sizes[-1])} if workload.sizes else {}
    for variant in variants_of(workload, config):
        if not workload.files:
            yield Case(workload.name, workload, variant, suite_of(workload), size)
        for path in files:
            stem = PurePosixPath(path).stem
            shown = {"file": path, "stem": stem if stems[stem] == 1 else path}
            named = bool(names_in(workload.name) & set(shown))
            name = expand(workload.name, shown) if named else f"{workload.name}: {path}"
            values = {"file": path, "stem": stem, **size}
            yield Case(name, workload, variant, suite_of(workload), values)


def require_distinct_names(config: Config, files_of: Callable[[Workload], Sequence[str]]) -> None:
    """Two cases of one name would be stored as one series, and one of them would vanish."""
    owners = {(d.name, each.name): d.name for d in config.derived for each in config.combinations()}
    for workload in (each for each in config.workloads if not each.on_request):
        # Planning the workload itself reports a glob that matches too little or too much.
        with suppress(MeasurementError):
            for case in cases_of(workload, config, files_of(workload) if workload.files else []):
                if other := owners.get(key := (case.name, case.variant.name)):
                    raise ConfigError(
                        f"The workloads `{other}` and `{workload.name}` both give the name "
                        f"`{case.name}`. Rename one of them."
                    )
                owners[key] = workload.name


def config_digest(config: Config, case: Case) -> str:
    steps = [(step.run, step.env) for step in (config.fetch, config.training, config.build) if step]
    direction = {"measure": {"__all__": {"better"}}}
    work = case.workload.model_dump(include=_SHAPES_THE_WORK | {"measure"}, exclude=direction)
    work |= case.workload.model_dump(include=_SHAPES_IT_IF_SET, exclude_defaults=True)
    members = [each.model_dump(include=_SHAPES_A_VARIANT) for each in case.variant.members]
    allocators = config.phases_of(case.workload).allocators
    # Stored commits without these in their digest may have measured an older commit's binary.
    if_set = *config.build.caches_by_date, *config.skip_submodules
    return stable_digest(steps, work, members, allocators, *if_set)


def inputs_digest(case: Case, sources: Sources) -> str:
    """A digest of the case's own file, else of its declared inputs, else of the files it names."""
    workload, shas = case.workload, sources.repository_shas
    code = [case.code_digest] if case.code_digest else []
    if workload.inputs and not workload.files:
        return stable_digest(sources.inputs(workload.inputs).digest, shas, *code)
    return stable_digest([sources.digest_of(path) for path in named_inputs(case)], shas, *code)


def named_inputs(case: Case) -> list[str]:
    """The paths under {inputs} that its commands name."""
    workload = case.workload
    texts = " ".join(text for words in workload.texts().values() for text in words)
    paths = [*_INPUT_PATH.findall(texts), case.values.get("file", "")]
    if (stdin := workload.stdin_path or "").startswith("{inputs}/"):
        paths.append(expand(stdin.removeprefix("{inputs}/"), case.values))
    sizes = [{"n": str(size)} for size in workload.sizes] or [{}]
    return [expand(path, size).rstrip("/") for path in paths if path for size in sizes]
