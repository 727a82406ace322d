"""Asks each toolchain that a project uses for its version, which becomes part of the testbed.

A shim chooses its toolchain by files and variables, each manager in its own way. So it is asked as
a build would ask it: in the base's tree, and in the sandbox, where those files can do no harm.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.config import Config
from phasewatch.core.config.placeholders import names_in
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.records import stable_digest, storable
from phasewatch.frozen import frozen
from phasewatch.report.text_safety import printable, shorten
from phasewatch.resources import table_beside
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.version_managers import is_shim
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

# What a workload hands to a compiler says nothing of what that is written in.
_SOURCE_ARGUMENT = re.compile(r"(?<= )\S+\.(?:py|[cm]?js)\b")
_RUSTUP_CHOICE = re.compile(r"\b(?:cargo|rustc) (\+[\w.-]+)")
# The variables that can choose a toolchain.
_CHOOSES = re.compile(r"PATH|OPAM\w+|\w+_(?:HOME|ROOT|DIR|VERSION|TOOLCHAIN)")
_MAX_QUESTIONS = 64
_MAX_ANSWER_BYTES = 1 << 16
_SCRIPT_START_BYTES = 4096
_TIMEOUT_S = 120


@frozen
class _Kind:
    programs: str
    usual: str
    asks: Sequence[str]
    signs: Sequence[str] = ()
    endings: Sequence[str] = ()
    in_build_files: Sequence[str] | None = None
    only_shims: bool = False

    def named_by(self, words: set[str], of_build_files: set[str]) -> list[str]:
        """The programs to ask. None of them if nothing uses this toolchain."""
        endings = tuple(self.endings)
        has_a_file = any(word.endswith(endings) for word in words)
        if self.in_build_files is not None:
            of_build_files = of_build_files & set(self.in_build_files)
        words = words | of_build_files
        named = [word for word in words if re.fullmatch(self.programs, os.path.basename(word))]
        # One in the tree or in {fetched} cannot be asked yet, but was made from the usual one.
        found = [
            word for word in named if "/" not in word or (word[0] == "/" and os.path.isfile(word))
        ]
        has_a_sign = any(os.path.basename(word) in self.signs for word in words)
        return sorted(found) or ([self.usual] if named or has_a_file or has_a_sign else [])


_KINDS = [_Kind(**table) for table in table_beside(__file__).values()]


@frozen
class _Place:
    """Where commands run, as far as a shim can tell."""

    env: tuple[tuple[str, str], ...]
    in_tree: bool
    builds: bool


@dataclass(frozen=True, order=True)
class _Question:
    command: tuple[str, ...]
    asks: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    in_tree: bool

    @property
    def name(self) -> str:
        settings = f", with {', '.join(f'{k}={v}' for k, v in self.env)}" if self.env else ""
        return f"{' '.join(self.command)}{' in the tree' if self.in_tree else ''}{settings}"


def ask_toolchains(
    config: Config, machine: Machine, sources: Sources, build_files: str
) -> dict[str, str]:
    """The version of each toolchain, by the question asked. A missing one is left out."""
    bench = Workbench(machine, machine.testbed, sources.cache, Tracker(), lambda: False)
    try:
        sources.inputs(())
    except PhasewatchError:
        # The base's build meets the same problem, and reports it.
        return {}
    questions: set[_Question] = set()
    for place, texts in _texts_by_place(config).items():
        scripts = set(build_files.split() if place.builds else ())
        questions.update(_questions(place, " ".join(texts), scripts, machine.env["PATH"], sources))
    answers = {}
    for question in sorted(questions)[:_MAX_QUESTIONS]:
        with suppress(MeasurementError):
            answers[storable(question.name)] = _answer(question, bench, sources)
    return answers


def _texts_by_place(config: Config) -> dict[_Place, set[str]]:
    texts: dict[_Place, set[str]] = {}

    def add(lines: Iterable[str], env: Mapping[str, str], *, builds: bool, in_tree: bool) -> None:
        choices = [(k, v) for k, v in env.items() if _CHOOSES.fullmatch(k) and not names_in(v)]
        place = _Place(tuple(sorted(choices)), in_tree, builds)
        texts.setdefault(place, set()).update(lines, env.values())

    for variant in config.combinations():
        for step in filter(None, (config.fetch, config.training, config.build)):
            env = {**step.env, **variant.build_env}
            add([step.run, *variant.build_flags], env, builds=True, in_tree=True)
        for workload in config.workloads:
            lines = [*workload.setup, *workload.run, *workload.after, *workload.program]
            lines = [_SOURCE_ARGUMENT.sub("", line) for line in lines]
            lines += [config.build.compiler or ""] if "compiler" in names_in(*lines) else []
            in_tree = not workload.cwd.startswith(("{out}", "/"))
            add(lines, {**workload.env, **variant.env}, builds=False, in_tree=in_tree)
    return texts


def _questions(
    place: _Place, text: str, build_files: set[str], search_path: str, sources: Sources
) -> Iterator[_Question]:
    text = " ".join([text, *_scripts_named(_words(text), search_path, sources)])
    words, own_path = _words(text), dict(place.env).get("PATH", search_path)
    for kind in _KINDS:
        for program in kind.named_by(words, build_files):
            found = shutil.which(program, path=own_path)
            commands: list[tuple[str, ...]] = []
            if found and (is_shim(Path(found)) or not kind.only_shims):
                commands.append((program,))
            if program == "rustc":
                commands += [(program, choice) for choice in _RUSTUP_CHOICE.findall(text)]
            if "opam" in kind.signs and "opam" in words | build_files:
                commands.append(("opam", "exec", "--", program))
            yield from (
                _Question(each, (*kind.asks,), place.env, place.in_tree) for each in commands
            )


def _words(text: str) -> set[str]:
    """A path that starts with a placeholder becomes a relative one."""
    return set(re.findall(r"[\w/.][\w+/.-]*", re.sub(r"(?<!\$)\{\w+\}/", "./", text)))


def _scripts_named(words: Iterable[str], search_path: str, sources: Sources) -> Iterator[str]:
    """The lines of each script that say what runs it, or what it hands over to."""
    for word in words:
        start = sources.start_of(word, _SCRIPT_START_BYTES)
        if not start and "/" not in word and (found := shutil.which(word, path=search_path)):
            with suppress(OSError), open(found, "rb") as file:
                start = file.read(_SCRIPT_START_BYTES)
        if start.startswith(b"#!"):
            first, *rest = start.decode(errors="replace").splitlines()
            yield first
            yield from (line for line in rest if re.match(r"\s*exec ", line))


def _answer(question: _Question, bench: Workbench, sources: Sources) -> str:
    mounts = {"src": Mount(sources.inputs(()).folder)} if question.in_tree else {}
    cwd = "{src}" if question.in_tree else "{out}"
    setting = RunSetting(mounts, env=dict(question.env), cwd=cwd, timeout_s=_TIMEOUT_S)
    with bench.workdir(setting) as workdir:
        _, streams = workdir.run("It", [*question.command, *question.asks])
        # Java answers on stderr, where a manager may also give advice.
        with (streams.stdout if streams.stdout.stat().st_size else streams.stderr).open(
            "rb"
        ) as file:
            text = file.read(_MAX_ANSWER_BYTES).decode(errors="replace").strip()
    first_line = shorten(printable(text.partition("\n")[0]), 80)
    return storable(f"{first_line} {stable_digest(text)[:16]}")
