"""`classify`, a site's own cues, training, and findings that are read beside their repository."""

import json
from dataclasses import replace

import pytest

from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.finding import Finding
from anu_watcher.model.scope import Scope
from anu_watcher.sources.classification import Checkouts, Classifier
from anu_watcher.sources.cue_files import WEIGHTS
from anu_watcher.system.git import Git
from tests.rules.test_finding_classifier import ADD_A_TEST, SUBTLE
from tests.support.sandbox import APP, MICRO, ROOT, UNSAFE, codes, fake_token, gemini
from training.examples import REAL, as_read, classifier_with, real_examples, shipped_cue_files, written_examples
from training.fit import fit, folds
from training.validation import tally, trials

UNSEEN = real_examples(ROOT / "fixtures/unseen.jsonl")
FOREIGN = "A consulta é montada com a entrada do usuário, o que permite que qualquer pessoa leia a tabela inteira."
SITE_CUES = """
[words]
money = ["loyalty point*"]

[concepts.ours]
cues = ["ledger > @alter_last", "diagnos* + @exposed", "zebra + @money"]
added = [["phi_", 'phi_\\w+']]

[concepts.admin_override]
cues = ["zebraStripe", "clé"]

[concepts.exploitable_weakness]
replace = true

[concepts.authentication_or_permission]
replace = true

[concepts.other_language]
replace = true
"""


def run(box, *findings, expected="**", status=0):
    """A finding is a line of text, or the keys that it has beside an id and a path."""
    lines = [
        finding if isinstance(finding, str) else json.dumps({"id": number, "path": "app.py"} | finding)
        for number, finding in enumerate(findings)
    ]
    return box.cli("classify", "-", "--expected", expected, stdin="\n".join(lines), status=status)


def classify(box, *findings, **options):
    return [json.loads(line) for line in run(box, *findings, **options).stdout.splitlines()]


@pytest.fixture(scope="module")
def site_cues(tmp_path_factory):
    """One file for all its tests, so that it is compiled once."""
    path = tmp_path_factory.mktemp("site") / "cues.toml"
    path.write_text(SITE_CUES)
    return str(path)


def test_a_verdict_quotes_what_decided_it_with_secrets_masked(box):
    [verdict] = classify(box, {"body": gemini(f"Nice work. The token {fake_token()} is printed to the log.")})
    quotes = [reason["detail"].partition(": ")[2] for reason in verdict["reasons"]]
    assert "“The token [secret] is printed to the log.”" in quotes


def test_a_finding_outside_the_expected_files_is_the_chairs(box):
    [verdict] = classify(box, {"body": MICRO}, expected="src/**")
    assert codes(verdict) == {"outside_expected_files"}


@pytest.mark.parametrize(
    "finding", [{"path": "tests/x.py", "body": MICRO}, {"body": gemini(ADD_A_TEST)}], ids=["on one", "reaching one"]
)
def test_always_expected_files_count_as_expected(box, finding):
    box.configure(findings={"always_expected": ["tests"]})
    [verdict] = classify(box, finding, expected="app.py")
    assert verdict["classification"] == "EXPECTED_FILES_MICRO_FIX"


def test_a_bad_line_is_reported_by_number_and_stops_no_other(box):
    too_long = {"body": "x" * 65_537}
    result = run(box, {"body": MICRO}, "{oops", "", {"path": None}, too_long, "1" * 2**21, {"body": UNSAFE}, status=2)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["0", "6"]
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["line 2", "line 4", "line 5", "line 6"]


@pytest.mark.parametrize(
    ("answer", "classification", "status"), [("CHAIR_REQUIRED", "CHAIR_REQUIRED", 0), ("?", "UNKNOWN", 3)]
)
def test_classify_asks_the_second_opinion_too(box, answer, classification, status):
    box.configure(findings={"second_opinion": ["echo", json.dumps({"classification": answer})]})
    [verdict] = classify(box, {"body": MICRO}, status=status)
    assert verdict["classification"] == classification


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        pytest.param("app.py", "Ledger 행을 변경해 주세요.", {"critical7"}, id="a new concept"),
        pytest.param("app.py", "Typo in the zebra loyalty points.", {"critical7"}, id="an extended group"),
        pytest.param("app.py", "Shorter:\n\n```suggestion\nprint(phi_name)\n```", {"critical7"}, id="a code sign"),
        pytest.param("app.py", "This allows XSS.", set(), id="a replaced concept's cues"),
        pytest.param("app.py", SUBTLE, set(), id="a replaced concept's scoring"),
        pytest.param("app.py", FOREIGN, set(), id="a further language"),
        pytest.param("tests/test_a.py", "Typo in clé.", {"admin_override"}, id="an extended concept keeps its keys"),
        pytest.param("tests/test_a.py", "Typo in `zebraStripe`.", {"admin_override"}, id="an identifier"),
        pytest.param("app.py", "Typo in clémence.", set(), id="only whole words"),
    ],
)
def test_a_site_extends_and_replaces_cues(box, site_cues, path, text, expected):
    box.configure(findings={"cues": site_cues})
    [verdict] = classify(box, {"path": path, "body": gemini(text)})
    assert codes(verdict) == expected


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            'cues = ["ledger > @nothing"]',
            "concepts.ours: the cue 'ledger > @nothing' names @nothing, which is no group",
        ),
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
    assert said in run(box, status=2).stderr


