import struct
import subprocess
from pathlib import Path

import pytest

MATCHES = {
    "Parser::parse": ["Parser::parse(char const*) const", "Parser::parse(int)"],
    "Parser::parse(int)": ["Parser::parse(int)"],
    "Parser::operator[]": ["Parser::operator[](int)"],
    "fold<*>": ["int fold<int>(int)"],
    "emit_program": ["emit_program"],
    "lower": ["lower()"],
    "rustc_parse::parser::parse": ["rustc_parse::parser::parse"],
    "mycrate::*": ["mycrate::foo::bar"],
    "first_name": ["first_name"],
    "second_name": ["second_name"],
    "Parser": [],
}


@pytest.mark.parametrize("flags", [(), ("-rdynamic", "-s")], ids=["symtab", "dynsym"])
def test_globs_match_names_as_people_write_them(bench, program, flags):
    counts = bench.count(program("names.cpp", *flags), phases={"all": list(MATCHES)})

    assert counts.matches == {"all": MATCHES}
    assert counts.unmatched == ["Parser"]


def test_clones_start_a_phase_but_a_cold_part_does_not(bench, program):
    counts = bench.count(program("names.cpp"), phases={"emit": ["emit_program"]}, functions=True)

    assert counts.phases["emit"].instructions == 2
    assert counts.functions["emit_program"] == 3


def test_hashes_that_change_with_each_build_are_dropped(bench, program):
    functions = bench.count(program("names.cpp"), functions=True).functions

    assert functions["lower()"] == functions["rustc_parse::parser::parse"] == 1


def test_d_names_are_demangled(bench, program):
    phases = {"parse": ["*parseModule*"], "ctfe": ["front.ctfeInterpret"]}

    assert bench.count(program("dnames.d"), phases=phases).matches == {
        "parse": {"*parseModule*": ["front.Parser!(int).Parser.parseModule(int)"]},
        "ctfe": {"front.ctfeInterpret": ["front.ctfeInterpret(int)"]},
    }


def test_a_function_that_matches_two_phases_goes_to_the_first(bench, program):
    counts = bench.count(program("names.cpp"), phases={"a": ["second_*"], "b": ["first_*"]})

    assert (counts.phases["a"].instructions, counts.phases["b"].instructions) == (1, 0)


def test_phases_may_be_many_and_hold_any_character(bench, program):
    odd = ["", "a b\n", "%p%s", "--help", "=:,", "\0", "naïve\udcff", "*a" * 200 + "!"]
    phases = {text: [text] for text in odd} | {f"p{n}": [f"f{n}"] for n in range(300)}

    counts = bench.count(program("names.cpp"), phases=phases | {"\n`": ["lower"]})

    assert list(counts.phases) == [*phases, "\n`", "other"]
    assert counts.phases["\n`"].instructions == 1
    assert counts.unmatched == [glob for [glob] in phases.values()]


def test_a_phase_named_other_joins_the_rest(bench, program):
    phases = {"check": ["check"], "other": ["helper"]}

    counts = bench.count(program("exact.c", "-nostdlib", "-static"), phases=phases)

    assert list(counts.phases) == ["check", "other"]
    assert counts.phases["check"].instructions == 9 + 72 + 6


def test_debug_information_that_valgrind_cannot_parse_is_never_read(bench, program, tmp_path):
    image = bytearray(Path(program("names.cpp", "-g")).read_bytes())
    for header in section_headers(image):
        _, kind, flags, _, offset, size = struct.unpack_from("<IIQQQQ", image, header)
        if kind == 1 and flags == 0:
            image[offset : offset + size] = b"\xfe" * size

    counts = bench.count(executable(tmp_path, image), phases={"lower": ["lower"]})

    assert counts.phases["lower"].instructions == 1
    assert bench.counter.log(bench.report_dir) == ""


@pytest.mark.parametrize("field", [0, 24, 32, 40], ids=["name", "offset", "size", "link"])
def test_damaged_section_headers_do_not_stop_the_count(bench, program, tmp_path, field):
    image = bytearray(Path(program("exact.c", "-nostdlib", "-static")).read_bytes())
    for header in section_headers(image):
        image[header + field : header + field + 4] = b"\xf0\xff\xff\xff"

    assert bench.count(executable(tmp_path, image), functions=True).total.instructions == 2472


def section_headers(image):
    [start], [count] = struct.unpack_from("<Q", image, 40), struct.unpack_from("<H", image, 60)
    return range(start, start + 64 * count, 64)


def executable(folder, image):
    path = folder / "damaged"
    path.write_bytes(image)
    path.chmod(0o755)
    return path


def test_ocaml_swift_and_zig_names_read_as_in_the_source(bench, program):
    names = [
        *("Check.check_names", "Lib.Emit.emit_all", "Ops.++", "Parse.parse_file"),
        *("main.checkNames", "Syntax.Parser.parse", "Compiler.TypeChecker.checkType"),
        "sema.analyse",
    ]

    counts = bench.count(program("mangled.c"), phases={"all": [*names, "camlCheck__*"]})

    expected = {name: [name] for name in names} | {"camlCheck__*": ["Check.check_names"]}
    assert counts.matches == {"all": expected}


RUST = """
mod sema {
    pub struct Lower<T>(pub T);
    pub trait Pass { fn run(&self) -> u64; }
    impl<T: Copy + Into<u64>> Lower<T> {
        pub fn lower(&self) -> u64 { apply(|| self.0.into()) }
    }
    pub fn apply<F: Fn() -> u64>(f: F) -> u64 { f() }
}
mod passes {
    use crate::sema::{Lower, Pass};
    impl Lower<u8> { pub fn fold(&self) -> u64 { 1 } }
    impl Pass for Lower<u8> { fn run(&self) -> u64 { self.lower() + self.fold() } }
    impl std::fmt::Display for Lower<u8> {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { self.run().fmt(f) }
    }
}
fn main() { println!("{}", sema::Lower(1u8)); }
"""


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)], ids=["default", "v0"])
def test_a_pattern_matches_alike_in_both_of_rusts_manglings(bench, tmp_path, flags):
    (tmp_path / "toy.rs").write_text(RUST)
    subprocess.run(["rustc", *flags, "toy.rs"], cwd=tmp_path, check=True)
    methods = ("lower", "lower::{{closure}}", "fold", "run", "fmt")
    names = ["toy::sema::apply", *(f"toy::sema::Lower::{each}" for each in methods)]

    counts = bench.count("./toy", phases={"each": names, "all": ["toy::sema::*"]})

    assert counts.unmatched == []
    assert len(counts.matches["all"]["toy::sema::*"]) == len(names)
