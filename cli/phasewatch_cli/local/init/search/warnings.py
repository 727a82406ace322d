"""Why a workload that succeeds may still measure the wrong thing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from phasewatch_cli.local.init.reading.files import start_of
from phasewatch_cli.local.init.search.programs import Program
from phasewatch_cli.local.init.search.workloads import SMALL_BYTES, FoundWorkload
from phasewatch_workers.measure.files.binaries import read_elf
from phasewatch_workers.measure.files.trees import follow_links

_GCC_OPTIONS = re.compile(rb"GNU C[\w+]* \d[ -~]{0,2000}")
_OTHER_RUNTIME = re.compile(rb"rustc version|caml_startup|Go buildinf")
_MAX_PROGRAM_BYTES = 256 << 20
_LONG_RUN_S = 0.05


def warnings_about(
    choice: FoundWorkload, sizes: Mapping[str, int], passed_over: Sequence[str | None]
) -> Iterator[str]:
    """`passed_over` are the programs that looked more like the compiler."""
    runner, files = choice.runner, list(filter(None, choice.files))
    is_long = choice.shape.may_run and any(each.cpu_s > _LONG_RUN_S for each in choice.runs)
    if passed_over:
        yield (
            f"`{passed_over[0]}` compiled no file, so this measures `{runner.program.path}`. "
            "If that is not your compiler, give an example: phasewatch init --force -- COMMAND"
        )
    if "{file}" in choice.shape.run and choice.shape.may_run and not choice.runs[0].output:
        yield "The workload writes no file. Check that it compiles its input, and does not run it."
    if files and sum(sizes[file] for file in files) < SMALL_BYTES and not is_long:
        yield (
            f"The inputs have less than {SMALL_BYTES >> 10} KiB, so start-up may hide a change. "
            "Commit a large one, and name it in the config."
        )
    if re.search(r"\d\.\d", runner.program.path or ""):
        yield "The compiler's path holds a version. Have the build copy it to a lasting name."
    tree, inside = runner.setting.mounts["src"].source, runner.bench.path("src")
    if flaw := flaw_of(runner.program, tree, inside):
        yield flaw


def flaw_of(program: Program, tree: Path, mounted_at: str) -> str | None:
    """What the build of a native program has left out, as a sentence."""
    if not (program.path and program.is_native):
        return None
    path = follow_links(tree, mounted_at, program.path)[-1]
    if not (elf := read_elf(tree / path)):
        return None
    if ".symtab" not in elf.section_bytes:
        return "The build strips the compiler, so reports cannot name its functions or phases."
    # GCC notes each file's options beside its lines. Of several levels, the last one counts.
    notes = _GCC_OPTIONS.findall(code := start_of(tree, path, _MAX_PROGRAM_BYTES))
    levels = [[b"0", *re.findall(rb" -O(\w*)", each)][-1] for each in notes]
    # Such a program has a little C from its runtime, which says nothing of the rest.
    is_mixed = bool(_OTHER_RUNTIME.search(code))
    if b"0" in levels and not is_mixed:
        return "The build does not optimise, so the counts are not those of a release."
    if not any(name.endswith("debug_line") for name in elf.section_bytes):
        return "The build has no line tables, so reports cannot name inlined functions or files."
    return None
