"""Each build system is recognised. Those that start quickly also build a toy compiler."""

import pytest

from phasewatch_cli.local.init.draft import first_draft
from phasewatch_cli.local.init.reading.survey import survey
from phasewatch_workers.measure.git.repository import Repository
from tests.init.projects import SAMPLES, project, toy_source, tried_draft
from tests.support.languages import toy_files

CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(toy C)\nadd_executable(toy toy.c)\n"
CABAL = """cabal-version: 2.0
name: toy
version: 1
build-type: Simple
executable toy
  main-is: Main.hs
  other-modules: Check, Parse
  build-depends: base, containers, directory
  default-language: Haskell2010
"""
C = {"toy.c": toy_source("c")}
HASKELL = {name: text for name, text in toy_files("haskell").items() if name.endswith(".hs")}
BUILT = {
    "CMake": ("build/toy", {**C, "CMakeLists.txt": CMAKE}),
    "Meson": ("build/toy", {**C, "meson.build": "project('toy', 'c')\nexecutable('toy', 'toy.c')"}),
    "autotools": (
        "toy",
        {
            **C,
            "configure.ac": "AC_INIT([toy], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
            "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "bin_PROGRAMS = toy\n",
        },
    ),
    "Cargo": (
        "target/release/toy",
        {
            "Cargo.toml": '[package]\nname = "toy"\nversion = "1.0.0"\nedition = "2021"\n',
            "src/main.rs": toy_source("rust"),
        },
    ),
    "Go": (
        "build/toy",
        {"go.mod": "module example.com/toy/v2\ngo 1.19\n", "cmd/toy/toy.go": toy_source("go")},
    ),
    "dub": ("toy", {"dub.sdl": 'name "toy"\n', "source/app.d": toy_source("d")}),
    "cabal": ("build/toy", {"toy.cabal": CABAL, **HASKELL}),
    "javac": ("build/classes/Toy.class", {"src/Toy.java": toy_source("java")}),
    "npm": (
        "bin/toy.js",
        {
            "package.json": '{"name": "toy", "bin": "bin/toy.js"}',
            "bin/toy.js": toy_source("javascript"),
        },
    ),
}
DRAFTED = {
    "Make": ("bin/mk", {"Makefile": "CC := cc\n.PHONY: all\nall: bin/mk docs\n"}),
    "configure": ("toy", {"configure": "", "Makefile.in": "PROGS = toy\n"}),
    "dune": (
        "_build/default/bin/main.exe",
        {"dune-project": "", "bin/dune": "(executable\n (name main))"},
    ),
    "Zig": ("zig-out/bin/toy", {"build.zig": 'b.addExecutable(.{ .name = "toy" });'}),
    "Python": (
        ".venv/bin/toyc",
        {"pyproject.toml": '[project]\nname = "toy"\n[project.scripts]\ntoyc = "toy:main"\n'},
    ),
    "Maven": ("target/toy.jar", {"pom.xml": "<project><artifactId>toy</artifactId></project>"}),
    "Gradle": ("build/install/toy/bin/toy", {"settings.gradle.kts": 'rootProject.name = "toy"'}),
    "one folder down": (
        "compiler/build/toy",
        {"compiler/CMakeLists.txt": CMAKE, "compiler/toy.c": "int a;", "package.json": "{}"},
    ),
    "further down": (
        "projects/make/toy",
        {**C, "projects/bsd/Makefile": "other:\n", "projects/make/Makefile": "toy:\n"},
    ),
    "none": ("build/compiler", {"bench/the largest.c": "x"}),
}
KNOWN = DRAFTED | {name: each for name, each in BUILT.items() if name not in ("npm", "javac")}


def drafted(repo):
    return first_draft(survey(*Repository.containing(repo.path)))


@pytest.mark.parametrize("system", BUILT)
def test_it_builds_and_finds_the_compiler(lab, system):
    compiler, files = BUILT[system]
    draft = tried_draft(lab, project(lab, files | SAMPLES))
    build, [workload] = draft.config.build, draft.config.workloads
    assert (build.compiler, workload.files) == (compiler, ("examples/large.toy",))
    assert "strips" not in " ".join(draft.warnings)
    assert len(draft.text.splitlines()) <= 20


