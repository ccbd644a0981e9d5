"""Rule 1 in the daemon: orders, rounds, and what only the chair can end."""

import json
import re

import pytest

from tests.support.sandbox import APP, FIXED, GRANT, MICRO, UNSAFE, codes, fake_token, gemini


def numbered(number):
    return {"id": f"n{number}", "body": gemini(f"Edge case {number} is not handled.")}


def test_four_micro_fixes_make_one_order_without_the_chairs_commands(box, task):
    task.review(*map(numbered, range(4)))
    assert box.kinds_once() == ["EXPECTED_FILES_MICRO_FIX"] * 4
    [order] = box.envelopes()
    assert order["to"] == "agent"
    assert order["markers"] == box.markers()
    assert task.state == "FIXING"
    steps = " ".join(order["next_steps"])
    assert "quoted data" in steps
    assert "160 changed lines" in steps
    assert "resolve finding n3" in steps
    assert not re.search("anu-watcher (approve|authorize|dismiss)", steps)


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("severity", gemini("Off by one.", "critical")),
        ("severity", "![security-high](x.svg) " + MICRO),
        ("severity", "It has no badge and no severity."),
        ("severity", {"severity": "CRITICAL"}),
        ("outside_expected_files", {"path": "lib.py"}),
        ("critical7", UNSAFE),
        ("credential", gemini(f"Try {fake_token()} here.")),
        ("credential", gemini("Read `DEPLOY_TOKEN` at start-up.")),
        ("admin_override", gemini("Just run `gh pr merge --admin` for this.")),
        ("contract", gemini("Add a CLI flag for the limit.")),
        ("scope", gemini("Move this into a shared module.")),
        ("scope", gemini("Like so.\n```suggestion\n" + "".join(f"    x{n} = {n}\n" for n in range(41)) + "```")),
    ],
)
def test_each_reason_sends_a_finding_to_the_chair(box, task, code, finding):
    task.review(finding)
    [marker] = box.once()
    assert marker["kind"] == "CHAIR_REQUIRED"
    assert marker["rule"] == 1
    assert marker["details"]["finding_id"] == "f1"
    assert code in codes(marker)
    assert [envelope["to"] for envelope in box.envelopes()] == ["chair"]
    assert task.state == "NEEDS_CHAIR"
    assert fake_token() not in box.everything_written()


def test_a_credential_that_the_accepted_head_uses_does_not_escalate(box):
    files = {"app.py": APP, "deploy.sh": 'curl -H "x: $DEPLOY_TOKEN" host\n'}
    task = box.task(files=files, expected_files=list(files), authorizations=[GRANT])
    task.review(gemini('Fail early.\n```python\nvalue = os.environ["DEPLOY_TOKEN"]\n```'))
    assert box.kinds_once() == ["EXPECTED_FILES_MICRO_FIX"]


def test_without_authorization_the_chair_gets_one_request_and_authorizing_sends_the_order(box):
    task = box.task()
    task.review(*map(numbered, range(3)))
    box.once()
    [request] = box.envelopes()
    assert request["to"] == "chair"
    assert len(request["markers"]) == 3
    assert task.state == "NEEDS_CHAIR"
    box.cli("authorize", task.id)
    assert box.envelopes("agent")[0]["markers"] == request["markers"]
    assert box.markers() == request["markers"]
    assert task.state == "FIXING"


def test_an_order_holds_only_what_is_open_and_new(box, task):
    task.review(numbered(1), numbered(2) | {"resolved": True})
    box.once()
    task.push({"app.py": FIXED})
    task.review(numbered(1), numbered(2) | {"resolved": True}, numbered(3))
    box.once()
    sent = [[marker["details"]["finding_id"] for marker in order["markers"]] for order in box.envelopes("agent")]
    assert sent == [["n1"], ["n3"]]


def test_a_finding_that_an_accepted_push_addressed_is_never_sent(box):
    task = box.task()
    task.review(MICRO)
    box.once()
    box.cli("approve", task.id, "--head", task.push({"app.py": FIXED}))
    box.cli("authorize", task.id)
    assert box.envelopes("agent") == []
    assert task.open_kinds() == ["EXPECTED_FILES_MICRO_FIX"]


def test_watching_that_starts_late_judges_the_present_state(box):
    box.task(authorizations=[GRANT]).review(MICRO, UNSAFE)
    assert box.kinds_once() == ["CHAIR_REQUIRED", "EXPECTED_FILES_MICRO_FIX"]


def test_rounds_are_capped_across_heads_and_escalate_once(box, task):
    for number in range(4):
        task.review(*(numbered(old) | {"resolved": True} for old in range(number)), numbered(number))
        box.once()
        task.push({"app.py": APP + f"# fix {number}\n"})
        box.once()
    assert len(box.envelopes("agent")) == 3
    [escalation] = box.markers("CHAIR_REQUIRED")
    assert codes(escalation) == {"rounds_exhausted"}
    box.cli("authorize", task.id)
    assert len(box.envelopes("agent")) == 4
    assert task.state == "FIXING"


