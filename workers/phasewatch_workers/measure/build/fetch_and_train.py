"""The steps before a build: fetching, which may use the network, and training for PGO."""

import os
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path

from phasewatch.core.config.placeholders import VARIABLE_PREFIX, expand_script
from phasewatch.core.config.tables import Fetch, Step, Training
from phasewatch.core.errors import MeasurementError
from phasewatch.core.text import decode_output
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build import history, manifests
from phasewatch_workers.measure.build.live_log import LiveLog
from phasewatch_workers.measure.build.observed import outside
from phasewatch_workers.measure.build.observed.observation import Watcher
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import copy_tree, digest_tree, list_tree
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.variables import advice_on_dropped, certificates
from phasewatch_workers.measure.host.workbench import FailedExit, RunSetting, Workbench
from phasewatch_workers.measure.plan import BuildPlan
from phasewatch_workers.measure.sandbox.interface import CommandIo, Mount, Observer

_VARIABLES_FILE = "vars"
_MAX_VARIABLES_BYTES = 1 << 20
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "all_proxy")


@frozen
class Prepared:
    """What a step adds to the later ones."""

    setting: RunSetting
    digest: str


def run_step(
    bench: Workbench,
    what: str,
    step: Step,
    setting: RunSetting,
    title: str | None = None,
    kind: object = None,
    observer: Observer | None = None,
) -> float:
    """Runs a shell command in {src}, and returns how many seconds it took.

    `title` is for whoever follows its output. Runs of one `kind` take about equally long.
    """
    env = {**step.env, **setting.env}
    setting = replace(setting, env=env, cwd="{src}", timeout_s=step.timeout, is_build=True)
    with bench.workdir(setting) as workdir, bench.on_allowed_cores():
        argv = expand_script(history.script_of(step), workdir.values)
        io = CommandIo(observer=observer)
        run = partial(workdir.run, what, argv, one_log=True, io=io)
        try:
            if bench.tracker.follow:
                key = cache_key(kind, step.run, env, setting.values, bench.machine.cores)
                log = LiveLog(bench, title or what, key)
                log.remember(seconds := run(poll=log.poll)[0].wall_s)
            else:
                seconds = run()[0].wall_s
        except FailedExit as error:
            advice = advice_on_dropped({**bench.machine.env, **env}, bench.machine.passes_with)
            if setting.network and bench.machine.is_own and bench.machine.sandbox.confines:
                advice += "\nIt sees none of your files, unless `PHASEWATCH_MOUNTS` names them."
            raise FailedExit(f"{error}{advice}", error.log) from error
        workdir.reclaim()
    return seconds


def fetch(bench: Workbench, plan: BuildPlan, sources: Sources) -> Prepared:
    """It sees the base's files alone, which is why it may use the network."""
    step = plan.fetch
    if step is None:
        return Prepared(RunSetting(), "")
    if step.manifests:
        manifests.require_seen(step, sources)
    inputs = sources.inputs(step.inputs)
    content = inputs.digest or digest_tree(inputs.folder)
    return _fetch_in(inputs.folder, content, "the fetch step", bench, plan, step, sources)


def fetch_for(
    side: Commit, base: Commit, bench: Workbench, plan: BuildPlan, sources: Sources
) -> Prepared | None:
    """The base's step in the base's files, but with this side's manifests. None if it has none."""
    step = plan.fetch
    if not (step and step.manifests and manifests.may_differ(base, side, step.manifests)):
        return None
    with bench.cache.temporary_folder() as work:
        sources.write(side, work / "side")
        copy_tree(sources.inputs(step.inputs).folder, work / "src")
        if not manifests.take_manifests(work / "side", work / "src", step.manifests):
            return None
        # What the network answers does not follow from the files, and these are not trusted. So
        # the result serves this commit alone, and not even its own merge.
        content = f"{digest_tree(work / 'src')} for {side.sha}"
        what = f"the fetch step with the manifests of {side.short_name}"
        return _fetch_in(work / "src", content, what, bench, plan, step, sources)


