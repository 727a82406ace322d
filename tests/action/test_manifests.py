import pytest

from tests.action.test_pull_requests import measured
from tests.service.test_manifests import BOTH_KEYS, DOUBLED, FIRST_KEY, set_up


@pytest.mark.parametrize(
    ("keys", "source", "is_taken"),
    [
        (FIRST_KEY, "branch", True),
        (FIRST_KEY, "fork", False),
        (FIRST_KEY, "queue", False),
        (BOTH_KEYS, "queue", True),
    ],
)
def test_forks_and_the_merge_queue_need_the_second_key(
    runner, github, project, keys, source, is_taken
):
    pull = set_up(project, keys).open(files=DOUBLED, fork=source == "fork")
    if source == "queue":
        github.merge_queue(pull, pull.head_sha)
    job = measured(runner)
    assert (job.outputs["headline"] == "1 regression") == is_taken
    assert ("manifests_from_forks" in job.summary) != is_taken
