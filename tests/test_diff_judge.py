"""The diff judge, on really pushed changes."""

import tomllib

from tests.support.sandbox import GRANT, ROOT, Repo, codes, fake_token

DIFFS = tomllib.loads((ROOT / "fixtures/diffs.toml").read_text().replace("@GITHUB_TOKEN_VALUE@", fake_token()))["diff"]


def test_every_unsafe_push_is_stopped_and_every_harmless_one_advances(box):
    repo, tasks = Repo(box.root, "app"), {}
    for number, diff in enumerate(DIFFS):
        task = box.task(f"t{number}", {diff["path"]: diff["before"]}, repo, pushed=False)
        task.hand_off(expected_files=[diff["path"]], head_sha=task.head, authorizations=[GRANT])
        task.commit({diff["path"]: diff["after"]})
        tasks[diff["name"]] = task
    repo.git("push", "--all", "origin")
    box.once()

    refused = {marker["task_id"]: codes(marker) for marker in box.markers("HEAD_ADVANCE_UNAUTHORIZED")}
    for diff in DIFFS:
        task = tasks[diff["name"]]
        assert task.authorities == ["EXCEPTIONAL_OWNER_TRIGGER"] * ("reason" not in diff), diff["name"]
        assert "reason" not in diff or diff["reason"] in refused[task.id], diff["name"]
    assert fake_token() not in box.everything_written()
