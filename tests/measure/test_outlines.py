"""Where the functions of a source file are, and what counts as an edit to one."""

import random

import pytest

from phasewatch_workers.measure.explain.edits.outline import GRAMMARS, outline

# Each function is written with its first and last line.
SAMPLES = {
    ".c": (
        "int rounds = 1;\nstatic char *\nname(int n)\n{\nout:\n return 0; // }\n}\nint f(void);",
        ["name 2-7"],
    ),
    ".cpp": (
        "namespace n {\nstruct A { int f() { return 1; } };\n"
        "const int &A::g() const {\n auto l = [] { return 1; };\n}\n"
        "template <class T> T h(T t) { return t; }\n}",
        ["A::f 2-2", "A::g 3-5", "h 6-6"],
    ),
    ".d": (
        "enum n = f(1);\nextern (C++) class A : B {\n@safe:\n void f(T)(T t) if (is(T))\n"
        ' in { assert(t); }\n do {\n  foreach (x; g((a) { return "}"; })) { h(x); }\n }\n}\n'
        "static if (x) { Box!(int) g(int n = 1) { /+ { +/ } }",
        ["A.f 4-8", "g 10-10"],
    ),
    ".go": (
        "package p\nfunc (c *Box[T]) f() {\n g(func() {})\n}\nfunc g() {}",
        ["Box.f 2-4", "g 5-5"],
    ),
    ".hs": (
        "f :: Int -> Int\nf 0 = 1\nf n = go n\n  where go x = x\ng = f . f",
        ["f 2-2", "f 3-4", "g 5-5"],
    ),
    ".java": (
        "class A {\n A() {}\n class B {\n  void f() { new C() { void run() {} }; }\n }\n}",
        ["A.A 2-2", "A.B.f 4-4"],
    ),
    ".js": (
        "(function () {\nfunction f() { x.map(y => /}/); }\nconst g = () => 1;\n"
        "define(Block, function () { x.map(y => y); });\nclass A { h() {} }\n})();",
        ["(anonymous) 1-6", "f 2-2", "g 3-3", "define(Block) 4-4", "A.h 5-5"],
    ),
    ".ml": (
        "let n = 1\nlet rec f x =\n  let go y = y in go x\nand g = function _ -> 1",
        ["f 2-3", "g 4-4"],
    ),
    ".py": (
        "class A:\n    @cache\n    def f(self):\n        def g(): pass\n        return lambda: 1\n",
        ["A.f 2-5", "g 4-4"],
    ),
    ".rs": (
        "impl<'a> Show for Box<'a> {\n fn f(&'a self) { || 1; }\n}\ntrait T { fn g(); }\nfn h() {}",
        ["Box::f 2-2", "h 5-5"],
    ),
    ".swift": ("struct A {\n func f() -> Int { return 1 }\n}", ["A.f 2-2"]),
    ".ts": ("export function f<T>(t: T): T {\n return t;\n}", ["f 1-3"]),
    ".zig": ("const n = 1;\npub fn f(x: u8) u8 {\n return x;\n}", ["f 2-4"]),
}


@pytest.mark.parametrize("suffix", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_each_languages_functions_are_found(suffix, line_end):
    source, expected = SAMPLES[suffix]
    found = outline(source.replace("\n", line_end).encode(), suffix)["functions"]
    assert [f"{e['name']} {e['first_line']}-{e['last_line']}" for e in found] == expected


def test_every_grammar_has_a_sample():
    assert {GRAMMARS[suffix] for suffix in SAMPLES} == set(GRAMMARS.values())


def digests(source, suffix):
    found = outline(source.encode(), suffix)
    return {each["name"]: each["digest"] for each in found["functions"]}, found["other_lines"]


def test_comments_and_line_ends_are_no_edit():
    plain = "int n = 1;\nint f() {\n  return n;\n}\n"
    commented = "/* a */\r\nint n = 1; // b\r\n\r\nint f() {\r\n  // c\r\n  return n;\r\n}"
    assert digests(plain, ".c") == digests(commented, ".c")
    assert digests("def f():\n    pass", ".py") == digests('def f():\n    "Hi."\n    pass', ".py")


def test_an_edit_belongs_to_the_innermost_function():
    before, _ = digests("function f() { function g() { 1 } }", ".js")
    after, _ = digests("function f() { function g() { 2 } }", ".js")
    assert [name for name in before if before[name] != after[name]] == ["g"]


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_damaged_file_still_gives_functions_within_it(suffix):
    chance, source = random.Random(suffix), SAMPLES[suffix][0].encode()
    for _ in range(100):
        cuts = sorted(chance.randrange(len(source)) for _ in range(2))
        damaged = source[: cuts[0]] + chance.randbytes(chance.randrange(3)) + source[cuts[1] :]
        for each in outline(damaged, suffix)["functions"]:
            lines = each["first_line"], each["body_line"], each["last_line"]
            assert 1 <= lines[0] <= lines[1] <= lines[2] <= damaged.count(b"\n") + 1


def test_a_file_that_the_parser_does_not_understand_is_marked():
    assert outline(b"void f() { LOOP { CASE(A): { go(); } } }", ".c")["has_errors"]
    assert not outline(SAMPLES[".c"][0].encode(), ".c")["has_errors"]
