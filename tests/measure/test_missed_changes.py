"""Neither "no change" nor a gain is claimed for what the numbers do not show."""

import pytest

from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.github.checks import conclusion
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline

SOURCE = r"""
#include <stdio.h>
#include <string.h>
#include "knobs.h"

int main(int argc, char **argv) {
    char word[16] = "";
    if (fscanf(fopen(argv[1], "r"), "%15s", word) != 1 || strcmp(word, KEYWORD)) return 1;
    FILE *out = argc > 2 ? fopen(argv[2], "w") : stdout;
    fputs(COMPLAINT, stderr);
    for (volatile long i = 0; i < WORK; i++) {}
    for (int n = 0; n < LINES; n++) fputs("nop\n", out);
    return fclose(out);
}
"""
KNOBS = {"WORK": 1_000_000, "LINES": 100, "COMPLAINT": '""', "KEYWORD": '"let"'}
WITH_OUTPUT = 'run = "{compiler} {inputs}/a.toy {out}/a.s"\noutput = "{out}/a.s"'
PRINTING = 'run = "{compiler} {inputs}/a.toy"'
FETCH = '[fetch]\nrun = "cp package.json {fetched}"\n'


def compiler(**knobs):
    header = "".join(f"#define {name} {value}\n" for name, value in (KNOBS | knobs).items())
    return {"toy.c": SOURCE, "knobs.h": header}


def config(workload=WITH_OUTPUT, more="", flags=""):
    build = f'build = {{ run = "cc {flags} toy.c -o toy", compiler = "toy" }}\nphases = {{}}'
    metrics = 'metrics = ["instructions", "size"]'
    return f'{build}\n[[workload]]\nname = "toy"\n{workload}\n{metrics}\n{more}'


def compared(lab, edits, text=None):
    repo = lab.repo(text or config(), compiler() | {"a.toy": "let", "package.json": "1"})
    return lab.compare(repo, repo.branch("change", files=edits))


def outcome(comparison):
    return conclusion(comparison, GitHubPolicy(), None), comparison.noteworthy


@pytest.mark.parametrize(
    ("workload", "knobs", "why"),
    [
        (WITH_OUTPUT, {"LINES": 10}, "the output shrank by more than half"),
        (WITH_OUTPUT, {"COMPLAINT": r'"a.toy:1: error: no\n"'}, "the compiler now prints errors"),
        (PRINTING, {"COMPLAINT": r'"error: no\n"'}, "the compiler now prints errors"),
        (PRINTING, {"LINES": 0}, "the compiler prints less than half as much"),
    ],
    ids=["shrank", "errors", "errors of a checker", "silent checker"],
)
def test_less_work_is_no_gain_when_the_result_collapses(lab, workload, knobs, why):
    comparison = compared(lab, compiler(WORK=1000, **knobs), config(workload))
    assert f"gains withheld since {why}" in headline(comparison)
    assert not [row for row in comparison.rows if row.workload and row.verdict == "improved"]
    assert outcome(comparison) == ("neutral", True)


@pytest.mark.parametrize(
    ("knobs", "gained"),
    [({"WORK": 1000}, ["instructions"]), ({"LINES": 10, "WORK": 1_002_000}, ["size"])],
)
def test_less_work_or_a_smaller_output_alone_is_a_gain(lab, knobs, gained):
    rows = compared(lab, compiler(**knobs)).moved
    assert [row.metric for row in rows if row.workload and row.verdict == "improved"] == gained


def test_an_output_that_became_empty_is_a_failure(lab):
    comparison = compared(lab, compiler(WORK=1000, LINES=0))
    [failure] = comparison.failures
    assert (failure.side, failure.message) == (
        "head",
        "The output is empty. The base's has 400 bytes.",
    )
    assert not [row for row in comparison.rows if row.workload]
    assert outcome(comparison) == ("failure", True)


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("package.json", "2", "fetch.manifests"),
        (".phasewatch.toml", config(more=FETCH, flags="-O2"), "[[variant]]"),
    ],
    ids=["dependency", "build settings"],
)
def test_an_edit_that_both_sides_got_from_the_base_rules_out_no_change(lab, file, content, advice):
    comparison = compared(lab, {file: content}, config(more=FETCH))
    assert headline(comparison) == "1 changed file not measured"
    assert f"Left out: the change to `{file}`" in (comment := render_comment(comparison))
    assert advice in comment
    assert outcome(comparison) == ("neutral", True)


