"""Which functions a change edits."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import adapter
from phasewatch.frozen import frozen
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import digest_file
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

_PROGRAM = Path(__file__).with_name("outline.py")
_TIMEOUT_S = 60
_MAX_ANSWER_BYTES = 64 << 20
_BESIDE_THE_COMPILER = re.compile(
    r"(^|/)(tests?|testdata|testsuite|specs?|examples?|samples?|bench\w*|docs?|\.github)/"
    r"|(^|/)test_[^/]*$|[._](test|spec)\.\w+$|\.(md|rst|txt)$",
    re.IGNORECASE,
)


@frozen
class Function:
    name: str
    first_line: int
    body_line: int
    last_line: int
    digest: int

    @property
    def word(self) -> str:
        """Its name without its class."""
        return last_word(self.name)


@frozen
class Outline:
    functions: list[Function]
    # A digest of each line of code outside the functions.
    other_lines: list[int]
    # Macros can confuse the parser, and some of those lines are then a function's after all.
    has_errors: bool


@frozen
class EditedFile:
    path: str
    source: bytes
    # All of the head's, and those among them that are new or changed.
    functions: Sequence[Function]
    edited: Sequence[Function]
    # Whether it also loses a function, or changes a line outside one, such as a constant.
    changes_more: bool
    # All of the base's.
    former_functions: Sequence[Function]

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)


# Of the edited functions of each file that is part of the compiler: whether each ran, if known.
Verdicts = dict[str, dict[Function, bool | None]]


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def is_beside_the_compiler(path: str) -> bool:
    """Whether it is named like a test, an example or a document."""
    return bool(_BESIDE_THE_COMPILER.search(path))


def edited_files(bench: Workbench, diff: SourceDiff, paths: Sequence[str]) -> list[EditedFile]:
    sources = [(suffix_of(path), text) for path in paths for text in diff.both_sides(path)]
    found, files = outlines(bench, sources), []
    for number, path in enumerate(paths):
        before, after = found[2 * number : 2 * number + 2]
        kept = {(each.name, each.digest) for each in before.functions}
        edited = [each for each in after.functions if (each.name, each.digest) not in kept]
        old, new = (
            Counter([*side.other_lines, *(each.name for each in side.functions)])
            for side in (before, after)
        )
        source = sources[2 * number + 1][1]
        adds_unknown_lines = after.has_errors and after.other_lines != before.other_lines
        changes_more = bool(old - new) or adds_unknown_lines
        files.append(
            EditedFile(path, source, after.functions, edited, changes_more, before.functions)
        )
    return files


def outlines(bench: Workbench, sources: Sequence[tuple[str, bytes]]) -> list[Outline]:
    """Each source comes with its file's suffix."""
    if not sources:
        return []
    key = cache_key(digest_file(_PROGRAM), [(s, sha256(text).hexdigest()) for s, text in sources])
    answer = bench.cache.text("outlines", key, lambda: _run_outline(bench, sources))[0]
    with suppress(ValidationError):
        if len(found := adapter(list[Outline]).validate_json(answer)) == len(sources):
            return found
    raise MeasurementError("The parser's answer cannot be read.")


def _run_outline(bench: Workbench, sources: Sequence[tuple[str, bytes]]) -> str:
    # The sandbox may show neither this Python nor its libraries at their own paths.
    parser, python = find_spec("tree_sitter"), Path(sys.executable).resolve()
    assert parser and parser.origin, "it is a dependency"
    folders = {"libraries": Path(parser.origin).parents[1], "parser": _PROGRAM.parent}
    mounts = {
        name: Mount(each) for name, each in {**folders, "python": Path(sys.base_prefix)}.items()
    }
    env = {"LD_LIBRARY_PATH": "{python}/lib", "PYTHONHOME": "{python}"}
    with bench.cpu(), bench.workdir(RunSetting(mounts, env=env, is_tool=True)) as workdir:
        names = [f"{number}{suffix}" for number, (suffix, _) in enumerate(sources)]
        for name, (_, text) in zip(names, sources, strict=True):
            (workdir.folder / "out" / name).write_bytes(text)
        start = [bench.path(f"python/bin/{python.name}"), "-S", "-P", "-B"]
        argv = [*start, bench.path(f"parser/{_PROGRAM.name}"), bench.path("libraries"), *names]
        streams = workdir.run("The parser", argv, timeout_s=_TIMEOUT_S)[1]
        return streams.printed(_MAX_ANSWER_BYTES)