def _fetch_in(
    tree: Path,
    content: str,
    what: str,
    bench: Workbench,
    plan: BuildPlan,
    step: Fetch,
    sources: Sources,
) -> Prepared:
    def make(entry: Path) -> None:
        bench.tracker.log(f"Running {what}")
        (entry / "fetched").mkdir()
        env = {key: value for key, value in os.environ.items() if key.lower() in _PROXY_VARIABLES}
        env |= certificates()
        with bench.cache.temporary_folder() as work, bench.cpu():
            copy_tree(tree, work / "src")
            mounts = sources.check_out(None, work) | {
                "src": Mount(work / "src", writable=True),
                "fetched": Mount(entry / "fetched", writable=True),
            }
            run_step(bench, "The fetch step", step, RunSetting(mounts, env=env, network=True))
        (entry / "digest").write_text(digest_tree(entry / "fetched"))

    command = step.run, step.env, step.inputs, *history.in_key(step)
    key = cache_key(command, content, sources.repository_shas, bench.testbed.stamp, bench.path(""))
    entry = bench.cache.folder("fetched", key, make).path
    variables = _read_variables(entry / "fetched")
    if missing := plan.variables - set(variables):
        name = min(missing).removeprefix(VARIABLE_PREFIX)
        raise MeasurementError(f"The fetch step wrote no `{name}=...` line to `{{fetched}}/vars`.")
    setting = RunSetting({"fetched": Mount(entry / "fetched")}, variables)
    return Prepared(setting, (entry / "digest").read_text())


def _read_variables(fetched: Path) -> dict[str, list[str]]:
    if not os.path.lexists(fetched / _VARIABLES_FILE):
        return {}
    with open_untrusted(fetched, _VARIABLES_FILE, _MAX_VARIABLES_BYTES) as file:
        lines = decode_output(file.read()).splitlines()
    variables = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            if (match := re.fullmatch(r"\s*(\w+)\s*=([^\0]*)", line)) is None:
                raise ValueError("it is not NAME=value")
            variables[VARIABLE_PREFIX + match[1].lower()] = shlex.split(match[2])
        except ValueError as error:
            raise MeasurementError(f"Line {number} of `{{fetched}}/vars`: {error}.") from error
    return variables


def train(
    bench: Workbench,
    watcher: Watcher,
    sources: Sources,
    step: Training,
    commit: Commit,
    before: Prepared,
) -> Prepared:
    """Trains in a checkout of its own, so that only {profile} reaches the build."""
    inputs = sources.inputs(())

    def make(entry: Path) -> None:
        bench.tracker.log(f"Training on {commit.short_name}")
        (entry / "profile").mkdir()
        with (
            bench.cache.temporary_folder() as work,
            watcher.watching(steps=False) as watch,
            bench.cpu(),
        ):
            mounts = sources.check_out(commit, work) | {
                "inputs": Mount(inputs.folder),
                "profile": Mount(entry / "profile", writable=True),
            }
            run_step(
                bench, "Training", step, before.setting.adding(mounts), observer=watch.observer
            )
            outside.keep(entry, outside.fingerprints(watch.observation.outside, {}))
        if not list_tree(entry / "profile"):
            raise MeasurementError("Training wrote nothing to `{profile}`.")
        (entry / "digest").write_text(digest_tree(entry / "profile"))

    key = cache_key(
        *(step.run, step.env, before.setting.values, before.setting.env),
        *(sources.content_id(commit), inputs.digest, sources.repository_shas),
        *(before.digest, bench.testbed.stamp, bench.path("")),
        *history.in_key(step),
    )
    entry = bench.cache.folder("profiles", key, make, partial(outside.still_hold, bench)).path
    setting = RunSetting({"profile": Mount(entry / "profile")})
    return Prepared(setting, (entry / "digest").read_text())
