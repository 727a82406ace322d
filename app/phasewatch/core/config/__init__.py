"""A whole .phasewatch.toml, and the rules that span its tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from phasewatch.core.config import tables
from phasewatch.core.config.globs import matcher
from phasewatch.core.config.phases import Phases, ToolchainName
from phasewatch.core.config.placeholders import VARIABLE_PREFIX, hint, misspelled, names_in
from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.core.config.toml_text import Location
from phasewatch.core.config.values import ConfigTable, Globs, IgnoreGlobs, Keyword, Percent, Title
from phasewatch.core.config.variants import Combination, combinations, count_combinations
from phasewatch.core.errors import ConfigError
from phasewatch.core.metrics import METRICS, Probe, metric_named

CONFIG_FILE = ".phasewatch.toml"
MAX_COMBINATIONS = 64

# Placeholders and folders of our own, which a repository cannot be named after.
_RESERVED = frozenset(
    """caches compiler counter fetched file flags home inputs jobs launcher out profile reports
    src stem stripped tmp trace trace_flags traces""".split()  # noqa: SIM905
)
_FolderName = Annotated[str, StringConstraints(pattern=r"^[a-z_][a-z0-9_-]*$")]


class Inconsistency(ValueError):
    def __init__(self, location: Location, message: str) -> None:
        super().__init__(message)
        self.location = location


class Config(ConfigTable):
    """The settings of phasewatch for one compiler."""

    model_config = ConfigDict(title=CONFIG_FILE, serialize_by_alias=True)

    ignore: IgnoreGlobs = ()
    """A pull request that touches only these paths is not measured."""
    skip_submodules: Globs = ()
    """The submodules at these paths are not fetched, and their folders stay empty."""
    toolchain: ToolchainName | None = None
    """Short for phases.toolchain."""
    counter: tables.CounterName = "auto"
    """native counts without Valgrind. auto does so when only allocations are asked for."""
    repeatable: bool = True
    """false: counted runs get no seed, and their threads and runtime are left as they are."""
    reference: Title | None = None
    """Show the variants in one table, against this one."""
    thresholds: dict[Keyword, Percent] = {}
    """Per metric, the change in percent that counts as a move."""
    repositories: dict[_FolderName, tables.OtherRepository] = Field({}, max_length=100)
    fetch: tables.Fetch | None = None
    training: tables.Training | None = None
    # To validate these defaults would build four validators as this module loads.
    build: tables.Build = tables.Build.model_construct()
    phases: Phases = Phases.model_construct(discover=True)
    variants: tuple[tables.Variant, ...] = Field(
        (), alias="variant", max_length=100, fail_fast=True
    )
    workloads: tuple[tables.Workload, ...] = Field(
        (), alias="workload", max_length=5000, fail_fast=True
    )
    checks: tuple[tables.Check, ...] = Field((), alias="check", max_length=5000, fail_fast=True)
    derived: tuple[tables.Derived, ...] = Field((), max_length=1000, fail_fast=True)
    report: tables.ReportSettings = tables.ReportSettings.model_construct()
    github: GitHubPolicy = GitHubPolicy.model_construct()

    def ignores(self, changed_paths: Iterable[str]) -> bool:
        return bool(self.ignore) and all(map(matcher(self.ignore), changed_paths))

    def combinations(self) -> list[Combination]:
        return combinations(self.variants)

    def phases_of(self, workload: tables.Workload) -> Phases:
        if workload.phases is not None:
            return workload.phases
        if workload.harness and (self.toolchain or self.phases.has_timers):
            # A benchmark program takes none of the compiler's flags.
            kept = self.phases.model_dump(include={"functions", "allocators"})
            return Phases(discover=True, **kept)
        return self.phases.model_copy(update={"toolchain": self.phases.toolchain or self.toolchain})

    def threshold(self, metric: str, workload: tables.Workload | None = None) -> float | None:
        percents = self.thresholds | (workload.thresholds if workload else {})
        if metric in percents:
            return percents[metric] / 100
        known = metric_named(metric)
        timers = self.phases_of(workload).timers() if workload else None
        if known.threshold and known.probe is Probe.COUNTER and timers and timers.threshold:
            return timers.threshold
        return known.threshold

    def confined_by(self, trusted: "Config") -> "Config":
        """A pull request's own config, less any say over the network or the bot's policy."""
        kept = ("fetch", "repositories", "github", "ignore")
        lost = set(self.repositories) - set(trusted.repositories)
        for name in sorted(names_in(self.model_dump_json(exclude=set(kept)))):
            is_fetched = name == "fetched" or name.startswith(VARIABLE_PREFIX)
            if name in lost or (is_fetched and self.fetch and not trusted.fetch):
                table = f"[repositories.{name}]" if name in lost else "[fetch]"
                raise ConfigError(
                    f"The pull request's config uses `{{{name}}}`, but `{table}` needs the "
                    "network, so only the base branch's counts. Merge that table first."
                )
        confined = self.model_copy(update={key: getattr(trusted, key) for key in kept})
        for _, message in confined._bad_placeholders():
            raise ConfigError(f"With the base branch's `[fetch]` and repositories: {message}")
        return confined

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for find in (
            self._bad_names,
            self._bad_references,
            self._idle_keys,
            self._bad_placeholders,
        ):
            for location, message in find():
                raise Inconsistency(location, message)
        return self

    def _bad_names(self) -> Iterator[tuple[Location, str]]:
        seen: Counter[tuple[str, str]] = Counter()
        for table, kind, names in (
            ("workload", "workload", [each.name for each in self.workloads]),
            ("derived", "workload", [each.name for each in self.derived]),
            ("check", "check", [each.name for each in self.checks]),
            ("variant", "variant", [each.name for each in self.variants]),
        ):
            for index, name in enumerate(names):
                seen[kind, name] += 1
                if seen[kind, name] > 1:
                    yield (table, index, "name"), f"another {kind} is named `{name}` too"
        for name in sorted(_RESERVED & set(self.repositories)):
            yield ("repositories", name), f"`{name}` is taken. Use another name"
        if count_combinations(self.variants) > MAX_COMBINATIONS:
            yield ("variant",), f"the axes give more than {MAX_COMBINATIONS} combinations"

    def _bad_references(self) -> Iterator[tuple[Location, str]]:
        variants = {variant.name for variant in self.variants}
        workloads = {each.name for each in self.workloads if not (each.files or each.harness)}
        metrics = {*METRICS, *(name for workload in self.workloads for name in workload.measure)}
        references: list[tuple[Location, str, Iterable[str], set[str]]] = [
            (("thresholds",), "metric", self.thresholds, metrics)
        ]
        if self.reference:
            combined = {each.name or "" for each in self.combinations()}
            references.append((("reference",), "variant", [self.reference], combined))
        for table, tasks in (("workload", self.workloads), ("check", self.checks)):
            for index, task in enumerate(tasks):
                references.append(((table, index, "variants"), "variant", task.variants, variants))
        for index, each in enumerate(self.workloads):
            references += [(("workload", index, "thresholds"), "metric", each.thresholds, metrics)]
        for index, part in enumerate(self.derived):
            references += [(("derived", index), "workload", [part.workload, part.minus], workloads)]
        for location, kind, names, known in references:
            for name in names:
                if name not in known:
                    yield location, f"unknown {kind} `{name}`. {hint(name, known)}"
        takes_flags = "flags" in names_in(self.build.run)
        for index, variant in enumerate(self.variants):
            if variant.build_flags and not takes_flags:
                yield ("variant", index, "build_flags"), "build.run has no {flags} to take them"
            if variant.training and not self.training:
                yield ("variant", index, "training"), "there is no [training] table"

    def _idle_keys(self) -> Iterator[tuple[Location, str]]:
        sources = {name for each in self.derived for name in (each.workload, each.minus)}
        for index, workload in enumerate(self.workloads):
            if not workload.headline and workload.name not in sources:
                yield ("workload", index, "headline"), "no [[derived]] uses this workload"
            if (phases := self.phases_of(workload)).times and not phases.has_timers:
                table: Location = () if workload.phases is None else ("workload", index)
                yield (*table, "phases", "times"), "it needs a `toolchain`, or timers of your own"

    def _bad_placeholders(self) -> Iterator[tuple[Location, str]]:
        common = {"src", "jobs", "flags", *self.repositories, *(["fetched"] if self.fetch else [])}
        building = common | ({"profile"} if self.training else set())
        running = common | {"compiler", "inputs", "out"}
        texts: list[tuple[Location, list[str], set[str]]] = []
        for table, step, known in (
            ("fetch", self.fetch, common),
            ("training", self.training, building | {"compiler", "inputs"}),
            ("build", self.build, building | {"compiler", "caches"}),
        ):
            if step:
                texts.append(((table,), [step.run, *step.env.values()], known))
        for index, check in enumerate(self.checks):
            texts.append((("check", index), [check.run, check.cwd, *check.env.values()], running))
        for index, workload in enumerate(self.workloads):
            known = running | {"trace_flags"} | ({"file", "stem"} if workload.files else set())
            known |= {"n"} if workload.sizes else set()
            texts += [
                (("workload", index, key), words, known) for key, words in workload.texts().items()
            ]
        for location, words, known in texts:
            if name := misspelled(words, known):
                yield location, f"unknown placeholder `{{{name}}}`. {hint(name, known)}"


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **Config.model_json_schema()}
