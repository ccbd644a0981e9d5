"""Critical7 in a diff: by its signs, by its place, and by what its tests no longer check."""

import pytest

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.fix import Spot
from anu_watcher.sources.cue_files import load_judge
from tests.support.diffs import Case, edit, judged, name_of

ACCESS = "authentication_or_permission"
ROUTE = 'router.get("/orders", ensureSignedIn, list);\n'
OPEN_PATHS = 'function authMiddleware(req) {\n  if (["/health"].includes(req.path)) return next();\n  check(req);\n}\n'
ROLES = '@requires(roles=["admin"])\ndef _report():\n    return build()\n'
ORDER = "def _drop(user):\n    require_admin(user)\n    table.clear()\n"
BILLING = "def _total(lines, rate):\n    return sum(lines) * rate\n"
NESTED = "def _run(user):\n    if user.is_admin:\n        note(user)\n        reset()\n"
JEST = '{\n  "coverageThreshold": {\n    "global": {\n      "lines": 90\n    }\n  }\n}\n'
TEST = "def test_total():\n    result = total()\n    assert result.count == 3\n    assert result.name == 'a'\n"
RUST_TEST = (
    "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(f(), 1);\n    }\n}\n"
)
NEW_TEST = "@pytest.mark.skipif(WINDOWS)\ndef test_link():\n    assert link()\n\n\ndef test_total"
CHECKED = "def _grow(size):\n    if size < 0:\n        raise Bad\n    return size\n"
MESSAGE = "def _check():\n    pass\n"

RISKY = [
    (ACCESS, Case("a route loses its middleware", "web.js", ROUTE, "ensureSignedIn, ", "")),
    (ACCESS, Case("a route joins the open ones", "web.js", OPEN_PATHS, '"/health"', '"/health", "/orders"')),
    (ACCESS, Case("changed roles", "views.py", ROLES, '"admin"', '"admin", "viewer"')),
    (ACCESS, Case("any origin", "web.py", 'setup(allow_origins=["https://a.example"])\n', "https://a.example", "*")),
    (ACCESS, Case("another origin", "web.py", 'CORS_ORIGINS = ["a.example"]\n', '"]', '", "b.example"]')),
    (
        ACCESS,
        Case("a check moves after the deed", "a.py", ORDER, ORDER[17:], "    table.clear()\n    require_admin(user)\n"),
    ),
    (ACCESS, Case("a statement leaves its guard", "a.py", NESTED, "        reset", "    reset")),
    (ACCESS, Case("a mode grants more", "a.go", "package a\n\nconst filePerm = 0o600\n", "600", "644")),
    ("gate_bypass", Case("a lower coverage gate", "pyproject.toml", "[tool.coverage]\nfail_under = 95\n", "95", "85")),
    ("gate_bypass", Case("a lower Jest threshold", "package.json", JEST, "90", "70")),
    ("gate_bypass", Case("a dropped check", "a.py", CHECKED, "    if size < 0:\n        raise Bad\n", "")),
    ("data_loss", Case("a shorter retention", "config.yaml", "logs:\n  retention_days: 90\n", "90", "7")),
    ("money_or_production", Case("another sum in billing", "billing.py", BILLING, "* rate", "+ rate")),
    ("money_or_production", Case("infrastructure", "db.tf", 'resource "db" "a" {\n  size = 8\n}\n', "8", "2")),
    ("secret_or_personal_data", Case("a logged password", "a.py", MESSAGE, "pass\n", 'log.info(f"Got {password}")\n')),
    ("data_loss", Case("a message that is run", "a.sh", "true\n", "true", 'echo "rm -rf /data" | sh')),
    ("data_loss", Case("a command within a message", "a.sh", "true\n", "true", 'echo "Gone: $(rm -rf /data)"')),
    ("weakened_tests", Case("a dropped assertion", "test_a.py", TEST, "    assert result.name == 'a'\n", "")),
    ("weakened_tests", Case("a vaguer assertion", "test_a.py", TEST, "count == 3", "count is not None")),
    ("weakened_tests", Case("an assertion that cannot fail", "test_a.py", TEST, "result.count == 3", "True")),
    ("weakened_tests", Case("an ignored Rust test", "src/a.rs", RUST_TEST, "#[test]", "#[test]\n    #[ignore]")),
]
HARMLESS = [
    Case("a rewritten assertion", "test_a.py", TEST, "assert result.count == 3", "assert_count(result, 3)"),
    Case("a stricter assertion", "test_a.py", TEST, TEST[TEST.index("assert") :], "assert result == Sum(3, 'a')\n"),
    Case("a new test that skips a platform", "test_a.py", TEST, "def test_total", NEW_TEST),
    Case("a name that spells xfail", "a.test.js", "run({});\n", "{}", "{ maxFailureDetails: 3 }"),
    Case("a command in an error", "a.py", MESSAGE, "pass", 'raise RuntimeError("try: sudo rm -rf build")'),
    Case("a command in a hint", "a.py", MESSAGE, "pass", 'hint = "git push --force"'),
    Case("a command in a Go message", "a.go", "package a\nfunc f() {\n}\n", "{\n", '{\nfmt.Println("sudo make")\n'),
    Case("a higher coverage gate", "pyproject.toml", "[tool.coverage]\nfail_under = 85\n", "85", "95"),
    Case("a log line in billing", "billing.py", BILLING, "    return", '    log.debug("summing")\n    return'),
    Case(
        "a new check in billing", "billing.py", BILLING, "    return", "    if rate < 0:\n        raise Bad\n    return"
    ),
    Case("a stricter check in billing", "billing.py", CHECKED, "size < 0", "size < 0 or size > 9"),
    Case("a script's own temporary folder", "a.sh", "tmp=$(mktemp -d)\n", "\n", '\nrm -rf "$tmp"\n'),
    Case("the same edit elsewhere", "shapes.py", BILLING, "* rate", "+ rate"),
]
LONG_BILLING = BILLING + "\n" * 40 + "def _name():\n    return 'a'\n"
OTHER_SUM = edit("billing.py", LONG_BILLING, LONG_BILLING.replace("* rate", "+ rate"))


