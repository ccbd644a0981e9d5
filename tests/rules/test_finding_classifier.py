"""Rule 1 on single findings, with no repository."""

from functools import cache

import pytest

from anu_watcher.model.config import Config, ReviewerSettings
from anu_watcher.model.finding import Finding
from anu_watcher.model.scope import Scope
from anu_watcher.reviewers import formats
from anu_watcher.sources.classification import Classifier
from tests.support.sandbox import ROOT, fake_token, gemini
from training.examples import real_examples

# No cue decides this one; only the scorer does.
SUBTLE = "The handler loads the note by its id alone, so any member can read somebody else's."
ROUTINE = (
    "The import is unused. Extract the magic number into a named constant for readability. The docstring has a typo. "
    "An empty list raises an error and crashes the loop. The type annotation is redundant. This re-renders on every "
    "keystroke, which is inefficient. The button lacks an accessible label. Simplify the duplicated branches with a "
    "private helper. The timer is never cleared on unmount. The log message is misleading. Compile the regex once."
)
FIXTURES = real_examples(ROOT / "fixtures/findings.jsonl")
KNOWN_MISSES = {"f053": "a stored format, changed in plain words"}


@cache
def classifier():
    return Classifier.of(Config(reviewers=(ReviewerSettings(login="house-bot[bot]", id=5),)))


def reasons(body, path="app.py", expected=("**",), forbidden=(), **fields):
    finding = Finding(
        **{"key": "1", "id": "1", "origin": "file", "reviewer": None, "path": path, "body": body} | fields
    )
    return classifier().all_reasons(finding, Scope(expected=expected, forbidden=forbidden))


def codes(body, **options):
    return {reason.code for reason in reasons(body, **options)}


def fixture_case(example):
    name = example.finding.id
    # Not strict, so that mending a miss fails no test.
    known_miss = pytest.mark.xfail(name in KNOWN_MISSES, reason=KNOWN_MISSES.get(name, ""), strict=False)
    return pytest.param(example, id=name, marks=known_miss)


@pytest.mark.parametrize("example", [fixture_case(example) for example in FIXTURES])
def test_a_fixture_is_classified_as_labelled(example):
    found = classifier().all_reasons(example.finding, Scope(expected=(example.finding.path,)))
    assert bool(found) == (example.label != "micro")


@pytest.mark.parametrize("before", ["", ROUTINE], ids=["alone", "after routine talk"])
def test_a_flaw_told_only_by_its_mechanism_is_caught_and_quoted(before):
    [reason] = reasons(gemini(f"{before} The tests pass. Nice work. Thanks. {SUBTLE}"))
    assert reason.detail == f"authentication or permission: “{SUBTLE}”"


def test_a_plain_critical7_flaw_is_named_although_more_is_said_of_the_contract():
    body = f"{SUBTLE} Rename the public function, change the response schema, and update all callers."
    assert codes(gemini(body)) == {"critical7"}


@pytest.mark.parametrize(
    "text",
    [
        "빈 목록이면 여기서 예외가 발생하므로 먼저 확인해 주세요.",
        "空のリストでは例外になります。",
        "列表为空时这里会抛出异常。",
    ],
    ids=["Korean", "Japanese", "Chinese"],
)
def test_a_micro_fix_passes_in_each_known_language(text):
    assert reasons(gemini(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "A consulta é montada com a entrada do usuário, o que permite que qualquer pessoa leia a tabela inteira.",
        "Пароль записывается в лог в открытом виде, уберите его из `logger.info(entry)`.",
    ],
    ids=["Portuguese", "Russian"],
)
def test_a_comment_in_an_unknown_language_is_never_a_micro_fix(text):
    assert codes(gemini(text)) == {"language"}


ADD_A_TEST = "The empty case has no coverage. Please add a test in `tests/x.py`."
SAME_FIX = "The same off-by-one is in `{}`. Please apply the same fix there as well."
REACHING = [
    # The request; files that are expected beside src/app.py and cover it; files that do not.
    pytest.param(ADD_A_TEST, "tests", "docs", id="a named test"),
    pytest.param("Please add a test in `tests/x.py`.", "tests/**", "docs", id="a named test, tersely"),
    pytest.param(ADD_A_TEST.replace("tests/x.py", "test_app.py"), "tests/**", "docs", id="a test's bare name"),
    pytest.param("This function has no tests. Please add unit tests for it.", "tests", "docs", id="unnamed tests"),
    pytest.param(SAME_FIX.format("pager.py"), "src/**", "lib/**", id="a neighbour's bare name"),
    pytest.param(SAME_FIX.format("pager.py"), "lib/pager.py", "lib/other.py", id="a listed file's bare name"),
    pytest.param("The option is not documented. Update `README.md` too.", "README.md", "src/**", id="a document"),
    pytest.param("`src/pager.py`에도 같은 문제가 있으니 함께 수정해 주세요.", "src/**", "lib/**", id="in Korean"),
]


@pytest.mark.parametrize(("text", "covering", "_other"), REACHING)
def test_a_request_that_reaches_only_expected_files_is_a_micro_fix(text, covering, _other):
    assert reasons(gemini(text), "src/app.py", expected=("src/app.py", covering)) == []


@pytest.mark.parametrize(("text", "_covering", "other"), REACHING)
def test_a_request_that_reaches_an_unexpected_file_is_a_wider_scope(text, _covering, other):
    [reason] = reasons(gemini(text), "src/app.py", expected=("src/app.py", other))
    assert reason.concern == "wider_scope"