def test_a_build_that_asks_git_gets_a_history_and_one_that_strips_is_overruled(lab):
    makefile = "toy: toy.c\n\tgit describe | grep release-1.2\n\tgcc -s -O0 toy.c -o toy\n"
    repo = project(lab, {**C, **SAMPLES, "Makefile": makefile})
    repo.git("tag", "release-1.2")
    draft = tried_draft(lab, repo)
    assert draft.config.build.git_tag == "release-1.2"
    assert not [each for each in draft.warnings if each.startswith("The build")]


@pytest.mark.parametrize(
    ("flags", "flaw"), [("-O2 -s", "strips"), ("-O2 -g -O0", "not optimise"), ("-O2", "no line")]
)
def test_the_users_build_is_kept_and_its_flaws_are_named(lab, flags, flaw):
    build = f"[build]\nrun = 'cc {flags} toy.c -o mine'\nbest-of = 2\nenv.A = 'b'\n"
    draft = tried_draft(lab, project(lab, {**C, **SAMPLES, ".phasewatch.toml": build}))
    kept = draft.config.build
    assert (kept.run, kept.best_of, kept.env) == (f"cc {flags} toy.c -o mine", 2, {"A": "b"})
    assert kept.compiler == "mine"
    assert flaw in draft.warnings[-1]


def test_code_for_an_older_c_compiler_still_builds(lab):
    makefile = "toy:\n\t$(CC) -Wall -Werror a.c b.c toy.c -o toy\n"
    files = {"a.c": "int twice; static int unused;", "b.c": "int twice;", "Makefile": makefile}
    assert "-fcommon" in tried_draft(lab, project(lab, C | SAMPLES | files)).config.build.run


@pytest.mark.parametrize(
    ("scripts", "run"),
    [('"prepack": "a", "compile": "b"', "compile"), ('"compile": "a", "build": "b"', "build")],
)
def test_the_likeliest_script_of_a_package_builds_it(lab, scripts, run):
    repo = project(lab, {"package.json": f'{{"scripts": {{{scripts}}}}}'})
    assert drafted(repo).config.build.run == f"npm run {run}"


def test_a_makefile_gets_the_step_that_the_readme_puts_before_it(lab):
    makefile = "all: toy check\ntoy: chosen\n\tinstall -D toy.in toy\ncheck:\n\tfalse\n"
    files = {"Makefile": makefile, "README": "Run ./choose, and\nmake.", **SAMPLES}
    files |= {"choose": "#!/bin/sh\ntouch chosen", "toy.in": '#!/bin/sh\ngrep -q ^v0 "$1"'}
    repo = project(lab, files)
    (repo.path / "choose").chmod(0o755)
    repo.base = repo.commit("Let it run")
    run = tried_draft(lab, repo).config.build.run
    assert run.startswith("./choose && make ")
    assert run.endswith(" toy")


@pytest.mark.parametrize("system", KNOWN)
def test_a_draft_names_the_compiler_however_the_files_were_saved(lab, system):
    compiler, files = KNOWN[system]
    repo = project(lab, files)
    clean = drafted(repo)
    assert clean.config.build.compiler == compiler
    repo.commit("As on Windows", {n: "\ufeff" + t.replace("\n", "\r\n") for n, t in files.items()})
    assert drafted(repo).text == clean.text


def test_a_repositorys_text_stays_out_of_commands(lab):
    hostile = "$(reboot)'\"{src}\x1b[2J"
    pyproject = f"[build-system]\nrequires = ['a>1; b', '--index-url=x', {hostile!a}]\n"
    files = {"pyproject.toml": pyproject, f"tests/{hostile}.toy": "x", f"{hostile}/a.py": ""}
    text = drafted(project(lab, files)).text
    assert "reboot" not in text
    assert "index-url" not in text
