from tests.service.bot import on_the_embedded_bot
from tests.service.projects import report


@on_the_embedded_bot
def test_a_sha256_repository_gets_its_comment_and_its_history(sha256, bot, project):
    pull, landed = project.open(2000), project.land(900)
    bot.settle()
    assert len(landed) == 64
    assert "+100.00%" in report(pull)
    assert landed in [each["sha"] for each in project.history()]
