"""Guesses from a repository's files how its compiler is built, and what to run it on."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from pathlib import Path, PurePosixPath

from phasewatch.core.config.globs import matcher
from phasewatch.core.config.values import TAG_NAME
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside
from phasewatch_cli.local.init.reading.files import is_plain, text_of
from phasewatch_cli.local.init.reading.names import likeness
from phasewatch_cli.local.init.reading.samples import is_aside, is_own_code, sample_groups
from phasewatch_workers.measure.build.history import DEFAULT_TAG
from phasewatch_workers.measure.git.repository import GitError, Repository


@frozen
class BuildSystem:
    """A table of build_systems.toml, which explains the fields."""

    marker: str
    run: str | Sequence[str]
    name_pattern: str
    compiler: str
    fetch: str | None = None
    title: str = ""
    tools: Sequence[str] = ()
    packages: Sequence[str] = ()
    sources: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    needs_git_if: str = ""
    fetch_if: str = ""
    fetch_inputs: Sequence[str] = ()
    restore: str = ""
    restore_nothing: str = ""
    test: str = ""
    name_in: str = ""
    target_pattern: str = ""
    targets: Sequence[str] = ()
    data_pattern: str = ""
    data_variable: str = ""

    @property
    def missing_tools(self) -> list[str]:
        return [tool for tool in self.tools if not shutil.which(tool)]


@frozen
class Project:
    """A build system, as one repository uses it."""

    system: BuildSystem
    # Where the file that marks the build system is, such as Cargo.toml.
    folder: PurePosixPath
    manifest: str
    # The program that is most likely the compiler, and the file that names it.
    name: str
    named_in: PurePosixPath
    # The names of all programs and packages that it declares.
    declared: Sequence[str] = ()

    def filled(self, text: str) -> str:
        folder = self.named_in.parent.relative_to(self.folder)
        tree = re.match(r".*?src/main/java|[^/]*", str(folder))
        text = text.replace("<sources>", tree[0] if tree else ".")
        return text.replace("<name>", self.name).replace("<folder>", str(folder))

    @property
    def compiler(self) -> str:
        return str(self.folder / self.filled(self.system.compiler))


@frozen
class Survey:
    build: BuildSystem
    compiler: str
    phases: dict[str, str]
    input: PurePosixPath
    root: Path = Path()
    paths: Sequence[str] = ()
    # The likeliest first. There is always one.
    projects: Sequence[Project] = ()
    # What the repository is called.
    names: Sequence[str] = ()
    # The latest, for a build that asks git.
    tag: str = DEFAULT_TAG

    @property
    def readme(self) -> str:
        files = [path for path in self.paths if path.lower().partition(".")[0] == "readme"]
        return "\n".join(text_of(self.root, path) for path in files)

    @property
    def is_in_c(self) -> bool:
        return _is_most_of((".c", ".cc", ".cpp", ".cxx"), list(filter(is_own_code, self.paths)))

    @property
    def is_scripted(self) -> bool:
        return _is_most_of(
            (".py", ".js", ".mjs", ".cjs", ".ts"), list(filter(is_own_code, self.paths))
        )

    @property
    def command(self) -> str:
        return f"{{compiler}} {{inputs}}/{shlex.quote(str(self.input))}"


_BUILD_SYSTEMS = [
    BuildSystem(title=title, **table)
    for title, table in table_beside(__file__, "build_systems.toml").items()
]
_NOTHING = BuildSystem("", "true", "", "build/<name>")
_HERE = PurePosixPath()
# Compilers' sources are mostly named after their phases, and so are the functions in them.
_PHASE_WORDS = ("lex", "parse", "resolve", "check", "sema", "lower", "optimi", "codegen", "emit")
_PATTERN_BY_LANGUAGE = {".c": "%s*", ".go": "*.%s*"}
_MAX_MANIFESTS = 200
_FURTHER_FOLDERS, _FURTHER_DEPTH = 2, 3
_OTHER_PLATFORM = re.compile(
    r"(?<![a-z])(?:mac|osx|darwin|xcode|ios|android|win|msvc|mingw|vs\d|dos|wasm|emscripten)|bsd",
    re.IGNORECASE,
)


def survey(repository: Repository, root: Path) -> Survey:
    git = "-C", str(root), f"--work-tree={root}"
    listing = repository.git(*git, "ls-files", "-z") or repository.git(
        *git, "ls-files", "-z", "--others", "--exclude-standard"
    )
    paths = [each for each in listing.split("\0") if is_plain(each) and os.path.isfile(root / each)]
    remote = PurePosixPath(repository.url).name.removesuffix(".git")
    names = [name for name in dict.fromkeys([remote, root.name]) if re.fullmatch(r"[\w.-]+", name)]
    projects = _projects(root, paths, names)
    sizes = {path: (root / path).stat().st_size for path in paths}
    groups = sample_groups(sizes, [*names, projects[0].name])
    tag = ""
    with suppress(GitError):
        tag = repository.git("describe", "--tags", "--abbrev=0")
    return Survey(
        build=projects[0].system,
        compiler=projects[0].compiler,
        phases=_phases(paths),
        input=PurePosixPath(groups[0][0] if groups else "bench/a-large-input"),
        root=root,
        paths=paths,
        projects=projects,
        names=names,
        tag=tag if re.fullmatch(TAG_NAME, tag) else DEFAULT_TAG,
    )


def _projects(root: Path, paths: Sequence[str], names: Sequence[str]) -> list[Project]:
    code = list(filter(is_own_code, paths))

    def is_minor(project: Project) -> bool:
        """Whether it builds only a small part of the code, such as a web site."""
        own = project.system.sources
        return bool(own and code) and not _is_most_of(own, code)

    def within(folder: PurePosixPath) -> list[Project]:
        beside = [PurePosixPath(path) for path in paths if PurePosixPath(path).parent == folder]
        found = []
        for system in (each for each in _BUILD_SYSTEMS if each.marker):
            is_marker = matcher([system.marker], folders=False)
            if markers := [str(path) for path in beside if is_marker(path.name)]:
                found.append(_project(system, root, folder, markers, paths, names))
        return found

    projects = within(_HERE)
    tops = Counter(path.partition("/")[0] for path in code if "/" in path)
    for folder, _ in tops.most_common(1):
        # Below a CMakeLists.txt, another one is only a part of it.
        markers = {each.system.marker for each in projects}
        below = within(PurePosixPath(folder))
        projects += [each for each in below if each.system.marker not in markers]
    if all(map(is_minor, projects)):
        projects += [each for folder in _further_folders(paths, code) for each in within(folder)]
    taken = {each.system.marker for each in projects if not is_minor(each)}
    projects = [each for each in projects if not (is_minor(each) and each.system.marker in taken)]
    projects += _by_language(code, names)
    projects.sort(key=is_minor)
    return projects or [Project(_NOTHING, _HERE, "", "compiler", _HERE)]


def _is_most_of(suffixes: Sequence[str], code: Sequence[str]) -> bool:
    return 2 * sum(path.endswith(tuple(suffixes)) for path in code) >= len(code) > 0


def _further_folders(paths: Sequence[str], code: Sequence[str]) -> list[PurePosixPath]:
    """Where else a build is described, such as `projects/make`. The likeliest comes first."""
    is_marker = matcher([each.marker for each in _BUILD_SYSTEMS if each.marker], folders=False)
    near = (path for path in paths if 0 < path.count("/") <= _FURTHER_DEPTH and not is_aside(path))
    folders = {each.parent for each in map(PurePosixPath, near) if is_marker(each.name)}
    held = Counter(folder for path in code for folder in PurePosixPath(path).parents)

    def rank(folder: PurePosixPath) -> tuple[object, ...]:
        # One that holds a little of the code builds that part. One that holds none builds all.
        is_for_a_part = 0 < 4 * held[folder] < len(code)
        is_foreign = bool(_OTHER_PLATFORM.search(str(folder)))
        return is_foreign, is_for_a_part, -held[folder], len(folder.parts), folder

    return sorted(folders, key=rank)[:_FURTHER_FOLDERS]


def _by_language(code: Sequence[str], names: Sequence[str]) -> list[Project]:
    """The last resort: what the language's own tools make of the sources."""
    folders = Counter(PurePosixPath(path).parent for path in code if " " not in path)
    return [
        Project(system, _HERE, "", next(iter(names), "compiler"), folder / "sources")
        for system in _BUILD_SYSTEMS
        if not system.marker and _is_most_of(system.sources, code)
        for folder, _ in folders.most_common(1)
    ]


