"""Rule 1 on single findings, through `classify`."""

import json

import pytest

from anu_watcher.reviewers import formats
from anu_watcher.sources.cue_files import WEIGHTS
from benchmarks.classifier import tally
from tests.support.sandbox import MICRO, ROOT, UNSAFE, codes, fake_token, gemini

# No cue decides this one; only the scorer does.
SUBTLE = "The handler loads the note by its id alone, so any member can read somebody else's."
ROUTINE = (
    "The import is unused. Extract the magic number into a named constant for readability. The docstring has a typo. "
    "An empty list raises an error and crashes the loop. The type annotation is redundant. This re-renders on every "
    "keystroke, which is inefficient. The button lacks an accessible label. Simplify the duplicated branches with a "
    "private helper. The timer is never cleared on unmount. The log message is misleading. Compile the regex once."
)
FOREIGN = "A consulta é montada com a entrada do usuário, o que permite que qualquer pessoa leia a tabela inteira."


def classify(box, *findings, status=0):
    lines = (f if isinstance(f, str) else json.dumps({"id": n, "path": "app.py"} | f) for n, f in enumerate(findings))
    result = box.cli("classify", "-", "--expected", "**", stdin="\n".join(lines), status=status)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_the_labelled_fixtures_are_classified_as_labelled(box):
    lines = (ROOT / "fixtures/findings.jsonl").read_text().splitlines()
    verdicts, _ = classify(box, *lines)
    expected = {each["id"]: each["label"] != "micro" for each in map(json.loads, lines)}
    wrong = [each["id"] for each in verdicts if (each["classification"] == "CHAIR_REQUIRED") != expected[each["id"]]]
    assert (len(verdicts), wrong) == (len(lines), ["f053"])  # a known miss: a stored format, changed in plain words


def test_most_unseen_findings_are_classified_as_labelled(box):
    lines, floors = (ROOT / "fixtures/unseen.jsonl").read_text().splitlines(), (0.9, 0.85, 0.85)
    tallies = tally([json.loads(line)["label"] for line in lines], classify(box, *lines)[0])
    assert all(right >= floor * total for (right, total), floor in zip(tallies.values(), floors, strict=True)), tallies


def test_the_shipped_weights_are_those_that_make_train_gives():
    from training.fit import fit

    shipped, fitted = json.loads(WEIGHTS.read_text()), fit()
    assert shipped.keys() == fitted.keys()
    for head, weights in fitted.items():  # another processor may round a little differently
        assert max(abs(weights.get(name, 0) - shipped[head].get(name, 0)) for name in weights | shipped[head]) <= 3


@pytest.mark.parametrize("before", ["", ROUTINE], ids=["alone", "after routine talk"])
def test_a_flaw_told_only_by_its_mechanism_is_caught_and_quoted(box, before):
    [verdict], _ = classify(box, {"body": gemini(f"{before} The tests pass. Nice work. Thanks. {SUBTLE}")})
    assert [(r["code"], r["detail"]) for r in verdict["reasons"]] == [
        ("critical7", f"authentication or permission: “{SUBTLE}”")
    ]


def test_a_comment_in_an_unknown_language_is_never_a_micro_fix(box):
    known = [
        "빈 목록이면 여기서 예외가 발생하므로 먼저 확인해 주세요.",
        "空のリストでは例外になります。",
        "列表为空时这里会抛出异常。",
    ]
    unknown = [FOREIGN, "Пароль записывается в лог в открытом виде, уберите его из `logger.info(entry)`."]
    verdicts, _ = classify(box, *({"body": gemini(text)} for text in known + unknown))
    assert [codes(verdict) for verdict in verdicts] == [set()] * 3 + [{"language"}] * 2


def test_replacing_a_concept_takes_it_from_the_scorer_too(box):
    cues = "[concepts.authentication_or_permission]\nreplace = true\n[concepts.other_language]\nreplace = true\n"
    (box.root / "cues.toml").write_text(cues)
    box.configure(findings={"cues": "cues.toml"})
    verdicts, _ = classify(box, {"body": gemini(SUBTLE)}, {"body": gemini(FOREIGN)})
    assert [verdict["reasons"] for verdict in verdicts] == [[], []]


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
    verdicts, _ = classify(box, {"body": gemini("Ledger 행을 변경해 주세요.")}, {"body": gemini("This allows XSS.")})
    assert [codes(verdict) for verdict in verdicts] == [{"critical7"}, set()]
    (box.root / "cues.toml").write_text(cues.replace("@alter_last", "@nothing"))
    assert "concepts.ours" in classify(box, status=2)[1]


def test_an_extended_concept_keeps_its_reason_and_cues_match_whole_words_and_identifiers(box):
    (box.root / "cues.toml").write_text('[concepts.admin_override]\ncues = ["zebraStripe", "clé"]\n')
    box.configure(findings={"cues": "cues.toml"})
    bodies = ["Typo in `zebraStripe`.", "Typo in clé.", "Typo in clémence."]
    verdicts, _ = classify(box, *({"path": "tests/test_a.py", "body": gemini(body)} for body in bodies))
    assert [codes(verdict) for verdict in verdicts] == [{"admin_override"}, {"admin_override"}, set()]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('cues = ["ledger > @nothing"]', "no group of words"),
        ('cues = ["ledger* row"]', "may only end the phrase"),
        ('cues = ["ledger+row"]', "spaced +"),
        ('cues = ["ledger > !row"]', "only after a +"),
        ('cues = ["{ledger,row"]', "unclosed brace"),
        ('cues = [""]', "empty term"),
        ('added = [["PHI_", ""]]', "lower case"),
        ("replace = true", "no shipped concept"),
    ],
)
def test_a_cue_that_could_never_work_is_refused(box, line, said):
    (box.root / "cues.toml").write_text(f"[concepts.ours]\n{line}\n")
    box.configure(findings={"cues": "cues.toml"})
    assert said in classify(box, status=2)[1]


def test_a_plain_critical7_flaw_is_named_although_more_is_said_of_the_contract(box):
    body = f"{SUBTLE} Rename the public function, change the response schema, and update all callers."
    assert codes(classify(box, {"body": gemini(body)})[0][0]) == {"critical7"}


@pytest.mark.parametrize(
    ("answer", "verdict", "status"), [("CHAIR_REQUIRED", "CHAIR_REQUIRED", 0), ("?", "UNKNOWN", 3)]
)
def test_classify_asks_the_second_opinion_too(box, answer, verdict, status):
    box.configure(findings={"second_opinion": ["echo", json.dumps({"classification": answer})]})
    assert classify(box, {"body": MICRO}, status=status)[0][0]["classification"] == verdict
