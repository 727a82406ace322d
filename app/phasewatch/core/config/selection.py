"""Narrowing a config to what was asked for, and dividing it among workers."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from phasewatch.core.config import Config
from phasewatch.core.config.globs import shared_folders
from phasewatch.core.config.placeholders import expand, hint
from phasewatch.core.config.tables import CounterName, TrainingMode, Variant, Workload
from phasewatch.core.config.variants import Combination, axes
from phasewatch.core.errors import InputError
from phasewatch.core.metrics import GROWTH, METRICS
from phasewatch.core.records import Record, Text, grouped


class Selection(Record):
    """Whatever is left empty means everything that is not on request."""

    workloads: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    training: TrainingMode | None = None
    reference: str | None = None
    counter: CounterName | None = None


class RunOptions(Record):
    """How a run that somebody asked for differs from the usual one."""

    selection: Selection = Selection()
    # A branch, tag or commit to compare with, in place of the merge-base.
    base: Text | None = None
    # Try the pull request's own config.
    head_config: bool = False

    @property
    def custom(self) -> bool:
        return self != RunOptions()


def select(config: Config, selection: Selection) -> Config:
    workloads = _chosen_workloads(config, selection)
    if selection.metrics:
        known = [*METRICS, *(name for each in config.workloads for name in each.measure)]
        metrics = _recognise("metric", selection.metrics, known)
        workloads = [_keep_to(metrics, workload) for workload in workloads]
    changes: dict[str, Any] = {"counter": selection.counter or config.counter}
    if selection.workloads or selection.suites or selection.metrics:
        changes["checks"] = ()
    variants = config.variants
    if selection.training:
        if config.training is None:
            raise InputError("The config has no [training] table, so there is no mode to choose.")
        changes["training"] = config.training.model_copy(update={"mode": selection.training})
    if selection.reference:
        combined = [each.name for each in config.combinations() if each.name]
        [changes["reference"]] = _recognise("variant", [selection.reference], combined)
    if selection.variants:
        names = _recognise("variant", selection.variants, [each.name for each in variants])
        named_axes = {each.axis for each in variants if each.name in names}
        variants = tuple(v for v in variants if v.name in names or v.axis not in named_axes)
    return _narrowed(config.model_copy(update=changes), workloads, variants)


def split(config: Config, parts: int) -> list[tuple[str | None, Config]]:
    """Configs that together cover this one, each with the labels that its worker needs."""
    shares = []
    for by_axis in product(*(_by_label(axis) for axis in axes(config.variants))):
        variants = tuple(variant for group in by_axis for variant in group)
        label = Combination(variants).label
        whole = _narrowed(config, config.workloads, variants)
        groups = _inseparable_groups(whole)
        for number in range(max(1, min(parts, len(groups)))):
            workloads = [workload for group in groups[number::parts] for workload in group]
            share = _narrowed(whole, workloads, variants)
            if number:
                share = share.model_copy(update={"checks": (), "build": share.build.untimed()})
            shares.append((label, share))
    return shares


def _chosen_workloads(config: Config, selection: Selection) -> list[Workload]:
    if not selection.workloads and not selection.suites:
        return [workload for workload in config.workloads if not workload.on_request]
    known = [each.name for each in config.workloads] + [each.name for each in config.derived]
    of_files = dict.fromkeys(f"`{suite_of(each)}`" for each in config.workloads if each.files)
    advice = f" Those that `files` makes are chosen by their suite: {', '.join(of_files)}."
    names = _recognise("workload", selection.workloads, known, advice if of_files else "")
    for derived in config.derived:
        if derived.name in names:
            names += [derived.workload, derived.minus]
    known_suites = [suite for each in config.workloads if (suite := suite_of(each))]
    # Earlier releases called a suite by its workload's name as written, such as `{stem}`.
    former = {w.name: suite_of(w) or "" for w in config.workloads if w.files and not w.suite}
    asked = [name if name in known_suites else former.get(name, name) for name in selection.suites]
    suites = _recognise("suite", asked, known_suites)
    return [
        workload.model_copy(update={"on_request": False})
        for workload in config.workloads
        if workload.name in names or suite_of(workload) in suites
    ]


def suite_of(workload: Workload) -> str | None:
    """A suite without a name has its workload's, with the glob in place of the file."""
    if workload.suite or not workload.files:
        return workload.suite or (workload.name if workload.harness else None)
    folders = shared_folders(workload.files)
    files = workload.files[0] if len(workload.files) == 1 else "/".join([*folders, "*"])
    files = "files" if files == "*" else files
    return expand(workload.name, {"file": files, "stem": files})


def _recognise(
    kind: str, names: Iterable[str], known: Sequence[str], advice: str = ""
) -> list[str]:
    by_case = {each.casefold(): each for each in known}
    found = []
    for name in names:
        match = name if name in known else by_case.get(name.strip().casefold())
        if match is None:
            raise InputError(f"There is no {kind} `{name}`. {hint(name, known)}{advice}")
        found.append(match)
    return found


def _keep_to(metrics: Sequence[str], workload: Workload) -> Workload:
    built_in = tuple(name for name in metrics if name in METRICS and name != GROWTH)
    own = {name: metric for name, metric in workload.measure.items() if name in metrics}
    sections = workload.sections and "size" in metrics
    kept = {"metrics": built_in, "program_metrics": built_in, "measure": own, "sections": sections}
    return workload.model_copy(update=kept)


def _narrowed(config: Config, workloads: Iterable[Workload], variants: Sequence[Variant]) -> Config:
    """Drops what refers to anything left out, so that the result is a valid config again."""
    kept = {variant.name for variant in variants}
    axis_of = {variant.name: variant.axis for variant in config.variants}

    def surviving(tasks: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(
            task.model_copy(update={"variants": tuple(names)})
            for task in tasks
            for names in [[name for name in task.variants if name in kept]]
            if {axis_of[name] for name in names} == {axis_of[name] for name in task.variants}
        )

    remaining = surviving(workloads)
    names = {workload.name for workload in remaining}
    metrics = {*METRICS, *(name for workload in remaining for name in workload.measure)}

    def known_thresholds(table: Config | Workload) -> dict[str, Any]:
        return {"thresholds": {k: v for k, v in table.thresholds.items() if k in metrics}}

    derived = tuple(each for each in config.derived if {each.workload, each.minus} <= names)
    sources = {name for each in derived for name in (each.workload, each.minus)}

    def adjusted(workload: Workload) -> Workload:
        # Without its derived workload, it has to speak for itself.
        headline = workload.headline or workload.name not in sources
        return workload.model_copy(update=known_thresholds(workload) | {"headline": headline})

    changes = known_thresholds(config) | {
        "variants": tuple(variants),
        "workloads": tuple(map(adjusted, remaining)),
        "checks": surviving(config.checks),
        "derived": derived,
    }
    narrowed = config.model_copy(update=changes)
    if config.reference in [combination.name for combination in narrowed.combinations()]:
        return narrowed
    return narrowed.model_copy(update={"reference": None})


def _by_label(axis: list[Variant]) -> list[list[Variant]]:
    return list(grouped(axis, lambda variant: variant.label).values())


def _inseparable_groups(config: Config) -> list[list[Workload]]:
    """A derived workload needs both of its sources measured by one worker."""
    group_of = {workload.name: workload.name for workload in config.workloads}
    for derived in config.derived:
        joined, into = group_of[derived.minus], group_of[derived.workload]
        group_of = {name: into if group == joined else group for name, group in group_of.items()}
    return list(grouped(config.workloads, lambda each: group_of[each.name]).values())