def _project(
    system: BuildSystem,
    root: Path,
    folder: PurePosixPath,
    markers: Sequence[str],
    paths: Sequence[str],
    names: Sequence[str],
) -> Project:
    files = markers
    if system.name_in:
        is_named = matcher([str(folder / system.name_in)], folders=False)
        files = [path for path in paths if is_named(path) and not is_aside(path)]
        files = [path for path in files if " " not in path]
    declared = {
        name: PurePosixPath(path)
        for path in sorted(files, key=lambda path: path.count("/"))[:_MAX_MANIFESTS]
        for found in re.finditer(system.name_pattern, text_of(root, path), re.MULTILINE)
        for name in found.groups()
        if name and is_plain(name)
    }
    name = max(declared, key=lambda name: likeness(name, names), default="compiler")
    manifest = "\n".join(text_of(root, path) for path in markers)
    included = re.findall(r"^include +([\w./-]+)$", manifest, re.MULTILINE)[:_MAX_MANIFESTS]
    manifest += "".join(f"\n{text_of(root, str(folder / path))}" for path in included)
    named_in = declared.get(name, PurePosixPath(markers[0]))
    return Project(system, folder, manifest, name, named_in, list(declared))


def _phases(paths: Sequence[str]) -> dict[str, str]:
    code = [PurePosixPath(path) for path in paths if is_own_code(path)]
    phases = {}
    for word in _PHASE_WORDS:
        if source := next((path for path in code if path.stem.lower().startswith(word)), None):
            phases[source.stem.lower()] = _PATTERN_BY_LANGUAGE.get(source.suffix, "*%s*") % word
    return phases
