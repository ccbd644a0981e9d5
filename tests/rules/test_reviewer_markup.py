"""However a bot rewrites its markup, a Critical finding never becomes a micro-fix and never vanishes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from anu_watcher.forges.github.statements import Statement
from anu_watcher.forges.github.threadless import threadless_findings
from anu_watcher.forges.github.unread import unread_reviews
from anu_watcher.reviewers.bots import FORMATS, Reviewer
from anu_watcher.reviewers.formats import read
from anu_watcher.reviewers.posts import read_post
from tests.support.github_bots import TEXT, TITLE, fold, icon, quoted

COMMIT = "a" * 40
LABELS = {
    "gemini": ["![critical](https://www.gstatic.com/codereviewagent/critical.svg)"],
    "coderabbit": ["🔴 Critical", "🎯 Functional Correctness", "⚡ Quick win"],
    "coderabbit with icons": [f"{icon('critical')} Critical", "Stability & Availability", "Heavy lift"],
    "coderabbit with new categories": ["Critical", "Resilience", "Some effort"],
    "codex": ["<sub>![P0 Badge](https://img.shields.io/badge/P0-red?style=flat)</sub>"],
    "cursor": ["Critical Severity"],
    "copilot": [icon("dot", "Critical severity")],
    "greptile": ['<img alt="P0" src="https://greptile-static-assets.s3.amazonaws.com/badges/p0.svg">'],
    "cubic": ["P0:"],
    "seer": ["Severity: CRITICAL", "Confidence: High"],
    "plain": ["[Critical]"],
}
EMPHASES = ["{}", "_{}_", "*{}*", "**{}**", "***{}***", "<b>{}</b>", "<em>{}</em>", "<sub>{}</sub>", "`{}`"]
SEPARATORS = [" | ", " · ", " • ", " — ", " / ", ", ", " ", "\n", "\n\n"]
LAYOUTS = [
    "{label}\n\n**{title}**\n\n{text}",
    "{label} **{title}**\n\n{text}",
    "{label}\n{title}\n{text}",
    "### {label}\n\n{title}\n\n{text}",
    "### {title}\n\n{label}\n\n{text}",
    "<!-- generated:v2 -->\n{label}\n\n{title}\n\n{text}",
    "- {label}\n- {title}\n\n{text}",
    "{title}. {text}\n\n{label}",
    fold("{label} {title}", "{text}"),
]
WRAPPERS = [
    quoted,
    lambda text: quoted(f"[!CAUTION]\n{text}"),
    lambda text: fold("Details", text),
    lambda text: fold(f"{icon('info')} More", f"<dl><dd>\n\n{text}\n\n</dd></dl>"),
    lambda text: f"{fold('Tools', 'Nothing.')}\n\n{text}",
    lambda text: text.replace("\n", "\r\n"),
]
PLACES = [
    "### app.py (5-6)",
    "`app.py:5-6`",
    "**app.py:6**",
    f"https://github.com/acme/app/blob/{COMMIT}/app.py#L5-L6",
    "In app.py, near line 6:",  # a layout that nothing knows
    "",
]
PIECES = "<details> </details> <summary> </summary> <!-- --> ``` ```suggestion > ` ### (1-2) a.py:1 ![ ]( | P1: 가 (3)"
SOUP = st.lists(st.sampled_from([*PIECES.split(), "\n", "\n\n", "\r", " ", "\0", "\udcff"]), max_size=40).map("".join)


@st.composite
def critical_findings(draw):
    bot = draw(st.sampled_from(list(LABELS)))
    emphasis = draw(st.sampled_from(EMPHASES))
    fields = [emphasis.format(field) for field in draw(st.permutations(LABELS[bot]))]
    label = draw(st.sampled_from(SEPARATORS)).join(fields)
    return bot.split()[0], draw(st.sampled_from(LAYOUTS)).format(label=label, title=TITLE, text=TEXT)


def wrapped(text, wrappers):
    for wrapper in wrappers:
        text = wrapper(text)
    return text


def goes_to_the_chair(body, name):
    reading = read(body, name)
    if reading.severity is None:
        return reading.needs_severity or bool(reading.unknown_label)
    return reading.severity == "critical"


@settings(max_examples=200)
@given(critical_findings(), st.lists(st.sampled_from(WRAPPERS), max_size=2))
def test_a_critical_thread_never_becomes_a_micro_fix(finding, wrappers):
    name, body = finding
    assert goes_to_the_chair(wrapped(body, wrappers), name)


@settings(max_examples=200)
@given(critical_findings(), st.sampled_from(PLACES), st.lists(st.sampled_from(WRAPPERS), max_size=2), st.booleans())
def test_a_critical_finding_in_a_reviews_body_never_vanishes(finding, place, wrappers, follows_another):
    name, text = finding
    another = "`lib.py:1`\n\n**Low**\n\nA name is misspelt.\n\n" if follows_another else ""
    placed = wrapped(f"{place}\n\n{text}", wrappers)
    post = read_post(f"## Code Review\n\n{another}{placed}", name, True)
    review = Statement("R", "url", Reviewer("bot", 1, name), post, COMMIT, True, True, 0, 0)
    is_classified = any(goes_to_the_chair(found.body, name) for found in threadless_findings([review], []))
    assert is_classified or unread_reviews([review], [])


@given(SOUP, st.sampled_from(list(FORMATS)))
def test_no_markup_hides_a_stated_severity(body, name):
    assert read(body, name, "critical").severity == "critical"


@given(SOUP, st.sampled_from(list(FORMATS)))
def test_no_markup_after_a_finding_hides_it(soup, name):
    post = read_post(f"### app.py (5-6)\n\n{TEXT}\n\n{soup}", name, True)
    assert post.findings[0].text.startswith(TEXT)