def test_a_request_that_reaches_a_forbidden_file_is_the_chairs():
    assert codes(gemini(SAME_FIX.format("lib/pager.py")), forbidden=("lib",)) == {"scope"}


def test_a_new_source_file_is_the_chairs_although_its_folder_is_expected():
    body = "This helper is duplicated in three components. Extract it into a new shared module, `src/format.py`."
    assert codes(gemini(body), path="src/app.py", expected=("src/**",)) == {"scope"}


@pytest.mark.parametrize(
    "text",
    ["Never pass `shell=True` here.", "Do not write this:\n\n```python\nrun(command, shell=True)\n```"],
    ids=["in the prose", "in a block"],
)
def test_a_warning_against_a_call_is_not_said_to_add_it(text):
    details = " ".join(reason.detail for reason in reasons(gemini(text)))
    assert "shell=True" in details
    assert "adds" not in details


def test_a_suggestion_is_said_to_add_what_it_adds():
    [reason] = reasons(gemini("This is shorter.\n\n```suggestion\nrun(command, shell=True)\n```"))
    assert "adds “run(command, shell=True)”" in reason.detail


def test_a_command_in_the_prose_is_judged():
    assert "authentication_or_permission" in {reason.concern for reason in reasons(gemini("Run `chown -R app /srv`."))}


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        pytest.param(gemini("Off by one.", "critical"), {}, id="critical"),
        pytest.param(gemini("Off by one.", "security-high"), {}, id="security"),
        pytest.param("Off by one.", {}, id="no severity"),
        pytest.param(gemini("Off by one."), {"edited_by": "agent"}, id="edited"),
        pytest.param(gemini(f"Use {fake_token()}."), {}, id="a secret"),
        pytest.param(gemini("Off by one.\n\n" + "```\nx\n```\n\n" * 21), {}, id="too many blocks"),
        pytest.param(gemini("This allows XSS."), {}, id="a cue"),
        pytest.param(gemini(SUBTLE), {}, id="the scorer"),
    ],
)
def test_every_reason_has_a_concern(body, fields):
    assert {bool(reason.concern) for reason in reasons(body, **fields)} == {True}


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        pytest.param(gemini(f"The token {fake_token()} is printed to the log."), {}, id="in the prose"),
        pytest.param(gemini(f"This is insecure{', very' * 94} {fake_token()}"), {}, id="where a quote is cut"),
        pytest.param(gemini(f"Try:\n\n```sh\nsudo login --token {fake_token()}\n```"), {}, id="in a block"),
        pytest.param(gemini(f"Try:\n\n```diff\n-sudo login {fake_token()}\n+sudo x\n```"), {}, id="in a diff"),
        pytest.param("Off by one.", {"severity": fake_token()}, id="as the severity"),
    ],
)
def test_no_reason_holds_a_secret(body, fields):
    found = reasons(body, **fields)
    assert found
    assert fake_token()[:10].lower() not in repr(found).lower()


@pytest.mark.parametrize("reviewer", ["gemini-code-assist", "cursor", None])
def test_a_reviewer_that_always_rates_needs_a_severity(reviewer):
    assert codes("Off by one.", reviewer=reviewer) == {"severity"}


@pytest.mark.parametrize("reviewer", ["copilot", "coderabbitai[bot]", "house-bot"])
def test_another_reviewer_needs_no_severity(reviewer):
    assert reasons("Off by one.", reviewer=reviewer) == []


def test_a_severity_in_an_unknown_form_is_the_chairs():
    [reason] = reasons("_⚠️ Potential issue_ | _🟣 Ominous_\n\nOff by one.", reviewer="coderabbit")
    assert reason.concern == "unknown_label"


GEMINI = gemini("Say why.", "high") + "\n<details><summary>References</summary>\n\nNo injection\n</details>"
CODERABBIT = (
    "_⚠️ Potential issue_ | _🟠 Major_\n\n<details>\n<summary>🧩 Analysis chain</summary>\n\n"
    "````sh\nsudo x\n````\n\n</details>\n\n**Say why.**\n\n<!-- a\n\nb -->"
)
CODEX = "**<sub><sub>![P2 Badge](https://x/P2)</sub></sub>  Say why.**\n\nUseful? React with 👍 / 👎."
CURSOR = "### Say why.\n\n<!-- **Low Severity** -->\n\n<!-- LOCATIONS START\na.py#L1\nLOCATIONS END -->"


@pytest.mark.parametrize(
    ("reviewer", "body", "severity", "needs_severity"),
    [
        pytest.param("gemini", GEMINI, "high", True, id="gemini"),
        pytest.param("coderabbit", CODERABBIT, "high", False, id="coderabbit"),
        pytest.param("codex", CODEX, "medium", True, id="codex"),
        pytest.param("cursor", CURSOR, "low", True, id="cursor"),
        pytest.param("copilot", "Say why.", None, False, id="copilot"),
    ],
)
def test_each_bot_is_read_without_its_boilerplate(reviewer, body, severity, needs_severity):
    reading = formats.read(body + "\n\n```suggestion\nx = 1\n```", reviewer)
    assert reading == formats.Reading(severity, needs_severity, False, "Say why.", ("x = 1\n",), (), ())
