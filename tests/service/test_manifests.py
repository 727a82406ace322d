"""Whose manifests reach the fetch step. tests/measure/test_manifests.py has what it then does."""

import pytest

from tests.service.projects import report, toy_config

FIRST_KEY = 'manifests = "size.lock"'
BOTH_KEYS = f"{FIRST_KEY}\nmanifests_from_forks = true"
LOCKED = {"size.lock": "1000", "build.sh": "cp ../fetched/size ."}
EMITS_WHAT_WAS_FETCHED = {"compiler.sh": 'head -c $(cat "${0%/*}/size") /dev/zero > "$1"\n'}
DOUBLED = EMITS_WHAT_WAS_FETCHED | {"size.lock": "2000"}


def config(keys):
    fetch = f'[fetch]\nrun = "cp size.lock {{fetched}}/size"\n{keys}\n'
    return toy_config('forks = "always"\ncomment = "always"', fetch)


def set_up(project, keys):
    project.git.commit("Fetch", LOCKED | {".phasewatch.toml": config(keys)})
    return project


@pytest.mark.parametrize(
    ("keys", "fork", "is_taken"),
    [
        ("", False, False),
        (FIRST_KEY, False, True),
        (FIRST_KEY, True, False),
        (BOTH_KEYS, True, True),
    ],
)
def test_a_branch_needs_one_key_and_a_fork_both(bot, project, keys, fork, is_taken):
    pull = set_up(project, keys).open(files=DOUBLED, fork=fork)
    bot.settle()
    assert ("+100.00%" in report(pull)) == is_taken
    assert ("new dependencies were not fetched" in report(pull)) == (fork and not is_taken)


@pytest.mark.parametrize(("keys", "fork"), [("", False), (FIRST_KEY, True)])
def test_neither_perf_nor_the_heads_config_turns_it_on(bot, github, project, keys, fork):
    files = DOUBLED | {".phasewatch.toml": config(BOTH_KEYS)}
    pull = set_up(project, keys).open(files=files, fork=fork)
    bot.settle()
    github.clock_ahead_s += 5
    github.comment(pull, "/perf run config=head")
    bot.settle()
    assert bot.states(pull) == ["done", "done"]
    [emitted] = [each for each in bot.comparison(pull)["rows"] if each["workload"]]
    assert emitted["head"] == 1000
