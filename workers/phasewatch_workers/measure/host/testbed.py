"""A fingerprint of everything outside the repository that counts depend on."""

import os
import platform
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path

from phasewatch.core.records import stable_digest, testbed_id
from phasewatch.core.results import TestbedInfo
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.digests import digest_installed_file
from phasewatch_workers.measure.files.trees import digest_file, walk

# Builds reach these without naming them, through make's own rules or another compiler.
_BASIC_TOOLS = ("cc", "gcc", "as", "ld")
# Each of these is part of the testbed once a config or a build file has its name, or these words.
_OTHER_TOOLS = {
    **dict.fromkeys(("c++", "g++"), ("cxx", "cmake", "meson", "cpp")),
    **dict.fromkeys(("ldc2", "dmd", "gdc"), ("dub", "rdmd", "ldmd2", "gdmd")),
    **dict.fromkeys(("clang", "clang++", "go", "zig"), ()),
    "rustc": ("cargo",),
}
_CPU_FACTS = ("cpu", "cpu features")
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"))
_PACKAGE_RECORDS = (
    "/etc/ld.so.cache",
    "/lib/apk/db/installed",
    "/var/lib/dpkg/status",
    "/var/lib/pacman/local",
    "/var/lib/rpm/rpmdb.sqlite",
)


@frozen
class Testbed:
    __test__ = False

    # Taken from content, so that identical machines are one testbed.
    facts: dict[str, str]
    # Wider than the facts: it changes with any installed package or program. Cached results carry
    # it, since a needless rebuild costs only time. It leaves out the CPU, which few builds notice.
    stamp: str
    # The stamp leaves out files' times, for machines that are set up anew for every job.
    timeless: bool = False
    # The facts of the tools and mounts that nothing is known to use.
    unused: dict[str, str] = field(default_factory=dict)
    # What the toolchains in use say that they are. Earlier releases did not ask them.
    toolchains: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """Its first part is the id of earlier releases, by which history continues a series."""
        machine = testbed_id(self.facts)
        return f"{machine}-{testbed_id(self.toolchains)[:8]}" if self.toolchains else machine

    @property
    def cpu(self) -> str:
        return stable_digest([self.facts.get(name) for name in _CPU_FACTS])

    @property
    def info(self) -> TestbedInfo:
        former_id = testbed_id(self.unused | self.facts)
        return TestbedInfo(id=self.id, former_id=former_id, facts=self.facts | self.toolchains)


def find_testbed(
    counter: str, search_path: str, mounts: Sequence[Path], memo: Path, *, timeless: bool = False
) -> Testbed:
    facts = {"architecture": platform.machine(), **_cpu(), **_libc(), "counter": counter}
    stamps: list[object] = [
        digest_file(Path(path)) if timeless and os.path.isfile(path) else _stamp(path, timeless)
        for path in _PACKAGE_RECORDS
    ]
    for folder in mounts:
        tree_stamp = cache_key(list(_stamp_tree(folder)))
        stamps += [] if timeless else [tree_stamp]
        facts[f"mount {folder}"] = _remembered_digest(folder, memo / tree_stamp)
    program_folders = [*map(Path, search_path.split(os.pathsep)), *Path("/opt").glob("*/bin")]
    for folder in dict.fromkeys(folder.resolve() for folder in program_folders):
        with suppress(OSError):
            stamps += [_stamp(f"{folder}/{name}", timeless) for name in sorted(os.listdir(folder))]
    # A runner's PATH can have a folder with another name in every job.
    bare = Testbed(facts, cache_key("" if timeless else search_path, stamps), timeless)
    whole = _with_programs(bare, _found([*_BASIC_TOOLS, *_OTHER_TOOLS], search_path))
    optional = {*_OTHER_TOOLS, *(f"mount {folder}" for folder in mounts)}
    facts = {name: fact for name, fact in whole.facts.items() if name not in optional}
    return replace(whole, facts=facts, unused=dict(whole.facts.items() - facts.items()))


def with_stamps_of(testbed: Testbed, paths: Iterable[Path]) -> Testbed:
    """Cached results then last only while these files do."""
    stamps = [
        # Without times, a file that only names a version may keep its size.
        digest_file(path)
        if testbed.timeless and _is_short(path)
        else _stamp(str(path), testbed.timeless)
        for path in paths
    ]
    return replace(testbed, stamp=cache_key(testbed.stamp, stamps)) if stamps else testbed


def with_variables(testbed: Testbed, passed: dict[str, str]) -> Testbed:
    """As digests, since facts are shown to anybody."""
    facts = {f"variable {name}": stable_digest(value)[:16] for name, value in passed.items()}
    stamp = cache_key(testbed.stamp, facts) if facts else testbed.stamp
    return replace(testbed, facts=testbed.facts | facts, stamp=stamp)


def with_toolchains(testbed: Testbed, answers: dict[str, str]) -> Testbed:
    facts = {f"toolchain {name}": answer for name, answer in sorted(answers.items())}
    return replace(testbed, toolchains=facts, stamp=cache_key(testbed.stamp, facts))