@pytest.mark.parametrize(
    ("before", "edits"),
    [
        (config(), {"package.json": "2"}),
        (config(more=FETCH + 'manifests = "package.json"'), {"package.json": "2"}),
        (config(), {".phasewatch.toml": config(more='[[variant]]\nname = "new"')}),
    ],
    ids=["no fetch", "manifest taken", "new variant"],
)
def test_an_edit_that_was_measured_or_builds_nothing_otherwise_is_no_change(lab, before, edits):
    comparison = compared(lab, edits, before)
    assert (headline(comparison), comparison.left_out) == ("no change", [])


def test_an_edited_input_is_named_and_withholds_nothing(lab):
    comparison = compared(lab, {"a.toy": "let more"})
    assert (headline(comparison), outcome(comparison)) == ("no change", ("success", False))
    assert "Left out: the change to `a.toy`" in render_comment(comparison)


def test_a_head_that_fails_on_an_input_that_it_edits_is_told_so(lab):
    [failure] = compared(lab, compiler(KEYWORD='"var"') | {"a.toy": "var"}).failures
    assert "This change edits `a.toy`, but both sides are given the base's copy" in failure.message


def test_a_launcher_script_has_no_size(lab):
    text = config(PRINTING).replace("cc  toy.c -o toy", "cp start toy && chmod +x toy")
    repo = lab.repo(text, {"start": "#!/bin/sh\n", "a.toy": ""})
    comparison = lab.compare(repo, repo.branch("licence", files={"start": "#!/bin/sh\n# MIT\n"}))
    assert [row.metric for row in comparison.rows if row.threshold] == ["instructions"]


@pytest.mark.parametrize(
    ("run", "edited", "cause"),
    [
        ("{inputs}/a.toy {inputs}/lib", "lib/prelude", "library"),
        ("--with {inputs}/lib/prelude {inputs}/a.toy", "lib/prelude", "library"),
        ("--with {inputs}/lib/prelude {inputs}/a.toy", "a.toy", "input"),
        ("{inputs}/a.toy {inputs}/lib", "lib/unread", None),
    ],
)
def test_an_edit_to_what_a_workload_reads_beside_its_file_rules_out_no_change(
    lab, run, edited, cause
):
    reader = 'for each; do [ -d "$each" ] && each=$each/prelude; ! [ -f $each ] || : <$each; done'
    files = dict.fromkeys(["a.toy", "lib/prelude", "lib/unread"], "1") | {"toy": reader}
    workload = f'name = "toy"\nrun = "sh {{src}}/toy {run}"\nmetrics = ["instructions"]'
    repo = lab.repo(f"phases = {{}}\n[[workload]]\n{workload}", files)
    comparison = lab.compare(repo, repo.branch("change", files={edited: "2"}))
    assert [(e.file, e.cause) for e in comparison.left_out] == [(edited, cause)] * bool(cause)
    expected = "1 changed file not measured" if cause == "library" else "no change"
    assert headline(comparison) == expected


def test_a_program_is_sized_by_its_sections_and_a_few_bytes_are_no_change(lab):
    def with_data(size):
        return {"toy.c": f'const char data[{size}] = "x";\nint main(void) {{ return 0; }}\n'}

    run = 'run = "cp {compiler} {out}/a"\noutput = "{out}/a"'
    repo = lab.repo(config(run).replace('"instructions", ', ""), with_data(20_000))
    same, larger = "unchanged", "regressed"
    # The compiler's verdict, and that of its output.
    for more, *verdicts in (64, same, same), (512, same, larger), (2048, larger, larger):
        comparison = lab.compare(repo, repo.branch(f"more-{more}", files=with_data(20_000 + more)))
        sizes = [(row.difference, row.verdict) for row in comparison.rows if row.metric == "size"]
        assert sizes == [(more, verdict) for verdict in verdicts]
