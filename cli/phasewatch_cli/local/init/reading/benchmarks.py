"""Finds the project's own benchmarks, and the lines of a config that would measure them."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.toml_text import read_toml
from phasewatch.core.errors import ConfigError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import is_plain, text_of
from phasewatch_cli.local.init.reading.survey import Survey

_MOST_OF_A_KIND = 8
_MAX_FILES_READ = 3000
_VENDORED = re.compile(r"(?i)(^|/)(vendor\w*|third.?party|3rd.?party|extern\w*|deps|testdata)/")
_CARGO = (
    "cargo bench --offline --no-run --manifest-path {manifest} --bench {name} "
    "--message-format=json-render-diagnostics > {program}.json\n"
    r"""cp "$(sed -n '/"kind":\["bench"\]/s/.*"executable":"\([^"]*\)".*/\1/p' {program}.json)" """
    "{program}"
)


@frozen
class Offer:
    # The lines that the build needs in addition, and what workloads then use of the built tree.
    build: str
    artifact: str
    workload: Mapping[str, str]


def offers(found: Survey) -> list[Offer]:
    kinds = _of_go, _of_criterion, _of_google_benchmark, _of_pytest
    return [offer for kind in kinds for offer in [*kind(found)][:_MOST_OF_A_KIND]]


def _files(found: Survey, globs: Sequence[str], holding: str) -> dict[PurePosixPath, str]:
    named = filter(matcher(globs, folders=False), found.paths)
    own = [path for path in named if is_plain(path) and not _VENDORED.search(path)]
    own.sort(key=lambda path: "bench" not in path.lower())
    texts = {PurePosixPath(path): text_of(found.root, path) for path in own[:_MAX_FILES_READ]}
    return {path: text for path, text in texts.items() if re.search(holding, text, re.MULTILINE)}


def _built(harness: str, name: str, build: str, folder: PurePosixPath) -> Offer:
    """`build` makes {program}. They run in their package's folder, where their data is."""
    program = "bench-" + re.sub(r"[^\w.-]+", "-", name)
    workload = {"name": f"{name} benchmarks", "harness": harness, "run": f"{{src}}/{program}"}
    workload |= {"cwd": str(folder)} if folder.parts else {}
    return Offer(build.replace("{program}", f"{{src}}/{program}"), program, workload)


def _of_go(found: Survey) -> Iterator[Offer]:
    files = _files(found, ["**/*_test.go"], r"^func Benchmark\w*\(\w+ \*testing\.B\)")
    for folder in dict.fromkeys(path.parent for path in files):
        build = f"(cd {{src}}/{shlex.quote(str(folder))} && go test -c -o {{program}})"
        yield _built("go", str(folder) if folder.parts else "main", build, folder)


def _of_criterion(found: Survey) -> Iterator[Offer]:
    for manifest, text in _files(found, ["**/Cargo.toml"], "criterion").items():
        tables: Any = []
        with suppress(ConfigError):
            tables = read_toml(text, manifest.name).get("bench")
        for table in tables if isinstance(tables, list) else ():
            name = table.get("name") if isinstance(table, dict) else None
            if (
                isinstance(name, str)
                and re.fullmatch(r"\w[\w-]*", name)
                and table.get("harness") is False
            ):
                path = f"{{src}}/{shlex.quote(str(manifest))}"
                build = _CARGO.replace("{manifest}", path).replace("{name}", name)
                yield _built("criterion", name, build, manifest.parent)


def _of_google_benchmark(found: Survey) -> Iterator[Offer]:
    sources = _files(found, ["**/*.{cc,cpp,cxx}"], r"^\s*BENCHMARK\w*\(")
    names = {path.name for path, text in sources.items() if "benchmark::State" in text}
    for text in _files(
        found, ["**/CMakeLists.txt"] if names else [], "(?i)add_executable"
    ).values():
        for target, listed in re.findall(r"(?i)add_executable\s*\(\s*(\w[\w-]*)([^()]*)\)", text):
            if names.intersection(PurePosixPath(each.strip('"')).name for each in listed.split()):
                build = f"cmake --build build -j{{jobs}} -t {target}\n"
                build += f"find build -type f -name {target} -exec cp {{}} {{program}} ';'"
                yield _built("google-benchmark", target, build, PurePosixPath())


def _of_pytest(found: Survey) -> Iterator[Offer]:
    globs = ["**/test_*.py", "**/*_test.py", "**/*bench*.py"]
    if files := _files(found, globs, r"def test\w*\([^)]{0,500}\bbenchmark\b"):
        run = shlex.join(["python3", "-m", "pytest", *map(str, files)])
        yield Offer("", "", {"name": "benchmarks", "harness": "pytest-benchmark", "run": run})
