"""What observing a build adds to a comparison, and what happens where it cannot be done."""

import pytest

from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.purpose import Purpose
from tests.support.lab import row

EMIT = """
    workload = [{ name = "emit", run = "cp {src}/made {out}/a", output = "a", metrics = ["size"] }]
    build.run = "sh build.sh"
"""
DEBUGGER = """#include <sys/ptrace.h>
int main() { return ptrace(PTRACE_TRACEME, 0, 0, 0) != 0; }
"""


def sizes(lab, repo, head, **how):
    comparison = lab.compare(repo, head, machine=Machine.own(lab.home, folders=[lab.folder]), **how)
    assert comparison.failures == []
    size = row(comparison.rows, "size")
    return size["base"], size["head"]


@pytest.mark.parametrize("purpose", [Purpose.PULL_REQUEST, Purpose.LOCAL_COMPARISON])
def test_an_upgraded_tool_that_only_a_script_names_builds_the_base_again(lab, purpose):
    def install(version):
        return lab.write(
            f"gen-{version}/gen", f"#!/bin/sh\nhead -c {version} /dev/zero\n", executable=True
        )

    (current := lab.folder / "current").symlink_to(install(100).parent)
    repo = lab.repo(EMIT, {"build.sh": f"{current}/gen > made"})
    head = repo.branch("head", files={"note": ""})
    assert sizes(lab, repo, head, purpose=purpose) == (100, 100)

    install(100)
    assert sizes(lab, repo, head, purpose=purpose) == (100, 100)
    assert lab.did("Building") == []

    current.unlink()
    current.symlink_to(install(200).parent)
    assert sizes(lab, repo, repo.branch("later", files={"other": ""}), purpose=purpose) == (
        200,
        200,
    )


def test_history_learns_which_tools_built_a_commit(lab):
    tool = lab.write("data", "one")
    repo = lab.repo(EMIT, {"build.sh": f"cp {tool} made"})

    def tools():
        done = lab.run("profile", "--format", "json", cwd=repo.path)
        return done.json["workloads"][0]["tools"]

    before = tools()
    tool.write_text("two")
    after = tools()
    assert (len(before), before.keys()) == (1, after.keys())
    assert before != after


def test_an_upgraded_tool_trains_again(lab):
    tool = lab.write("data", "x" * 100)
    training = 'training.run = "sh train.sh {profile}"'
    files = {"train.sh": f"cp {tool} $1", "build.sh": "cp ../profile/data made"}
    repo = lab.repo(EMIT + training, files)
    assert sizes(lab, repo, "main") == (100, 100)
    tool.write_text("x" * 200)
    assert sizes(lab, repo, "main") == (200, 200)


def test_a_build_that_starts_a_debugger_still_works_but_is_never_built_on(lab):
    build = "cc debugger.c -o debugger && ./debugger && cp -n text made"
    repo = lab.repo(EMIT, {"build.sh": build, "debugger.c": DEBUGGER, "text": "x" * 100})
    local = {"purpose": Purpose.LOCAL_COMPARISON}
    assert sizes(lab, repo, "main", **local) == (100, 100)

    assert sizes(lab, repo, repo.branch("head", files={"text": "x" * 200}), **local) == (100, 200)
    assert "since the build cannot be observed here" in lab.did("Building")[0]


def test_go_is_not_trusted_with_a_header_that_it_does_not_track(lab):
    files = {
        "go.mod": "module toy\n",
        "main.go": 'package main\n// #include "include/size.h"\nimport "C"\nimport "os"\n'
        "func main() { os.Stdout.Write(make([]byte, C.SIZE)) }\n",
        "include/size.h": "#define SIZE 100\n",
        "build.sh": "GOCACHE=$PWD/../caches/go go build -o toy && ./toy > made",
    }
    repo = lab.repo(EMIT + 'build.caches = ["go"]', files)
    head = repo.branch("head", files={"include/size.h": "#define SIZE 200\n"})

    assert sizes(lab, repo, head) == (100, 200)
    assert lab.did("Starting with empty caches, since the build did not read `include/size.h`")


RUNS_MAKE = 'package main\nimport "os/exec"\nfunc main() { exec.Command("make").Run() }\n'


@pytest.mark.parametrize("build", ["chmod +x go; ./go", "go run build.go"])
def test_the_repositorys_own_program_gets_none_of_the_trust_in_go(lab, build):
    # Both parts read `text`, so that it is read again even if only one is remade.
    makefile = "made: a b\n\tcat a b > $@\na: text\n\tcp text a\nb:\n\tcp text b\n"
    files = {"build.sh": build, "go": "#!/bin/sh\nmake", "build.go": RUNS_MAKE}
    repo = lab.repo(
        EMIT + 'build.incremental = ["**"]', files | {"Makefile": makefile, "text": "x"}
    )

    assert sizes(lab, repo, repo.branch("head", files={"text": "xxx"})) == (2, 6)


def test_a_header_that_a_generator_newly_writes_hides_the_old_one(lab):
    files = {
        "build.sh": "make -s && ./toy > made",
        "Makefile": "toy: main.o\n\tcc $< -o $@\nCFLAGS = -Igen -Iinclude\nmain.o: | gen/done\n"
        "gen/done:\n\tmkdir -p gen; sh generate.sh\n",
        "generate.sh": "touch gen/done",
        "main.c": '#include <stdio.h>\n#include "size.h"\nint main() { printf("%*s", SIZE, ""); }',
        "include/size.h": "#define SIZE 100\n",
    }
    repo = lab.repo(EMIT + 'build.incremental = ["**"]', files)
    more = 'echo "#define SIZE 200" > gen/size.h; touch gen/done'

    assert sizes(lab, repo, repo.branch("head", files={"generate.sh": more})) == (100, 200)
    assert "makes other files than before, at `gen/size.h`" in lab.did("Building")[-1]
