"""Small projects whose build systems overlook some edits, with all the edits that they can get."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Project:
    build: str
    # An edit puts a new number for each NUMBER in one of these.
    files: dict[str, str]
    # An edit adds or removes one of these.
    optional: dict[str, str] = field(default_factory=dict)
    caches: str = ""


def spin(name, turns):
    return f"void {name}(void) {{ for (volatile int n = {turns}; n; n--) {{}} }}\n"


C_FLAGS = "-Iearly -Iinclude -isystem system -include forced.h"
C_FILES = {
    "main.c": "void a(void), b(void);\n"
    + spin("own", "NUMBER")
    + "int main() { own(); a(); b(); }\n",
    "a.c": '#include "knob.h"\n#include <vendor.h>\n' + spin("a", "KNOB + VENDOR + FORCED + FLAG"),
    "b.c": '#include "table.h"\n' + spin("b", "TABLE"),
    "include/knob.h": "#define KNOB NUMBER\n",
    "system/vendor.h": "#define VENDOR NUMBER\n",
    "early/README": "",
    "forced.h": "#define FORCED NUMBER\n",
    "table.sh": 'echo "#define TABLE $(cat "$1") + 1"\n',
    "table.txt": "NUMBER\n",
}
SHADOW = {"early/knob.h": "#define KNOB NUMBER\n"}
EXTRA = {"extra.c": "__attribute__((constructor)) " + spin("extra", "NUMBER")}
MAKEFILE = f"""include Make.inc
CFLAGS = {C_FLAGS} -DFLAG=$(FLAG)+$(shell cat level.txt) %s
toy: $(patsubst %%.c,%%.o,$(sort $(wildcard *.c)))
\t$(CC) $^ -o $@
b.o: table.h
table.h:
\tsh table.sh table.txt > $@
main.o: main.c
\tif grep -q 5 mode.txt; then $(CC) -O1 -c $<; else $(CC) -c $<; fi
-include $(wildcard *.d)
"""
MAKE_FILES = C_FILES | {
    "Make.inc": "FLAG = NUMBER\n",
    "level.txt": "NUMBER\n",
    "mode.txt": "NUMBER\n",
}
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_WORKS 1)
project(toy C)
include(flag.cmake)
file(GLOB sources *.c)
add_custom_command(OUTPUT table.h
  COMMAND sh ${CMAKE_SOURCE_DIR}/table.sh ${CMAKE_SOURCE_DIR}/table.txt > table.h)
add_executable(toy ${sources} table.h)
target_include_directories(toy PRIVATE early include ${CMAKE_BINARY_DIR})
target_compile_options(toy PRIVATE -DFLAG=${FLAG}
  -isystem ${CMAKE_SOURCE_DIR}/system -include ${CMAKE_SOURCE_DIR}/forced.h)
"""
CMAKE_FILES = C_FILES | {
    "CMakeLists.txt": CMAKE_LISTS,
    "flag.cmake": 'set(FLAG NUMBER CACHE STRING "")\n',
}
CARGO_FILES = {
    "Cargo.toml": '[package]\nname = "toy"\nversion = "0.1.0"\nedition = "2021"\n'
    '[dependencies]\npart.path = "part"\n',
    "build.rs": 'fn main() { let level = std::fs::read_to_string("level.txt").unwrap();\n'
    'println!("cargo:rerun-if-changed=build.rs\\ncargo:rustc-env=LEVEL={level}"); }\n',
    "level.txt": "NUMBER",
    "src/main.rs": 'fn main() { println!("{} {} {}", NUMBER, part::turns(), env!("LEVEL")); }\n',
    "part/Cargo.toml": '[package]\nname = "part"\nversion = "0.1.0"\n',
    "part/src/lib.rs": "pub fn turns() -> u32 { NUMBER }\n",
}
GO_FILES = {
    "go.mod": "module toy\n",
    "main.go": 'package main\nimport "toy/part"\nfunc main() { println(NUMBER, part.Turns) }\n',
    "part/part.go": "package part\nvar Turns = NUMBER\n",
    "Makefile": "toy:\n\tCGO_ENABLED=0 go build -o toy\n",
}
GO_EXTRA = {"part/more.go": "package part\nfunc init() { Turns += NUMBER }\n"}

PROJECTS = {
    "make": Project("make", MAKE_FILES | {"Makefile": MAKEFILE % ""}, SHADOW | {"stray.d": ""}),
    "make with lists": Project(
        "make", MAKE_FILES | {"Makefile": MAKEFILE % "-MMD"}, SHADOW | EXTRA
    ),
    "ccache": Project(
        "make CC='ccache cc'", MAKE_FILES | {"Makefile": MAKEFILE % ""}, SHADOW, "ccache"
    ),
    "cmake": Project(
        "cmake -B out -G Ninja && ninja -C out && cp out/toy .", CMAKE_FILES, SHADOW | EXTRA
    ),
    "cargo": Project("cargo build --offline --release && cp target/release/toy .", CARGO_FILES),
    "go": Project("make", GO_FILES, GO_EXTRA),
    "go cache": Project("GOCACHE={caches}/go make", GO_FILES, GO_EXTRA, "go"),
    "objects in a cache": Project(
        "for each in a main; do test -e {caches}/made/$each.o ||"
        f" cc {C_FLAGS} -DFLAG=1 -c $each.c -o {{caches}}/made/$each.o; done;"
        " cc {caches}/made/a.o {caches}/made/main.o b.c -o toy",
        {name: text for name, text in C_FILES.items() if "table" not in name}
        | {"b.c": spin("b", 1)},
        SHADOW,
        "made",
    ),
    "d": Project(
        "make",
        {
            "Makefile": "toy: main.o opts.o apart.o\n\tcc $^ -o toy\n"
            "%.o: %.d\n\tldc2 -betterC -c $<\n",
            "main.d": "import opts;\nextern(C) int main() { return passes + NUMBER - own(); }\n",
            "apart.d": "int apart() { return NUMBER; }\n",
            "opts.d": "module opts;\nenum passes = NUMBER;\nint own() { return 1; }\n",
        },
    ),
}
