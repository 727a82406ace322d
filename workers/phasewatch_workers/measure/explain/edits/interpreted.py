"""Whether edited functions of Python, JavaScript or Java ran, by what the interpreter entered."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import grouped
from phasewatch_workers.measure.engines.interface import EnteredFunction
from phasewatch_workers.measure.explain.edits.functions import (
    EditedFile,
    Function,
    Verdicts,
    is_beside_the_compiler,
    outlines,
    suffix_of,
)
from phasewatch_workers.measure.explain.edits.reached import Reached
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.sides import Built

RUNTIMES = {
    **dict.fromkeys((".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"), "Node"),
    ".py": "Python",
    ".java": "JVM",
}
_MAX_SCRIPT_BYTES = 16 << 20
_MAX_SCRIPTS = 2000
_OF_A_LIBRARY = re.compile(r"/(node_modules|site-packages)/")


def verdicts(
    bench: Workbench, built: Built, reached: Reached, files: Sequence[EditedFile], diff: SourceDiff
) -> Verdicts:
    src = f"{bench.path('src')}/"
    scripts = grouped(reached.entered, lambda each: each.file and posixpath.normpath(each.file))
    unplaced = scripts.pop("", [])
    methods = {re.sub(r"\.\d+(?=\.)", "", each.name) for each in unplaced}
    made = [path for path in scripts if path.startswith(src) and not diff.repository_path(path)]
    found: Verdicts = {}
    for file in files:
        if file.suffix == ".java":
            ran = {each: _is_among(each, methods) for each in file.edited}
            if any(ran.values()) or not is_beside_the_compiler(file.path):
                found[file.path] = dict(ran)
        elif entered := scripts.get(src + file.path):
            found[file.path] = {f: _was_entered(f, file.functions, entered) for f in file.edited}
        elif copies := [*_copies_of(file, bench, built, made)]:
            found[file.path] = {f: _ran_in_a_copy(f, copies, scripts) for f in file.edited}
        elif src + file.path in reached.opened:
            if entered := _as_evaluated(file, unplaced):
                found[file.path] = {f: _was_entered(f, (), entered) for f in file.edited}
        # A script that the build made may hold it under other names.
        elif all(map(_OF_A_LIBRARY.search, made)) and not is_beside_the_compiler(file.path):
            found[file.path] = dict.fromkeys(file.edited, False)
    return found


def _is_among(method: Function, entered: Collection[str]) -> bool:
    *classes, name = method.name.split(".")
    ending = ".".join(["", *classes, "<init>" if classes[-1:] == [name] else name])
    return any(f".{each}".endswith(ending) for each in entered)


def _was_entered(
    function: Function, of_file: Sequence[Function], entered: Collection[EnteredFunction]
) -> bool:
    """By its line. A file's top level also starts on a line, but has no name."""
    is_named = not function.name.endswith(")")
    is_only_one = is_named and sum(each.word == function.word for each in of_file) == 1
    return any(
        (is_only_one and last_word(name) == function.word)
        or (
            function.first_line <= line <= function.body_line
            and not (is_named and name[-1] in ">)")
        )
        for _, line, name in entered
        if name
    )


def _copies_of(
    file: EditedFile, bench: Workbench, built: Built, made: Sequence[str]
) -> Iterator[tuple[str, Sequence[Function]]]:
    """The scripts that the build made of it, as a bundler, `tsc` or `pip install` does."""
    names, texts = {each.name for each in file.functions}, {}
    words = {each.word.encode() for each in file.functions}
    folder = built.setting.mounts["src"].source
    for path in sorted(made)[:_MAX_SCRIPTS]:
        inside = path.removeprefix(f"{bench.path('src')}/")
        if RUNTIMES.get(suffix_of(path), "Node") == RUNTIMES[file.suffix]:
            with suppress(MeasurementError), open_untrusted(folder, inside, _MAX_SCRIPT_BYTES) as f:
                text = f.read()
                if 2 * len(words.intersection(re.findall(rb"\w+", text))) > len(words):
                    texts[path] = text
    suffix = ".py" if file.suffix == ".py" else ".js"
    found = outlines(bench, [(suffix, text) for text in texts.values()])
    for path, outline in zip(texts, found, strict=True):
        if 2 * len(names.intersection(each.name for each in outline.functions)) > len(names):
            yield path, outline.functions


def _ran_in_a_copy(
    function: Function,
    copies: Sequence[tuple[str, Sequence[Function]]],
    scripts: dict[str, list[EnteredFunction]],
) -> bool | None:
    named = [
        (each.digest == function.digest, _was_entered(each, (), scripts[path]))
        for path, functions in copies
        for each in functions
        # A bundler numbers the names that two modules share.
        if re.sub(r"\$\d+$", "", each.name) == function.name
    ]
    ran = [was_entered for is_same, was_entered in named if is_same] or [e for _, e in named]
    return any(ran) if ran else None


def _as_evaluated(file: EditedFile, entered: Sequence[EnteredFunction]) -> list[EnteredFunction]:
    """For a file that was read and then evaluated, maybe behind others: with the file's lines."""
    named = grouped(file.functions, lambda each: each.name)
    offsets = Counter(line - f.first_line for _, line, name in entered for f in named.get(name, ()))
    return [
        each._replace(line=each.line - offset)
        for offset, votes in offsets.most_common(1)
        if votes > 1
        for each in entered
    ]
