"""Turns a real call of the compiler into a workload: the user's example, or one that tests make."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from phasewatch.core.config.placeholders import expand_script
from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import is_plain, start_of
from phasewatch_cli.local.init.reading.samples import is_aside, is_own_code
from phasewatch_cli.local.init.search.programs import Program
from phasewatch_cli.local.init.search.runner import CallShape, quoted
from phasewatch_workers.measure.files.trees import copy_tree, follow_links, reclaim
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import Mount

_OUTPUT_OPTION = re.compile(r"-o|-of=?|--?out(?:put)?(?:[-_]?(?:file|dir))?=?", re.IGNORECASE)
# An option with a path in the same word, as in -Iinclude or --lib=std.
_JOINED = re.compile(r"(--?[\w-]+=|-of|-[A-Za-z]|@)(.+)")
_TEMPORARY = re.compile(r"(?:/.*)?/tmp/.")
_SPY = """#!/bin/sh
printf '%s\\0' {number} "$PWD" "$@" > {calls}/$$
exec {real} "$@"
"""
_WATCH_S = 20
_MAX_CALLS, _MAX_CALL_BYTES = 5000, 4096


@frozen
class Call:
    # Absolute, as the caller saw it.
    cwd: str
    arguments: Sequence[str]


@frozen
class Places:
    """Where the paths in a call are to be found during a workload."""

    # The tree's root, as the caller saw it.
    root: str
    committed: Mapping[str, int]
    built: Collection[str] = ()

    @cached_property
    def _folders(self) -> set[str]:
        return {str(folder) for path in self.committed for folder in PurePosixPath(path).parents}

    def relative(self, word: str, cwd: str) -> str:
        return os.path.relpath(os.path.join(cwd, word), self.root)

    def files_in(self, call: Call) -> list[str]:
        """The committed files that it reads, the largest first."""
        placed = [word.partition("{inputs}/")[2] for word in self.placed(call)]
        return sorted(filter(self.committed.get, placed), key=lambda path: -self.committed[path])

    def placed(self, call: Call, folders_in: str = "{inputs}") -> list[str]:
        """The call's arguments, with each path moved under {inputs}, {src} or {out}."""
        words: list[str] = []
        # Beside a file to compile, a folder is the compiler's library, and each side has its own.
        names_a_file = any(self.relative(w, call.cwd) in self.committed for w in call.arguments)
        libraries_in = "{src}" if names_a_file else folders_in
        for before, word in zip(["", *call.arguments], call.arguments, strict=False):
            option, path = joined.groups() if (joined := _JOINED.fullmatch(word)) else ("", word)
            if _OUTPUT_OPTION.fullmatch(word) or not word or "{" in word:
                words.append(word)
            elif _OUTPUT_OPTION.fullmatch(before):
                words.append(_in_out(word))
            elif _OUTPUT_OPTION.fullmatch(option) and re.search(r"[=./]", word):
                words.append(option + _in_out(path))
            else:
                # A bare word is more often a subcommand than the folder of that name.
                is_bare = not (option or re.search(r"[./]", word) or word in self.committed)
                is_first = is_bare and not words
                place = None if is_first else self._place(path, call.cwd, folders_in, libraries_in)
                words.append(option + place if place else word)
        return words

    def _place(self, word: str, cwd: str, folders_in: str, libraries_in: str) -> str | None:
        path = self.relative(word, cwd)
        if path in self.committed:
            return f"{{inputs}}/{path}"
        if path in self._folders:
            is_library = path != "." and not is_aside(f"{path}/")
            return f"{libraries_in if is_library else folders_in}/{path}".removesuffix("/.")
        if _TEMPORARY.match(word) and path.startswith(".."):
            return _in_out(word)
        if path in self.built:
            return f"{{src}}/{path}"
        # A file that is still to be written.
        is_new = "/" in word and not path.startswith("..") and PurePosixPath(path).suffix
        return _in_out(word) if is_new else None


def _in_out(path: str) -> str:
    name = PurePosixPath(path).name
    return path if path == "-" or path.startswith("/dev/") else f"{{out}}/{name}".rstrip("/.")


