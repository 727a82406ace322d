"""Why a workload that succeeds may still measure the wrong thing."""

import re
from collections.abc import Iterator, Mapping, Sequence

from phasewatch_cli.local.init.search.workloads import SMALL_BYTES, FoundWorkload
from phasewatch_workers.measure.files.binaries import read_elf
from phasewatch_workers.measure.files.trees import follow_links


def warnings_about(
    choice: FoundWorkload, sizes: Mapping[str, int], passed_over: Sequence[str | None]
) -> Iterator[str]:
    """`passed_over` are the programs that looked more like the compiler."""
    runner, files = choice.runner, list(filter(None, choice.files))
    if passed_over:
        yield (
            f"`{passed_over[0]}` compiled no file, so this measures `{runner.program.path}`. "
            "If that is not your compiler, give an example: phasewatch init --force -- COMMAND"
        )
    if "{file}" in choice.shape.run and choice.shape.may_run and not choice.runs[0].output:
        yield "The workload writes no file. Check that it compiles its input, and does not run it."
    if files and max(sizes[file] for file in files) < SMALL_BYTES:
        yield (
            f"No input has {SMALL_BYTES >> 10} KiB, so start-up may hide a change. "
            "Commit a large one, and name it in the config."
        )
    if re.search(r"\d\.\d", runner.program.path or ""):
        yield "The compiler's path holds a version. Have the build copy it to a lasting name."
    if runner.program.path and runner.program.is_native:
        tree = runner.setting.mounts["src"].source
        elf = read_elf(tree / follow_links(tree, runner.bench.path("src"), runner.program.path)[-1])
        if elf and ".symtab" not in elf.section_bytes:
            yield "The build strips the compiler, so reports cannot name its functions or phases."