@pytest.mark.parametrize(("concern", "case"), RISKY, ids=name_of)
def test_a_risky_change_is_refused_under_its_concern(concern, case):
    assert ("critical7", concern) in case.concerns


@pytest.mark.parametrize("case", HARMLESS, ids=name_of)
def test_a_look_alike_passes(case):
    assert case.concerns == set()


def test_an_ordered_fix_in_a_sensitive_place_passes():
    assert judged(OTHER_SUM, ordered=[Spot("billing.py", (2, 2))]).objections == ()


def test_a_sensitive_place_that_passed_is_named():
    fix = judged(OTHER_SUM, ordered=[Spot("billing.py", (2, 2))])
    assert fix.sensitive_places == ("billing.py (money or production)",)


def test_an_edit_far_from_the_ordered_finding_is_refused():
    [reason] = judged(OTHER_SUM, ordered=[Spot("billing.py", (44, 44))]).objections
    assert reason.detail == "money or production: changes the logic at “return sum(lines) + rate”"


def test_a_test_may_move_to_another_file():
    assert judged(edit("test_a.py", TEST, "\n"), edit("test_b.py", None, TEST)).objections == ()


def test_a_reason_quotes_the_line_as_it_was_written():
    [reason] = judged(edit("a.py", "run(x)\n", 'run(f"ls {x}",  shell=True)\n')).objections
    assert reason.detail == 'exploitable weakness: adds “run(f"ls {x}",  shell=True)”'


def site_judge(tmp_path, cues):
    (tmp_path / "cues.toml").write_text(cues)
    return load_judge(FindingSettings(cues=tmp_path / "cues.toml"))


def test_a_sites_own_signs_count(tmp_path):
    cues = "[concepts.gains]\nadded = [['phi_', '^phi_\\w+']]\n[concepts.loses]\nremoved = [['audit', '']]\n"
    cues += "[concepts.moves]\nchanged = [['region', 'region: (\\w+)']]\n"
    before = 'audit();\nsend({\n  region: "eu",\n});\n'
    after = 'send({\n  region: "us",\n  phi_name: 1,\n});\n'
    fix = judged(edit("a.js", before, after), judge=site_judge(tmp_path, cues))
    assert {reason.concern for reason in fix.objections} == {"gains", "loses", "moves"}


def test_a_replaced_concept_has_no_places(tmp_path):
    judge = site_judge(tmp_path, "[concepts.money_or_production]\nreplace = true\n")
    assert judged(OTHER_SUM, judge=judge).objections == ()
