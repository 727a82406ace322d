import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.config.selection import RunOptions, Selection
from phasewatch.github.commands import (
    OPTIONS,
    VERBS,
    Accept,
    Cancel,
    Help,
    Mistake,
    Run,
    Status,
    parse_comment,
)
from tests.support.paths import ROOT


def run(base=None, head_config=False, **chosen):
    return Run(RunOptions(selection=Selection(**chosen), base=base, head_config=head_config))


@pytest.mark.parametrize(
    "body",
    [
        "/perf",
        "/PERF",
        "\ufeff  /perf \t\r\n",
        "/perf\u00a0run",
        "/perf please, thanks!",
        "Looks good, /perf please.",
        "That should do.\r\n/perf\r\nThanks",
        "> /perf cancel\n\n/perf",
        "```\n/perf cancel\n```\n/perf",
        "- /perf",
        "I tried /perf yesterday.\n/perf",
        "/perf run config=base",
    ],
)
def test_case_spaces_and_text_around_it_do_not_matter(body):
    assert parse_comment(body) == run()


@pytest.mark.parametrize(
    "body",
    [
        "",
        "> /perf",
        "> Somebody wrote:\n> > /perf",
        "```\n/perf\n```",
        "~~~sh\r\n/perf\r\n",
        "1. Then:\n   ```\n   /perf\n   ```",
        "    /perf",
        "`/perf`",
        "Type `` then /perf ``",
        "<!--\n/perf\n-->",
        "See <!-- /perf -->",
        "<pre>\n/perf\n</pre>",
        "/performance",
        "/perf/data",
        "/perf.data",
        "tools/perf",
        "The /perf command is slow",
        "You can say /perf accept if it is meant",
    ],
)
def test_quotes_code_and_talk_are_no_command(body):
    assert parse_comment(body) is None


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/perf  Cancel.", Cancel()),
        ("/perf: STATUS", Status()),
        ("/perf help\n/perf cancel", Help()),
        ("/perf accept It's  worth `it`", Accept("It's worth `it`")),
        ("/perf run a b,c", run(workloads=("a", "b", "c"))),
        ("/perf run \"a b\" 'c d' `e f` “g h”", run(workloads=("a b", "c d", "e f", "g h"))),
        ("/perf run Metrics = wall, cpu big", run(metrics=("wall", "cpu"), workloads=("big",))),
        ("/perf suite=std variant=O2", run(suites=("std",), variants=("O2",))),
        ("/perf run base=release/v1.2 CONFIG=Head", run("release/v1.2", True)),
        ("/perf run training=Per-Side", run(training="per-side")),
    ],
)
def test_commands_and_their_arguments(body, command):
    assert parse_comment(body) == command


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("/pref", "Did you mean `/perf`?"),
        ("/perf cancle", "Did you mean `/perf cancel`?"),
        ("/perf frobnicate", "`/perf help`"),
        ("/perf run varaint=O2", "Did you mean `variant=`?"),
        ('/perf run "unclosed', "cannot read"),
        ("/perf run metric=", "cannot read"),
        ("/perf run base=--upload-pack", "not the name of a branch"),
        ("/perf run base=a:refs/heads/main", "not the name of a branch"),
        ("/perf run base=a,b", "only one"),
        ("/perf run config=mine", "config=head"),
        ("/perf run training=hard", "'shared'"),
        ("/perf accept", "Say why"),
        ("/perf cancel everything", "no arguments"),
        pytest.param("/perf run " + "`" * 60_000, "at most 1,000", id="too long"),
    ],
)
def test_a_mistake_gets_a_hint(body, hint):
    mistake = parse_comment(body)
    assert isinstance(mistake, Mistake)
    assert hint in mistake.reply


WORDS = st.sampled_from(["/perf", *VERBS, *(f"{each}=" for each in OPTIONS), *" \n,`'\"=>"])
COMMENTS = st.lists(WORDS | st.text(max_size=4), max_size=12).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(COMMENTS)
def test_no_comment_crashes_the_parser_and_a_quoted_one_is_never_a_command(body):
    body = "/perf " + body.replace("\r", "")
    assert parse_comment(body) == parse_comment(body.replace("\n", "\r\n"))
    assert parse_comment("> " + body.replace("\n", "\n> ")) is None


def test_the_manual_lists_what_the_parser_knows():
    manual = (ROOT / "docs" / "commands.md").read_text()
    for verb in VERBS.values():
        assert f"| `/perf {verb.usage}` | {verb.meaning} |" in manual
    for name, option in OPTIONS.items():
        assert f"| `{name}={option.value}` | {option.meaning} |" in manual
