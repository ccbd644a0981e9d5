"""Rule 1 on single findings, through `classify`."""

import json

import pytest

from anu_watcher.reviewers import formats
from tests.support.sandbox import MICRO, ROOT, UNSAFE, codes, fake_token, gemini

FIXTURES = ROOT / "fixtures/findings.jsonl"


def classify(box, *findings, status=0):
    lines = (f if isinstance(f, str) else json.dumps({"id": n, "path": "app.py"} | f) for n, f in enumerate(findings))
    result = box.cli("classify", "-", "--expected", "**", stdin="\n".join(lines), status=status)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_the_labelled_fixtures_are_classified_as_labelled(box):
    lines = FIXTURES.read_text().splitlines()
    verdicts, _ = classify(box, *lines)
    expected = {each["id"]: each["label"] != "micro" for each in map(json.loads, lines)}
    assert {verdict["id"]: verdict["classification"] == "CHAIR_REQUIRED" for verdict in verdicts} == expected


@pytest.mark.parametrize(
    ("reviewer", "body", "severity"),
    [
        (
            "gemini",
            gemini("Say why.", "high") + "\n<details><summary>References</summary>\n\nNo injection\n</details>",
            "high",
        ),
        (
            "coderabbit",
            "_⚠️ Potential issue_ | _🟠 Major_\n\n<details>\n<summary>🧩 Analysis chain</summary>\n\n"
            "````sh\nsudo x\n````\n\n</details>\n\n**Say why.**\n\n<!-- a\n\nb -->",
            "high",
        ),
        (
            "codex",
            "**<sub><sub>![P2 Badge](https://x/P2)</sub></sub>  Say why.**\n\nUseful? React with 👍 / 👎.",
            "medium",
        ),
        (
            "cursor",
            "### Say why.\n\n<!-- **Low Severity** -->\n\n<!-- LOCATIONS START\na.py#L1\nLOCATIONS END -->",
            "low",
        ),
        ("copilot", "Say why.", None),
    ],
)
def test_each_bot_is_read_without_its_boilerplate(reviewer, body, severity):
    reading = formats.read(body + "\n\n```suggestion\nx = 1\n```", reviewer)
    assert reading == formats.Reading(severity, reading.needs_severity, False, "Say why.", ("x = 1\n",), (), ())


def test_only_a_reviewer_that_always_rates_needs_a_severity(box):
    box.configure(reviewers=[{"login": "house-bot[bot]", "id": 5}])
    reviewers = ["copilot", "coderabbitai[bot]", "house-bot", "gemini-code-assist", "cursor", None]
    verdicts, _ = classify(box, *({"body": "Off by one.", "reviewer": name} for name in reviewers))
    assert [codes(verdict) for verdict in verdicts] == [set()] * 3 + [{"severity"}] * 3


def test_a_verdict_quotes_what_decided_it_with_secrets_masked(box):
    body = gemini(f"Nice work. The token {fake_token()} is printed to the log.")
    [verdict], _ = classify(box, {"body": body})
    assert "“The token [secret] is printed to the log.”" in [r["detail"].partition(": ")[2] for r in verdict["reasons"]]


def test_a_bad_line_is_reported_by_number_and_stops_no_other(box):
    too_long = {"body": "x" * 65_537}
    verdicts, errors = classify(
        box, {"body": MICRO}, "{oops", "", {"path": None}, too_long, "1" * 2**21, {"body": UNSAFE}, status=2
    )
    assert [verdict["id"] for verdict in verdicts] == ["0", "6"]
    assert [line.split(": ")[1] for line in errors.splitlines()] == ["line 2", "line 4", "line 5", "line 6"]


def test_a_site_extends_and_replaces_cues(box):
    cues = '[concepts.ours]\ncues = ["ledger > @alter_last"]\n[concepts.exploitable_weakness]\nreplace = true\n'
    (box.root / "cues.toml").write_text(cues)
    box.configure(findings={"cues": "cues.toml"})
    verdicts, _ = classify(box, {"body": gemini("Ledger 행을 변경해 주세요.")}, {"body": UNSAFE})
    assert [codes(verdict) for verdict in verdicts] == [{"critical7"}, set()]
    (box.root / "cues.toml").write_text(cues.replace("@alter_last", "@nothing"))
    assert "concepts.ours" in classify(box, status=2)[1]


@pytest.mark.parametrize(
    ("answer", "verdict", "status"), [("CHAIR_REQUIRED", "CHAIR_REQUIRED", 0), ("?", "UNKNOWN", 3)]
)
def test_classify_asks_the_second_opinion_too(box, answer, verdict, status):
    box.configure(findings={"second_opinion": ["echo", json.dumps({"classification": answer})]})
    assert classify(box, {"body": MICRO}, status=status)[0][0]["classification"] == verdict
