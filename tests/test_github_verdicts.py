"""From a bot's post to the watcher's verdict, through the whole program."""

import pytest

from tests.support import github_bots as bots
from tests.support.github_objects import CODERABBIT, CODEX, COPILOT, CURSOR, GREPTILE
from tests.support.sandbox import FIXED, codes

ONE_FOR_EACH_BOT = [name for name in bots.CLEAN_VERDICTS if "," not in name]


def kinds_by_path(markers):
    return {marker["details"]["path"]: marker["kind"] for marker in markers}


@pytest.mark.parametrize("name", ONE_FOR_EACH_BOT)
def test_an_ordinary_clean_pr_is_ready_with_no_question(box, open_pr, name):
    box.configure(reviewers=[{"login": "claude"}])
    bots.CLEAN_VERDICTS[name](open_pr().pr)
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_grave_labels_go_to_the_chair_and_harmless_ones_to_the_agent(box, open_pr):
    long_fold = bots.fold(f"{bots.icon('search')} Supported by static analysis", "```sh\nsudo rm -rf /data\n```")
    grave = {
        "bold.py": (CODERABBIT, bots.coderabbit_finding("Critical", "bold")),
        "icon.py": (CODERABBIT, bots.coderabbit_finding("Critical", "icon")),
        "unknown.py": (CODERABBIT, bots.coderabbit_finding("Catastrophic", "bold")),
        "marker.py": (CODEX, bots.codex_finding("P1") + "\n\n<!-- codex-security-review-finding:v1 -->"),
        "p0.py": (GREPTILE, bots.greptile_finding("P0")),
    }
    harmless = {
        "category.py": (CODERABBIT, bots.coderabbit_finding("Minor", "bold", "🗄️ Data Integrity & Integration")),
        "fold.py": (CODERABBIT, f"{bots.coderabbit_finding('Minor', 'icon')}\n\n{long_fold}"),
    }
    task = open_pr(expected_files=["*.py"])
    for path, (author, body) in (grave | harmless).items():
        task.pr.thread(body, path, author=author)
    expected = dict.fromkeys(grave, "CHAIR_REQUIRED") | dict.fromkeys(harmless, "EXPECTED_FILES_MICRO_FIX")
    assert kinds_by_path(box.once()) == expected


def test_findings_without_threads_are_classified(box, open_pr):
    pr = open_pr().pr
    pr.review(bots.copilot_missed(), COPILOT)
    pr.comment(bots.codex_review(pr.head, bots.codex_finding("P0")), CODEX)
    assert box.kinds_once() == ["CHAIR_REQUIRED", "EXPECTED_FILES_MICRO_FIX"]


def test_a_review_in_a_new_layout_costs_a_question(box, open_pr):
    open_pr().pr.review(bots.fold("Major comments (1)", f"In app.py: {bots.TEXT}"), CODERABBIT, ago=600)
    [marker] = box.once()
    assert marker["kind"] == "CHAIR_REQUIRED"
    assert "announces 1 finding" in marker["reasons"][0]["detail"]


def test_a_review_in_progress_is_waited_for_in_silence(box, open_pr):
    pr = open_pr().pr
    walkthrough = pr.comment(bots.coderabbit_walkthrough(section="review in progress"), CODERABBIT)
    assert box.once() == []
    pr.edit(walkthrough, bots.coderabbit_walkthrough(pr.head), CODERABBIT)
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_shutdown_notice_means_nothing_while_another_bot_reviews(box, open_pr):
    pr = open_pr().pr
    pr.comment("> [!CAUTION]\n> The consumer edition has been sunset.")
    pr.comment(bots.codex_summary(pr.head, status="running"), CODEX)
    assert box.once() == []


def test_a_rate_limit_behind_a_banner_is_told_to_the_chair(box, open_pr):
    task = open_pr()
    walkthrough = task.pr.comment(bots.coderabbit_walkthrough(task.head), CODERABBIT)
    box.once()
    limited = bots.coderabbit_walkthrough(task.head, "rate limited")
    task.push({"app.py": FIXED})
    task.pr.edit(walkthrough, limited, CODERABBIT)
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED", "STALLED"]
    assert "Rate limited" in task.markers("STALLED")[0]["reasons"][0]["detail"]


def test_another_automations_approval_is_no_review(box, open_pr):
    open_pr().pr.review("Approved: the risk is small.", CURSOR, "APPROVED")
    assert box.once() == []


def test_a_review_bots_green_status_alone_is_not_ready(box, open_pr):
    pr = open_pr().pr
    pr.review()
    pr.checks = None
    pr.status("CodeRabbit", "SUCCESS", CODERABBIT)
    assert box.once() == []


def test_a_pr_is_ready_once_its_required_check_has_passed_beside_a_cancelled_run(box, open_pr):
    pr = open_pr().pr
    pr.review()
    pr.repository.required_checks = ["build"]
    assert box.once() == []
    pr.check_run("build", "CANCELLED")
    pr.check_run("build", "SUCCESS")
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_copilots_stated_severity_reaches_the_marker(box, open_pr):
    open_pr().pr.thread(bots.TEXT, author=COPILOT, severity="HIGH")
    [marker] = box.once()
    assert marker["details"]["severity"] == "high"


def test_a_reviewer_with_a_new_id_must_rate_as_its_format_does(box, open_pr):
    box.configure(reviewers=[{"login": "Greptile-Apps[bot]", "id": 1}])
    open_pr().pr.thread(bots.TEXT, author=GREPTILE | {"databaseId": 1})
    assert [codes(marker) for marker in box.once()] == [{"severity"}]