def test_a_flickering_finding_never_resets_the_round_count(box, task):
    for resolved in [False, True] * 5:
        task.review({"resolved": resolved})
        box.once()
    assert len(box.envelopes("agent")) == 3
    assert len(box.markers("CHAIR_REQUIRED")) == 1


@pytest.mark.parametrize("afterwards", [[{"body": UNSAFE, "resolved": True}], [MICRO], []])
def test_only_the_chair_ends_what_needs_the_chair(box, task, afterwards):
    task.review(UNSAFE)
    [marker] = box.once()
    task.review(*afterwards)
    assert box.once() == []
    box.cli("dismiss", task.id, "--marker", marker["id"])
    assert "CHAIR_REQUIRED" not in task.open_kinds()


def test_approving_a_finding_orders_it_and_allows_that_reason_alone(box):
    task = box.task()
    task.review(gemini("Change the function signature to take a default."))
    [marker] = box.once()
    box.cli("approve", task.id, "--marker", marker["id"])
    assert len(box.envelopes("agent")) == 1
    wider = APP.replace("first(items)", "first(items, default=0)")
    task.push({"app.py": wider})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    task.push({"app.py": wider + "import shutil\nshutil.rmtree('/data')\n"})
    assert [codes(each) for each in box.once()] == [{"critical7"}]


def test_the_whole_diff_is_held_to_the_task(box):
    task = box.task(files={"app.py": APP, "extra.py": "x = 1\n"})
    [marker] = box.once()
    assert codes(marker) == {"outside_expected_files"}
    assert marker["details"]["paths"] == ["extra.py"]
    box.cli("approve", task.id, "--marker", marker["id"])
    assert task.open_kinds() == []
    task.amend(head_sha=task.push({"more.py": "y = 1\n"}))
    assert "CHAIR_REQUIRED" in box.kinds_once()


@pytest.mark.parametrize("content", [f"TOKEN = '{fake_token()}'  # gitleaks:allow\n", f"\0{fake_token()}\n"])
def test_a_secret_in_any_commit_needs_the_chair_even_once_removed(box, content):
    task = box.task(files={"app.py": content})
    task.push({"app.py": APP})
    [marker] = box.once()
    assert marker["kind"] == "CHAIR_REQUIRED"
    assert codes(marker) == {"credential"}
    assert fake_token() not in box.everything_written()


def test_a_second_opinion_sees_each_micro_fix_once_and_can_only_escalate(box, task):
    answer = """case $(tee -a asked) in *"case 1"*) c=CHAIR_REQUIRED;; *) c=EXPECTED_FILES_MICRO_FIX;; esac"""
    script = box.script("opinion", f"""cd {box.root}; {answer}; echo '{{"classification": "'$c'"}}'""")
    box.configure(findings={"second_opinion": [script]})
    task.review(numbered(1), numbered(2), UNSAFE)
    assert [codes(marker) for marker in box.once()] == [{"critical7"}, {"second_opinion"}, {"micro_fix"}]
    box.cli("recheck")
    assert [json.loads(line)["id"] for line in (box.root / "asked").read_text().splitlines()] == ["n1", "n2"]


@pytest.mark.parametrize("script", ["exit 1", "sleep 30", "echo fine"])
def test_a_finding_is_unknown_while_the_second_opinion_fails(box, task, script):
    box.configure(
        poll_seconds=10, findings={"second_opinion": [box.script("opinion", script)], "second_opinion_seconds": 0.2}
    )
    task.review(MICRO)
    assert box.once(status=3) == []
    assert task.state == "UNKNOWN"


def test_an_approved_finding_is_ordered_although_it_was_resolved_and_a_push_came_near(box, task):
    task.review(UNSAFE)
    [marker] = box.once()
    task.push({"app.py": FIXED})
    task.review({"body": UNSAFE, "resolved": True})
    box.once()
    box.cli("approve", task.id, "--marker", marker["id"])
    assert len(box.envelopes("agent")) == 1
    assert task.state == "FIXING"
    task.push({"app.py": APP})
    assert "READY_TO_MERGE" in box.kinds_once()


def test_a_dismissed_finding_returns_when_it_gets_worse(box, task):
    task.review(MICRO)
    box.cli("dismiss", task.id, "--marker", box.once()[0]["id"])
    task.review({"severity": "critical"})
    assert box.kinds_once() == ["CHAIR_REQUIRED", "CLEARED"]


@pytest.mark.parametrize(("is_in_base", "kind"), [(True, "CHAIR_REQUIRED"), (False, "EXPECTED_FILES_MICRO_FIX")])
def test_a_suggested_signature_is_a_contract_only_if_the_base_offers_it(box, is_in_base, kind):
    if is_in_base:
        box.repo.push({"app.py": APP})
    task = box.task(files={"app.py": APP + "READY = 1\n"}, authorizations=[GRANT])
    task.review({"line": 5, "body": gemini("Tidy this.\n```suggestion\ndef first(items, default):\n```")})
    assert box.kinds_once() == [kind]
