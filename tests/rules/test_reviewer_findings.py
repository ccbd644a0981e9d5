"""One finding, taken apart: its severity by meaning, and its prose without labels or boilerplate."""

import pytest

from anu_watcher.model.config import ReviewerSettings
from anu_watcher.model.errors import InputError
from anu_watcher.reviewers.formats import format_of, read
from anu_watcher.reviewers.roster import Roster
from tests.support import github_bots as bots
from tests.support.github_bots import TEXT, TITLE, fold, icon

RATED = {
    "gemini": ("gemini", bots.gemini_finding("high"), "high"),
    "coderabbit, italic": ("coderabbit", bots.coderabbit_finding("Critical"), "critical"),
    "coderabbit, bold": ("coderabbit", bots.coderabbit_finding("Critical", "bold"), "critical"),
    "coderabbit, icon": ("coderabbit", bots.coderabbit_finding("Critical", "icon"), "critical"),
    "coderabbit, minor": ("coderabbit", bots.coderabbit_finding("Minor", "icon"), "medium"),
    "coderabbit, old": ("coderabbit", f"_⚠️ Potential issue_\n\n**{TITLE}.**\n\n{TEXT}", None),
    "codex": ("codex", bots.codex_finding("P1"), "high"),
    "cursor": ("cursor", bots.cursor_finding("Low"), "low"),
    "cursor, hidden": ("cursor", f"### {TITLE}\n\n<!-- **High Severity** -->\n\n{TEXT}", "high"),
    "copilot": ("copilot", f"{TITLE}. {TEXT}", None),
    "copilot, nitpick": ("copilot", f"[nitpick] {TITLE}. {TEXT}", "low"),
    "greptile": ("greptile", bots.greptile_finding("P0"), "critical"),
    "cubic": ("cubic", bots.cubic_finding("P1"), "high"),
    "qodo": ("qodo", bots.qodo_finding("Action_required"), "high"),
    "sourcery": ("sourcery", f"**issue (bug_risk):** {TITLE}. {TEXT}", None),
    "sourcery, nitpick": ("sourcery", f"**nitpick (typo):** {TITLE}. {TEXT}", "low"),
    "seer": ("seer", bots.seer_finding("CRITICAL"), "critical"),
    "seer, more confident than grave": ("seer", bots.seer_finding("LOW"), "low"),
    "claude": ("claude", f"🔴 **Important**: {TITLE}. {TEXT}\n\n{fold('Why this was flagged', 'sudo')}", "high"),
    "claude, dot alone": ("claude", f"🟡 {TITLE}. {TEXT}", "low"),
    "devin": ("devin", bots.devin_finding(), "medium"),
}
SECURITY = {
    "gemini": ("gemini", bots.gemini_finding("security-medium")),
    "coderabbit": ("coderabbit", bots.coderabbit_finding(shape="icon", category="Security & Privacy")),
    "codex, marker": ("codex", bots.codex_finding("P1") + "\n\n<!-- codex-security-review-finding:v1 -->"),
    "codex, title": ("codex", bots.codex_finding("P1", f"Security: {TITLE}")),
    "cursor": ("cursor", f"🔒 **Agentic Security Review**\nSeverity: HIGH\n\n{TEXT}"),
    "qodo": ("qodo", bots.qodo_finding(category="Security")),
    "sourcery": ("sourcery", f"**🚨 issue (security):** {TEXT}"),
}
UNKNOWN = {
    "a new word": bots.coderabbit_finding("Catastrophic"),
    "a new icon": bots.coderabbit_finding("Urgent", "icon"),
    "new fields": f"**Sev 1** · **Correctness**\n\n{TEXT}",
    "a dot and a word": f"🟣 Grave\n\n{TEXT}",
    "a named severity": f"{TEXT}\n\nSeverity: S1",
    "an icon without words": f"{icon('sev1')}\n\n{TEXT}",
}
each_bot = pytest.mark.parametrize(("name", "body", "severity"), RATED.values(), ids=RATED)


@each_bot
def test_the_severity_is_read(name, body, severity):
    assert read(body, name).severity == severity


@each_bot
def test_the_findings_own_words_are_kept(name, body, severity):
    assert TEXT in read(body, name).prose


@each_bot
def test_boilerplate_is_neither_prose_nor_code(name, body, severity):
    assert "sudo" not in repr(read(body, name))


@each_bot
def test_an_ordinary_finding_raises_no_doubt(name, body, severity):
    reading = read(body, name)
    assert (reading.security, reading.unknown_label) == (False, None)


@pytest.mark.parametrize(("name", "body"), SECURITY.values(), ids=SECURITY)
def test_a_security_label_is_read(name, body):
    assert read(body, name).security


@pytest.mark.parametrize("body", UNKNOWN.values(), ids=UNKNOWN)
def test_a_label_in_an_unknown_form_is_reported(body):
    assert read(body, "coderabbit").unknown_label


@pytest.mark.parametrize("shape", ["italic", "bold", "icon"])
def test_a_category_is_not_prose(shape):
    body = bots.coderabbit_finding("Minor", shape, "🗄️ Data Integrity & Integration")
    assert read(body, "coderabbit").prose == f"{TITLE}.\n{TEXT}"


def test_a_boilerplate_fold_with_a_long_summary_is_skipped():
    scripts = fold(f"{icon('search')} Supported by static analysis", "<dl><dd>\n\n```sh\nsudo ls\n```\n\n</dd></dl>")
    assert read(f"{scripts}\n\n{bots.coderabbit_finding()}", "coderabbit") == read(
        bots.coderabbit_finding(), "coderabbit"
    )


def test_a_boilerplate_fold_that_is_never_closed_hides_nothing():
    body = f"{TITLE}.\n\n<details>\n<summary>Tools</summary>\n\nIt allows SQL injection."
    assert "SQL injection" in read(body, "coderabbit").prose


def test_a_finding_that_is_all_inside_boilerplate_is_still_read():
    assert TEXT in read(fold("Analysis chain", TEXT), "coderabbit").prose


@pytest.mark.parametrize(
    "prose", ["High-level names read better.", "Use `'low' | 'critical'` as the type.", "This is on the critical path."]
)
def test_a_severitys_word_in_a_sentence_is_no_label(prose):
    assert read(prose, "plain").severity is None


@pytest.mark.parametrize(("stated", "badge", "expected"), [("LOW", "high", "high"), ("P0", "low", "critical")])
def test_the_worse_of_a_stated_severity_and_a_badge_counts(stated, badge, expected):
    assert read(bots.gemini_finding(badge), "gemini", stated).severity == expected


@pytest.mark.parametrize("name", ["gemini", "codex", "cursor", "greptile", "cubic", "qodo", "seer", "devin"])
def test_a_comment_without_an_author_is_known_by_its_markup(name):
    assert format_of(RATED[name][1]) == name


@pytest.mark.parametrize("account_id", [209825114, 158243242, 41898282], ids=["claude", "devin", "workflows"])
def test_an_account_that_could_review_itself_is_not_trusted_by_default(account_id):
    assert Roster([]).trusted("Bot", account_id) is None


def test_a_known_bot_is_listed_by_its_login_alone():
    assert Roster([ReviewerSettings("Claude[bot]")]).trusted("Bot", 209825114).format == "claude"


@pytest.mark.parametrize(
    ("entry", "field"),
    [(ReviewerSettings("house-bot"), "reviewers[0].id"), (ReviewerSettings("cursor", 1, "x"), "reviewers[0].format")],
)
def test_an_entry_that_cannot_work_is_refused(entry, field):
    with pytest.raises(InputError) as refusal:
        Roster([entry])
    assert refusal.value.field == field