def shapes_of(calls: Sequence[Call], places: Places) -> dict[CallShape, list[str]]:
    """Groups the calls that differ only in their input and output, and lists their inputs."""
    files: dict[CallShape, dict[str, None]] = defaultdict(dict)
    for call in calls:
        is_text = all(
            each.isprintable() and not re.search("[{}<]", each) for each in call.arguments
        )
        named = places.files_in(call)
        # The compiler's own sources change with most commits, and would break its history.
        if not (named and is_plain(named[0]) and is_text) or any(map(is_own_code, named)):
            continue
        # A folder may hold the built library, and then the base's sources will not do.
        for folders_in in ("{inputs}", "{src}"):
            files[general(places.placed(call, folders_in), named[0])][named[0]] = None
    return {shape: list(each) for shape, each in files.items()}


def general(words: Sequence[str], file: str) -> CallShape:
    """Turns a call on `file` into one for any file. `words` come from `Places.placed`."""

    def for_any(word: str) -> str:
        before, out, name = word.partition("{out}/")
        if out:
            # A longer ending is the random part of a temporary file's name.
            ending = re.search(r"\.[a-z\d]{1,5}$", name)
            return f"{before}{out}out{ending[0] if ending else ''}"
        return re.sub(rf"{re.escape(f'{{inputs}}/{file}')}$", "{file}", word)

    # Makefiles often give one folder twice.
    words = [w for n, w in enumerate(words) if not (w.startswith("-I{") and w in words[:n])]
    run = " ".join(quoted(for_any(word)) for word in words)
    only_compiles = bool(words) and words[0] in ("compile", "build", "check")
    return CallShape(run, "" if "{out}" in run else None, only_compiles=only_compiles)


def watch(
    bench: Workbench, setting: RunSetting, script: str, programs: Sequence[Program]
) -> dict[Program, list[Call]]:
    """Runs the tests for a while, in a copy of the tree where each program notes its calls."""
    calls: dict[Program, list[Call]] = defaultdict(list)
    with bench.cache.temporary_folder() as work:
        copy_tree(setting.mounts["src"].source, work / "src")
        (work / "calls").mkdir()
        for number, program in enumerate(programs):
            if program.path and program.words == ("{compiler}",):
                _put_spy(bench, work / "src", program.path, number)
        mounts = {name: Mount(work / name, writable=True) for name in ("src", "calls")}
        setting = replace(setting.adding(mounts), cwd="{src}", timeout_s=_WATCH_S)
        # Tests that fail or take too long have still shown how they call it.
        with bench.workdir(setting) as workdir, suppress(MeasurementError):
            argv = expand_script(f"set +e; {script}", workdir.values)
            workdir.run("The tests", argv, one_log=True)
        reclaim(work)
        by_number = {str(number): program for number, program in enumerate(programs)}
        for number_text, call in _noted(work / "calls"):
            if number_text in by_number:
                calls[by_number[number_text]].append(call)
    return calls


def _put_spy(bench: Workbench, tree: Path, path: str, number: int) -> None:
    file = PurePosixPath(follow_links(tree, bench.path("src"), path)[-1])
    # It stays in its folder, since many compilers look for their library from there.
    real = file.with_name(f"watched-{file.name}")
    with suppress(OSError):
        (tree / file).rename(tree / real)
        paths = {"calls": bench.path("calls"), "real": f"{bench.path('src')}/{real}"}
        text = _SPY.format(number=number, **{k: shlex.quote(v) for k, v in paths.items()})
        (tree / file).write_bytes(os.fsencode(text))
        (tree / file).chmod(0o755)


def _noted(folder: Path) -> Iterator[tuple[str, Call]]:
    for name in sorted(os.listdir(folder))[:_MAX_CALLS]:
        match os.fsdecode(start_of(folder, name, _MAX_CALL_BYTES)).split("\0"):
            case [number, cwd, *arguments, ""] if cwd.startswith("/"):
                yield number, Call(cwd, arguments)
