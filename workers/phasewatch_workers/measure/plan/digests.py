"""What a workload's numbers depend on besides the compiler, to tell its changes from others."""

import re

from phasewatch.core.config import Config
from phasewatch.core.digests import stable_digest
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.plan.cases import Case

_INPUT_PATH = re.compile(r"\{inputs\}/([^\s'\";:,]+)")
_SHAPES_THE_WORK = {"run", "setup", "warm", "edit", "after", "output", "program", "env", "cwd"}
# Spelled out, so that a new key of the config changes no digest.
_SHAPES_A_VARIANT = {
    "name",
    "axis",
    "flags",
    "env",
    "build_flags",
    "build_env",
    "training",
    "label",
}


def config_digest(config: Config, case: Case) -> str:
    steps = [(step.run, step.env) for step in (config.fetch, config.training, config.build) if step]
    work = case.workload.model_dump(include=_SHAPES_THE_WORK | {"measure"})
    members = [each.model_dump(include=_SHAPES_A_VARIANT) for each in case.variant.members]
    return stable_digest(steps, work, members, config.phases_of(case.workload).allocators)


def inputs_digest(case: Case, sources: Sources) -> str:
    """Of the workload's own file, else of its declared inputs, else of what its commands name."""
    workload = case.workload
    if workload.inputs and not workload.files:
        return stable_digest(sources.inputs(workload.inputs).digest, sources.repository_shas)
    texts = " ".join(text for words in workload.texts().values() for text in words)
    paths = [*_INPUT_PATH.findall(texts), case.values.get("file", "")]
    return stable_digest(
        [sources.digest_of(path.rstrip("/")) for path in paths if path], sources.repository_shas
    )
