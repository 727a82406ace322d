"""Tells a compiler's own functions from those of the system and of its language's library."""

import re

from phasewatch.core.calls.graph import OUTSIDE
from phasewatch.core.runtime.calls import PAUSES

_FILES = re.compile(
    r"(^|/)(ld-linux|ld-musl|vgpreload|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(abi)?)[.-])[^/]*$"
    r"|(^|/)lib(druntime|phobos|std-)[^/]*$"
    r"|/lib/python3[.\d]*/(?!site-packages|dist-packages)|^<frozen |^node:"
)
# What is linked into the program itself, by language: C, C++, Rust, D, Go, OCaml, Zig and Java.
_NAMES = re.compile(
    r"_start$|__libc_|_dl_|__rust_|__rdl_|__cxa_|_Unwind_|(m|c|re)alloc$|free$"
    r"|operator (new|delete)|(std|__gnu_cxx)::"
    r"|(<(&(mut )?|\[)?)?(core|alloc|std|hashbrown)::|<(\w|[iu]\d+|[iu]size|str) as (core|alloc)::"
    r"|(core|std|rt|object)\.|_d_"
    r"|(runtime|sync|fmt|strings|bytes|sort|slices|bufio|reflect|strconv|os|io|syscall|internal/[\w/]+)\."
    r"|caml_|Stdlib(\.|__)|Camlinternal"
    r"|start\.(posixCallMainAndExit|main|_start|callMain)"
    r"|(java|javax|jdk|sun)\."
)


def is_library(bare_name: str, file: str) -> bool:
    return bare_name in (OUTSIDE, *PAUSES) or bool(_FILES.search(file) or _NAMES.match(bare_name))