@pytest.mark.parametrize("group", ["critical7 stopped", "all chair findings stopped", "micro passed"])
def test_most_unseen_findings_are_classified_as_labelled(group):
    right, total = tally(trials(Classifier.of(Config()), UNSEEN))[group]
    assert right >= 0.85 * total


def test_each_shipped_concept_with_hints_has_weights_for_them():
    hinted = {name for file in shipped_cue_files() for name, concept in file.concepts.items() if concept.strong_hints}
    features = {feature for table in json.loads(WEIGHTS.read_text()).values() for feature in table}
    assert {name for name in hinted if f"$strong {name} 1" not in features} == set()


@pytest.fixture(scope="module")
def sample():
    """A ninth of the model-written findings. The English files stand in for real repositories."""
    examples = written_examples()[::9]
    return [replace(example, origin=REAL) if example.origin == "en" else example for example in examples]


def test_training_gives_weights_that_tell_unseen_findings_apart(sample):
    cue_files = shipped_cue_files()
    weights = json.loads(json.dumps(fit(as_read(sample, cue_files))))
    shares = [right / total for right, total in tally(trials(classifier_with(cue_files, weights), UNSEEN)).values()]
    assert min(shares) > 2 / 3


def test_cross_validation_holds_each_repository_out_once_and_whole(sample):
    held_out = [
        {example.group for example, is_out in zip(sample, fold, strict=True) if is_out} for fold in folds(sample, 5)
    ]
    assert sorted(group for groups in held_out for group in groups) == sorted({example.group for example in sample})


def test_training_refuses_findings_that_name_no_repositories():
    with pytest.raises(InputError, match="at least 5 repositories"):
        folds(UNSEEN, 5)


def test_training_names_a_line_without_a_label(tmp_path):
    path = tmp_path / "labelled.jsonl"
    path.write_text(json.dumps({"id": "1", "path": "app.py", "body": MICRO}))
    with pytest.raises(InputError, match="line 1: label"):
        real_examples(path)


LIBRARY = '[project]\nname = "app"\n[build-system]\nrequires = ["hatchling"]\n'
RENAME = gemini("The name is vague.\n\n```suggestion\ndef first_item(items):\n```")


def reasons_in_repository(box, body, base_files, pr_files):
    """For a finding on the line of app.py that defines `first`."""
    fork_point = box.repo.commit(base_files)
    head = box.repo.commit(pr_files)
    finding = Finding("1", "1", "file", None, "app.py", body, lines=(5, 5))
    code = Checkouts(Git(box.repo.folder / ".git", "app"), head, head, fork_point)
    _, reasons = Classifier.of(Config()).classify(finding, Scope(expected=("app.py",)), code)
    return reasons


def test_renaming_a_function_that_the_pull_request_brought_in_is_a_micro_fix(box):
    assert reasons_in_repository(box, RENAME, {"pyproject.toml": LIBRARY}, {"app.py": APP}) == []


def test_renaming_a_function_that_the_base_offers_is_the_chairs(box):
    reasons = reasons_in_repository(box, RENAME, {"pyproject.toml": LIBRARY, "app.py": APP}, {"other.py": "x = 1\n"})
    assert {reason.code for reason in reasons} == {"contract"}


def test_a_new_credential_in_the_prose_is_named_with_its_tier(box):
    [reason] = reasons_in_repository(box, gemini("Fix the typo, as in `MAILER_API_KEY`."), {}, {"app.py": APP})
    assert (reason.concern, reason.tier) == ("MAILER_API_KEY", "NET_NEW")


@pytest.mark.parametrize(("also_expected", "code"), [("tests/", "micro_fix"), ("docs/", "scope")])
def test_the_daemon_orders_a_test_only_where_tests_are_expected(box, task, also_expected, code):
    task.amend(expected_files=["app.py", also_expected])
    box.once()
    task.review(gemini(ADD_A_TEST))
    assert [codes(marker) for marker in box.once()] == [{code}]
