from tests.service.bot import Bot
from tests.service.history_tools import call, new_token


def test_pushes_to_the_default_branch_feed_a_server(
    runner, github, project, tmp_path, tools_folder
):
    (tmp_path / "server").mkdir()
    with Bot(tmp_path / "server", tools=tools_folder) as server:
        server.serve()
        token = new_token(server, project.name)
        inputs = {"server": server.url, "server-token": token}
        sha = project.land(700)
        [job] = runner.run(**inputs).jobs.values()
        assert "Uploaded" in job.log, job.log
        github.announce_push(project.repository, project.change(900), ref="refs/heads/other")
        runner.run(**inputs)
        path = f"/repos/{project.name}/history?workload=emit&metric=size"
        items = call(server, "GET", path, token).json()["items"]
        assert [(each["sha"], each["value"]) for each in items] == [(sha, 700)]
        assert call(server, "GET", path).status_code == 404

        project.repository.private = False
        project.land(800)
        runner.run(**inputs)
        assert call(server, "GET", path).ok