def with_tools_used_by(testbed: Testbed, text: str) -> Testbed:
    """A tool that nothing uses must not split a series. If unsure, it counts as used."""
    words = {*_BASIC_TOOLS, *re.findall(r"[a-z_][\w+]*", text.lower())}
    words.update(tool for tool, signs in _OTHER_TOOLS.items() if words.intersection(signs))

    def is_used(name: str) -> bool:
        if not name.startswith("mount "):
            return name in words
        folder = Path(name.removeprefix("mount "))
        files = list((folder / "bin" if (folder / "bin").is_dir() else folder).glob("*"))
        programs = [each.name.lower() for each in files if shutil.which(each)]
        is_named = any(words.issuperset(re.findall(r"[a-z_][\w+]*", each)) for each in programs)
        # Libraries and data can be reached without a name.
        return is_named or str(folder) in text or (bool(files) and not programs) or folder.is_file()

    used = {name: fact for name, fact in sorted(testbed.unused.items()) if is_used(name)}
    return replace(testbed, facts=testbed.facts | used)


def with_programs_named_in(testbed: Testbed, texts: Iterable[str], search_path: str) -> Testbed:
    """Adds the programs that a config names and that no package manager answers for."""
    words = {word for text in texts for word in re.findall(r"(?<![\w}./+-])[\w./+-]+", text)}
    names = sorted(word for word in words if word.startswith("/") or "/" not in word)
    programs = _found(names, search_path)
    unmanaged = {name: path for name, path in programs.items() if not _is_packaged(path)}
    return _with_programs(testbed, unmanaged) if unmanaged else testbed


def _found(names: Iterable[str], search_path: str) -> dict[str, Path]:
    paths = {name: shutil.which(name, path=search_path) for name in names}
    return {name: Path(path).resolve() for name, path in paths.items() if path}


def _is_short(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and path.stat().st_size < 4096


def _is_packaged(program: Path) -> bool:
    return program.is_relative_to("/usr") and not program.is_relative_to("/usr/local")


def _with_programs(testbed: Testbed, programs: dict[str, Path]) -> Testbed:
    digests = {}
    for path in set(programs.values()):
        with suppress(OSError):
            digests[path] = digest_installed_file(path)[:16]
    facts = {name: digests[path] for name, path in programs.items() if path in digests}
    # A driver's real work is done by the programs and libraries installed beside it.
    prefixes = {
        path.parents[1] for path in digests if path.parent.name == "bin" and not _is_packaged(path)
    }
    stamps = [
        list(_stamp_tree(prefix / folder, testbed.timeless))
        for prefix in sorted(prefixes.difference(_SYSTEM_PREFIXES))
        for folder in ("lib", "lib64", "libexec", "include")
    ]
    known = {name: fact for name, fact in testbed.facts.items() if name not in _CPU_FACTS}
    stamp = cache_key(testbed.stamp, known, facts, stamps)
    return replace(testbed, facts=testbed.facts | facts, stamp=stamp)


def _cpu() -> dict[str, str]:
    first = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))
    features = sorted(fields.get("flags", fields.get("Features", "")).split())
    return {
        "cpu": fields.get("model name", "unknown"),
        "cpu features": stable_digest(features)[:16],
    }


def _libc() -> dict[str, str]:
    name, version = platform.libc_ver()
    loaded = re.search(r"/\S*/(libc[.-]|ld-musl)\S*$", Path("/proc/self/maps").read_text(), re.M)
    content = digest_installed_file(Path(loaded[0]))[:16] if loaded else ""
    return {"libc": f"{name} {version} {content}".strip()}


def _stamp(path: str, timeless: bool) -> tuple[str, int, int] | None:
    """Takes no Path, since making thousands of those costs more than looking at the files."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return ascii(path.rpartition("/")[2]), status.st_size, 0 if timeless else status.st_mtime_ns


def _stamp_tree(root: Path, timeless: bool = False) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError):
        for path, status in [(".", root.stat())] if root.is_file() else walk(root):
            if not stat.S_ISDIR(status.st_mode) and "__pycache__" not in path:
                yield ascii(path), status.st_size, 0 if timeless else status.st_ctime_ns


def _remembered_digest(root: Path, memo: Path) -> str:
    """Hashing a toolchain takes seconds, so it is done again only when its files were touched."""
    with suppress(FileNotFoundError):
        if re.fullmatch("[0-9a-f]{16}", remembered := memo.read_text(errors="replace")):
            return remembered
    digests = []
    with suppress(OSError):
        for path, _ in [(".", None)] if root.is_file() else walk(root):
            if (root / path).is_file() and "__pycache__" not in path:
                with suppress(OSError):
                    digests.append((ascii(path), digest_file(root / path)))
    digest = stable_digest(digests)[:16]
    memo.parent.mkdir(parents=True, exist_ok=True)
    memo.write_text(digest)
    return digest
