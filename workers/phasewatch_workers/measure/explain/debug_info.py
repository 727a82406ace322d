"""From addresses to lines of the repository. LLVM or binutils reads the file, in the sandbox."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from shutil import which
from typing import NamedTuple, TypeVar

from phasewatch.core.records import storable
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import CommandIo

_TIMEOUT_S = 120
_MAX_ANSWER_BYTES = 256 << 20
_MAX_PROGRAMS = 8
_ANSWER = re.compile(r"^(?:0x([0-9a-f]{1,16})|(.+):([0-9]{1,9})(?: \(discriminator \d+\))?)$", re.M)
_FLAGS = {
    "`-g`": (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".d", ".ml", ".swift"),
    "`CARGO_PROFILE_RELEASE_DEBUG=line-tables-only`": (".rs",),
    "no `-s` or `-w` among `-ldflags`": (".go",),
    "`-fno-strip`": (".zig",),
}


class SourcePlace(NamedTuple):
    file: str
    line: int


class SourceFrame(NamedTuple):
    function: str
    # As the debug information has it.
    file: str
    line: int


# By program and address: its line, and then those of the calls that it was inlined into.
Places = Mapping[tuple[str, int], Sequence[SourcePlace]]
_Found = TypeVar("_Found", SourcePlace, SourceFrame)


def debug_flag(changed_files: Collection[str]) -> str | None:
    """The build flag that gives debug information, in the language of the change."""
    suffixes = {PurePosixPath(file).suffix.lower() for file in changed_files}
    return next((flag for flag, own in _FLAGS.items() if suffixes.intersection(own)), None)


def places_of(
    bench: Workbench, setting: RunSetting, addresses: Mapping[str, Iterable[int]], diff: SourceDiff
) -> Places:
    """The lines of these addresses, where they lie in the repository's own files."""
    in_repository = cache(diff.repository_path)

    # Many addresses share a line.
    @cache
    def place_of(path: str, line: str) -> SourcePlace | None:
        file = int(line) and in_repository(path)
        return SourcePlace(file, int(line)) if file else None

    def read(answer: str) -> Iterator[tuple[int, SourcePlace]]:
        address = 0
        for found in _ANSWER.finditer(answer):
            if found[1]:
                address = int(found[1], 16)
            elif place := place_of(found[2], found[3]):
                yield address, place

    return _by_address(bench, setting, addresses, read)


def frames_of(
    bench: Workbench, setting: RunSetting, addresses: Mapping[str, Iterable[int]]
) -> dict[tuple[str, int], list[SourceFrame]]:
    """By program and address: its function, and then those that it was inlined into."""
    return _by_address(bench, setting, addresses, _frames_in, "-f", "-C")


def _frames_in(answer: str) -> Iterator[tuple[int, SourceFrame]]:
    address, function = 0, ""
    for line in answer.splitlines():
        if not (found := _ANSWER.fullmatch(line)):
            function = line
        elif found[1]:
            address = int(found[1], 16)
        elif found[2] != "??":
            yield address, SourceFrame(storable(function), storable(found[2]), int(found[3]))


def _by_address(
    bench: Workbench,
    setting: RunSetting,
    addresses: Mapping[str, Iterable[int]],
    read: Callable[[str], Iterator[tuple[int, _Found]]],
    *options: str,
) -> dict[tuple[str, int], list[_Found]]:
    # LLVM's is much faster on a large program.
    reader = "llvm-addr2line"
    reader = reader if which(reader, path=bench.machine.env["PATH"]) else "addr2line"

    def of_program(program: str) -> dict[tuple[str, int], list[_Found]]:
        argv = [reader, "--addresses", "--inlines", *options, f"--exe={program}"]
        asked = "".join(f"{at:#x}\n" for at in sorted(addresses[program]))
        chains: dict[tuple[str, int], list[_Found]] = {}
        for address, found in read(ask_about_program(bench, setting, f"`{reader}`", argv, asked)):
            chains.setdefault((program, address), []).append(found)
        return chains

    answers = bench.on_all_cores(of_program, list(addresses)[:_MAX_PROGRAMS])
    return {place: chain for each in answers for place, chain in each.items()}


def ask_about_program(
    bench: Workbench, setting: RunSetting, what: str, argv: Sequence[str], question: str = ""
) -> str:
    """What a tool prints that sees only the side's {src}."""
    only_src = RunSetting({"src": setting.mounts["src"]}, is_tool=True)
    with bench.cpu(), bench.workdir(only_src) as workdir:
        (workdir.folder / "out/question").write_text(question)
        io = CommandIo("{out}/question")
        streams = workdir.run(what, argv, timeout_s=_TIMEOUT_S, io=io)[1]
        return streams.printed(_MAX_ANSWER_BYTES)
