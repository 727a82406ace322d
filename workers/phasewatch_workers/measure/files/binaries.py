"""Facts about built files: compressed sizes, sections and needed libraries."""

import lzma
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path
from typing import BinaryIO, Protocol

from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.untrusted import open_untrusted

MAX_FILE_BYTES = 16 << 30
BY_SECTIONS = "by sections"
_MAX_ELF_ENTRIES = 200_000
# What any program may use, whether it comes with the system or is shipped beside the program.
_COMMON_LIBRARY = re.compile(
    r"""ld-|lib(
        c | m | mvec | dl | rt | util | pthread | resolv | nsl | crypt | anl
        | gcc_s | stdc\+\+ | c\+\+ | c\+\+abi | unwind | atomic | gomp | omp | quadmath
        | z | zstd | lzma | lz4 | bz2 | brotli\w+ | xxhash
        | tinfow? | ncursesw? | edit | readline | bsd | md | uuid | numa | selinux | elf | dw
        | ffi | xml2 | expat | icu\w+ | iconv | intl | pcre[\w-]* | sqlite3 | jansson
        | gmp | gmpxx | mpfr | mpc | isl | z3
        | ssl | crypto | curl[\w-]* | uv | cares | nghttp2 | git2 | ssh2
    )\.(so|musl)""",
    re.VERBOSE,
)
# With -ffunction-sections, an object file has a section for each function.
_FOLDED = (".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".rela", ".gcc_except_table")


@frozen
class Elf:
    is_linked: bool
    needed: list[str] = field(default_factory=list)
    library_path: list[str] = field(default_factory=list)
    section_bytes: dict[str, int] = field(default_factory=dict)
    machine: str = ""
    # Of the sections that take room in the file.
    stored_bytes: int = 0


def read_elf(path: Path) -> Elf | None:
    """None for anything that is not a sound ELF file."""
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile

    try:
        with open_untrusted(path.parent, path.name, MAX_FILE_BYTES) as file:
            elf = ELFFile(file)
            if elf.num_sections() > _MAX_ELF_ENTRIES:
                return None
            is_linked = elf["e_type"] in ("ET_EXEC", "ET_DYN")
            found = Elf(is_linked, machine=f"{elf['e_machine']} {elf.elfclass}")
            sizes, stored_bytes = Counter[str](), 0
            for section in elf.iter_sections():
                sizes[_folded(section.name)] += section["sh_size"]
                stored_bytes += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                if isinstance(section, DynamicSection) and section["sh_size"] < _MAX_ELF_ENTRIES:
                    for tag in section.iter_tags():
                        found.needed.extend(filter(None, [getattr(tag, "needed", None)]))
                        folders = getattr(tag, "runpath", None) or getattr(tag, "rpath", "")
                        found.library_path.extend(filter(None, str(folders).split(":")))
            found.section_bytes.update(
                {name: size for name, size in sizes.items() if name and size}
            )
            return replace(found, stored_bytes=min(stored_bytes, path.stat().st_size))
    # A crafted file can make the parser raise nearly anything.
    except Exception:
        return None


def _folded(section: str) -> str:
    return next((name for name in _FOLDED if f"{section}.".startswith(f"{name}.")), section)


def with_libraries(program: Path, find: Callable[[str, Path, Elf], Path | None]) -> list[Path]:
    """The program, then each library that it needs and that `find` counts as its own."""
    files = [program]
    for file in files:
        if elf := read_elf(file):
            libraries = (find(name, file, elf) for name in elf.needed)
            files += [each for each in dict.fromkeys(libraries) if each and each not in files]
    return files


def installed_beside(name: str, user: Path, elf: Elf) -> Path | None:
    """Where the loader finds a library of an installed program. None for a common one.

    Its folder does not tell whose it is: Debian keeps libLLVM beside libc.
    """
    if _COMMON_LIBRARY.match(os.path.basename(name)):
        return None
    listed = [
        re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: str(user.parent), each)
        for each in elf.library_path
    ]
    # The two near it stand in for a search path that it inherits, or that a wrapper sets.
    for folder in (
        *map(Path, listed),
        user.parent.parent / "lib",
        user.parent,
        *_loaders_folders(),
    ):
        file = (folder / name).resolve()
        if os.path.isfile(file) and (found := read_elf(file)) and found.machine == elf.machine:
            return file
    return None


def _loaders_folders() -> list[Path]:
    lines = []
    for file in (Path("/etc/ld.so.conf"), *sorted(Path("/etc/ld.so.conf.d").glob("*.conf"))):
        with suppress(OSError):
            lines += file.read_text(errors="replace").splitlines()
    listed = [line.partition("#")[0].strip() for line in lines if line.startswith("/")]
    return [Path(each) for each in (*listed, "/lib64", "/usr/lib64", "/lib", "/usr/lib")]


def size_of(file: Path) -> tuple[int, str | None]:
    """Its bytes, and the method. A program's file grows by pages, so its sections are added up."""
    elf = read_elf(file)
    if elf and elf.is_linked and elf.stored_bytes:
        return elf.stored_bytes, BY_SECTIONS
    return file.lstat().st_size, None


class _Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


def _zstd() -> _Compressor:
    import zstandard

    return zstandard.ZstdCompressor().compressobj()


# Each at the default level of its command-line tool.
COMPRESSORS: dict[str, Callable[[], _Compressor]] = {
    "compressed-size": lambda: zlib.compressobj(level=6, wbits=31),
    "compressed-size-zstd": _zstd,
    "compressed-size-xz": lzma.LZMACompressor,
}


def compressed_bytes(file: BinaryIO, metric: str) -> int:
    compressor = COMPRESSORS[metric]()
    chunks = iter(lambda: file.read(1 << 20), b"")
    return sum(len(compressor.compress(chunk)) for chunk in chunks) + len(compressor.flush())
