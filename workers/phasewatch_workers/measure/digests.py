"""What a workload's numbers depend on besides the compiler, to tell its changes from others."""

import re

from phasewatch.core.config import Config
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.plan import Case

_INPUT_PATH = re.compile(r"\{inputs\}/([^\s'\";:,]+)")
_SHAPES_THE_WORK = {"run", "setup", "warm", "edit", "after", "output", "program", "env", "cwd"}


def config_digest(config: Config, case: Case) -> str:
    steps = [(step.run, step.env) for step in (config.fetch, config.training, config.build) if step]
    work = case.workload.model_dump(include=_SHAPES_THE_WORK | {"measure"})
    return cache_key(steps, work, case.variant.members, config.phases_of(case.workload).allocators)


def inputs_digest(case: Case, sources: Sources) -> str:
    """Of the workload's own file, else of its declared inputs, else of what its commands name."""
    workload = case.workload
    if workload.inputs and not workload.files:
        return cache_key(sources.inputs(workload.inputs).digest, sources.repository_shas)
    texts = " ".join(text for words in workload.texts().values() for text in words)
    paths = [*_INPUT_PATH.findall(texts), case.values.get("file", "")]
    return cache_key(
        [sources.digest_of(path.rstrip("/")) for path in paths if path], sources.repository_shas
    )
