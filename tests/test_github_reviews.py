"""What the forge makes of reviews and comments: findings, verdicts, notices, and who is awaited."""

import pytest

from anu_watcher.model.finding import Reply
from anu_watcher.model.pull import Review
from anu_watcher.model.text import digest
from tests.support import github_bots as bots
from tests.support.github_bots import TEXT, TITLE, fold
from tests.support.github_objects import (
    CLAUDE,
    CODERABBIT,
    CODEX,
    COPILOT,
    CUBIC,
    CURSOR,
    DEVIN,
    GEMINI,
    QODO,
    SEER,
    SOURCERY,
    WORKFLOW,
    bot,
    person,
)

pytest_plugins = ["tests.support.github_fixtures"]

OLD = "a" * 40
AGENT = person("agent")
MINOR = bots.coderabbit_finding()
QUOTA = "> [!WARNING]\n> You have reached your daily quota limit."
SHUTDOWN = "> [!CAUTION]\n> The consumer edition has been sunset."
GEMINI_BODY = f"## Code Review\n\n{fold('Not posted inline', f'### app.py (5-6){chr(10)}{bots.gemini_finding()}')}"

IN_A_BODY = {
    "gemini": (GEMINI, GEMINI_BODY),
    "coderabbit, outside the diff": (CODERABBIT, bots.coderabbit_outside_diff(bots.coderabbit_finding(shape="icon"))),
    "coderabbit, outside the diff, by file": (
        CODERABBIT,
        bots.quoted(bots.coderabbit_by_file("⚠️ Outside diff range comments", MINOR)),
    ),
    "coderabbit, major comments": (
        CODERABBIT,
        fold("🟠 Major comments (1)", fold("app.py-5-6 (1)", f"`5-6`: {bots.coderabbit_finding('Major')}")),
    ),
    "coderabbit, failed to post": (
        CODERABBIT,
        "**Actionable comments posted: 1**\n\n"
        + fold("🛑 Comments failed to post (1)", fold("app.py (1)", f"5-6: {MINOR}")),
    ),
    "coderabbit, a critical duplicate": (
        CODERABBIT,
        bots.coderabbit_by_file("♻️ Duplicate comments", bots.coderabbit_finding("Critical")),
    ),
    "codex": (CODEX, bots.codex_review(OLD, bots.codex_finding())),
    "copilot, suppressed": (COPILOT, bots.copilot_suppressed()),
    "copilot, previously missed": (COPILOT, bots.copilot_missed()),
}
UNREAD = {
    "threads that are not there": (CODERABBIT, "**Actionable comments posted: 2**"),
    "a section that is short": (CODERABBIT, bots.coderabbit_outside_diff(MINOR, count=2)),
    "a section in a new layout": (CODERABBIT, fold("Major comments (1)", f"In app.py, at line 6: {TEXT}")),
    "a label with no place": (CODERABBIT, bots.coderabbit_finding("Major")),
    "a badge with no place": (CODEX, f"### Codex Review\n\n{bots.codex_finding('P1')}"),
    "suggestions that are not there": (CODEX, "### Codex Review\n\nHere are some automated review suggestions."),
    "cursor": (CURSOR, "<!-- BUGBOT_REVIEW -->\nBugbot has found 1 potential issue."),
    "copilot, a count": (COPILOT, "Copilot reviewed 1 file and generated 3 comments."),
    "copilot, a verdict": (COPILOT, "<!-- ccr-overview-v2 -->\n### 🟡 Changes recommended"),
    "cubic": (CUBIC, "<!-- cubic:review-summary:start -->\n**2 issues found** across 1 file"),
    "sourcery": (SOURCERY, "Hey - I've found 1 issue."),
}
NO_VERDICT = {
    "a reply's empty review": lambda pr: pr.review(""),
    "a dismissed review": lambda pr: pr.review(state="DISMISSED"),
    "a quota notice": lambda pr: pr.review(QUOTA),
    "a refusal in new words": lambda pr: pr.review("Sorry, this change is beyond me. " + "Upgrade. " * 60, SOURCERY),
    "another cursor automation": lambda pr: pr.review("Approved: the risk is small.", CURSOR),
    "cursor's security review": lambda pr: pr.thread("**Agentic Security Review**\nSeverity: HIGH", author=CURSOR),
    "a stale bugbot review": lambda pr: pr.review("<!-- BUGBOT_REVIEW_STALE -->\nStale.", CURSOR),
    "codex's coding agent": lambda pr: pr.review("I have made the change.", CODEX),
    "codex's security review is running": lambda pr: pr.comment(bots.codex_summary(pr.head, security="running"), CODEX),
    "a commit range in a refusal": lambda pr: pr.comment(bots.coderabbit_walkthrough(None, "rate limited"), CODERABBIT),
    "coverage of an unknown kind": lambda pr: pr.comment(bots.coderabbit_walkthrough(pr.head, kind="x"), CODERABBIT),
    "a forged coverage": lambda pr: pr.edit(pr.comment("", CODERABBIT), bots.coderabbit_walkthrough(pr.head), AGENT),
    "a forged description": lambda pr: pr.edit(pr.description, bots.greptile_summary(pr.head), AGENT),
    "a green status": lambda pr: pr.status("CodeRabbit", "SUCCESS", CODERABBIT),
    "an unlisted coding agent": lambda pr: pr.review("No issues.", CLAUDE),
}


def keys(pull):
    return [finding.key for finding in pull.findings]


@pytest.mark.parametrize(("author", "body"), IN_A_BODY.values(), ids=IN_A_BODY)
def test_a_finding_that_is_only_in_a_reviews_body_is_read(github, pr, author, body):
    pr.review(body, author)
    pull = github.pull()
    [finding] = pull.findings
    assert (finding.origin, finding.path, finding.lines[1]) == ("review_body", "app.py", 6)
    assert TEXT in finding.body
    assert pull.unread_reviews == ()


def test_a_codex_finding_in_the_conversation_is_read(github, pr):
    pr.comment(bots.codex_review(OLD, bots.codex_finding()), CODEX)
    [finding] = github.pull().findings
    assert (finding.origin, finding.lines, finding.commit) == ("review_body", (5, 6), OLD)


def test_a_bots_answer_that_cites_a_place_is_no_finding(github, pr):
    pr.comment("It is defined here:\n\n`app.py:5-6`\n\nHope that helps.", CODERABBIT)
    assert github.pull().findings == ()


def test_a_body_findings_key_is_its_review_and_place(github, pr):
    """Stored approvals name these keys."""
    major = fold("Major comments (1)", fold("app.py (1)", f"`5-6`: {bots.coderabbit_finding('Major')}"))
    outside = bots.coderabbit_by_file("Outside diff range comments", MINOR)
    review = pr.review(f"{major}\n\n{outside}", CODERABBIT)
    [minor] = (finding for finding in github.pull().findings if "Minor" in finding.body)
    assert minor.key == f"{review['id']}:{digest('app.py', (5, 6), 1)[:8]}"


def test_a_key_outlives_rewording(github, pr):
    review = pr.review(GEMINI_BODY)
    before = keys(github.pull())
    pr.edit(review, f"### lib.py (1-1)\nOther.\n\n{GEMINI_BODY.replace(TITLE, 'New words')}", GEMINI)
    assert keys(github.pull())[1:] == before


def qodo_summary(lines, title=TITLE):
    link = f"<code>[app.py[R{lines}]](https://github.com/acme/app/pull/1/files#diff-0a1bR{lines})</code>"
    content = f"{fold('Description', f'<pre>{TEXT}</pre>')}\n\n{fold('Code', link)}"
    finding = fold(f"1.  {title} <code>🐞 Bug</code>", content)
    badge = '<img src="https://img.shields.io/badge/Review_recommended-634FD1">'
    return f"<h3>Code Review by Qodo</h3>\n\n<code>🐞 Bugs (1)</code>\n\n{badge}\n\n{finding}"


def test_a_summary_whose_findings_all_have_threads_adds_nothing(github, pr):
    pr.comment(qodo_summary("5-6"), QODO)
    thread = pr.thread(bots.qodo_finding(), author=QODO)
    pull = github.pull()
    assert keys(pull) == [thread["id"]]
    assert pull.unread_reviews == ()


def test_a_summary_that_lists_more_findings_than_have_threads_is_unread(github, pr):
    pr.comment(qodo_summary("5-6").replace("Bugs (1)</code>", "Bugs (1)</code> <code>Rule violations (1)</code>"), QODO)
    pr.thread(bots.qodo_finding(), author=QODO)
    assert len(github.pull().unread_reviews) == 1


def test_a_finding_that_a_summary_strikes_through_is_not_missed(github, pr):
    pr.comment(qodo_summary("5-6", f"<s>{TITLE}</s>").replace("Bugs (1)", "Bugs (0)"), QODO)
    assert github.pull().unread_reviews == ()


def test_a_finding_in_both_a_body_and_a_thread_is_one(github, pr):
    review = pr.review(bots.codex_review(pr.head, bots.codex_finding()), CODEX)
    thread = pr.thread(bots.codex_finding(), author=CODEX, review=review)
    assert keys(github.pull()) == [thread["id"]]


@pytest.mark.parametrize("other", [bots.codex_finding("P0"), bots.codex_finding(title="The total can overflow")])
def test_a_graver_or_different_finding_on_a_threads_lines_is_another(github, pr, other):
    review = pr.review(bots.codex_review(pr.head, other), CODEX)
    pr.thread(bots.codex_finding(), author=CODEX, review=review)
    assert len(github.pull().findings) == 2


@pytest.mark.parametrize(("author", "body"), UNREAD.values(), ids=UNREAD)
def test_a_review_that_tells_of_more_findings_than_were_read_is_unread(github, pr, author, body):
    review = pr.review(body, author)
    assert [unread.id for unread in github.pull().unread_reviews] == [review["id"]]


def test_a_review_is_no_longer_unread_once_its_threads_are_listed(github, pr):
    pr.thread(MINOR, author=CODERABBIT)  # of an earlier review
    review = pr.review("**Actionable comments posted: 1**", CODERABBIT)
    assert github.pull().unread_reviews
    pr.thread(MINOR, author=CODERABBIT, review=review)
    assert github.pull().unread_reviews == ()


def test_a_summary_that_names_a_threads_severity_is_not_unread(github, pr):
    review = pr.review("## Code Review\n\n- **High:** an empty list fails.")
    pr.thread(bots.gemini_finding("high"), review=review)
    assert github.pull().unread_reviews == ()


def test_a_review_whose_findings_somebody_removed_is_unread(github, pr):
    pr.edit(pr.review(GEMINI_BODY), "## Code Review\n\nFine.", AGENT)
    assert "agent edited it" in github.pull().unread_reviews[0].cause


@pytest.mark.parametrize("post", bots.CLEAN_VERDICTS.values(), ids=bots.CLEAN_VERDICTS)
def test_a_clean_verdict_is_a_review_of_its_commit_and_nothing_else(github, pr, post):
    github.configure({"login": "claude"})
    post(pr)
    pull = github.pull()
    assert [pr.head.startswith(review.commit) for review in pull.reviews] == [True]
    assert pull.findings + pull.unread_reviews + pull.notices == ()


@pytest.mark.parametrize("post", NO_VERDICT.values(), ids=NO_VERDICT)
def test_what_only_looks_like_a_verdict_is_none(github, pr, post):
    post(pr)
    assert github.pull().reviews == ()


def test_a_walkthrough_is_read_behind_any_number_of_comments(github, pr):
    walkthrough = pr.comment(bots.coderabbit_walkthrough(), CODERABBIT)
    for _ in range(130):
        pr.comment("Chatter.", AGENT)
    pr.edit(walkthrough, bots.coderabbit_walkthrough(pr.head), CODERABBIT)
    assert github.pull().reviews == (Review("coderabbitai", pr.head),)


@pytest.mark.parametrize(
    ("author", "body", "words"),
    [
        (GEMINI, QUOTA, "daily quota"),
        (CODERABBIT, bots.coderabbit_walkthrough(OLD, "rate limited"), "Rate limited"),
        (CODERABBIT, bots.coderabbit_walkthrough(None, "review paused"), "Review paused"),
        (CODEX, "You have reached your usage limits for code reviews.", "usage limits"),
        (CODEX, bots.codex_summary(OLD, status="failed"), "failed"),
        (SOURCERY, "Sorry, you have spent your weekly review budget.", "budget"),
    ],
)
def test_a_refusal_is_a_notice(github, pr, author, body, words):
    pr.comment(body, author)
    [notice] = github.pull().notices
    assert words in notice.text
    assert not notice.is_shutdown


def test_a_notice_ends_with_that_reviewers_next_verdict(github, pr):
    pr.comment(QUOTA)
    pr.comment(bots.codex_clean(pr.head), CODEX)
    assert github.pull().notices
    pr.review()
    assert github.pull().notices == ()


def test_a_reviewer_that_has_shut_down_is_neither_awaited_nor_asked(github, pr):
    github.configure(request_review=True)
    pr.review()
    pr.comment("/gemini review", AGENT)
    pr.comment(SHUTDOWN)
    pull = github.pull()
    assert pull.notices[0].is_shutdown
    assert pull.awaited_reviewers + pull.askable_reviewers == ()


@pytest.mark.parametrize(
    ("author", "post"),
    [
        (CODERABBIT, lambda pr: pr.comment(bots.coderabbit_walkthrough(OLD, "review in progress"), CODERABBIT)),
        (CODEX, lambda pr: pr.comment(bots.codex_summary(pr.head, status="running"), CODEX)),
        (CURSOR, lambda pr: pr.check_run("Cursor Bugbot", None, app="cursor")),
        (COPILOT, lambda pr: pr.requested.append(COPILOT)),
    ],
)
def test_a_review_under_way_is_awaited_and_is_no_notice(github, pr, author, post):
    github.configure({"login": "coderabbitai", "reviews_each_push": False})
    post(pr)
    pull = github.pull()
    assert pull.awaited_reviewers == (author["login"],)
    assert pull.notices == ()


def test_a_bot_that_reviews_each_push_is_awaited_only_on_its_own_prs(github, pr):
    assert github.pull().awaited_reviewers == ()
    pr.comment(bots.coderabbit_walkthrough(OLD), CODERABBIT)
    assert github.pull().awaited_reviewers == ("coderabbitai",)


def test_a_reviewer_that_is_asked_again_is_awaited_until_it_answers(github, pr):
    pr.review()
    pr.comment("/gemini review", AGENT)
    assert github.pull().awaited_reviewers == ("gemini-code-assist",)
    pr.review()
    assert github.pull().awaited_reviewers == ()


@pytest.mark.parametrize(
    ("body", "author"), [("/gemini review", WORKFLOW), ("/gemini review", GEMINI), ("Try /gemini review later.", AGENT)]
)
def test_a_command_that_the_bot_will_not_obey_is_no_request(github, pr, body, author):
    pr.review()
    pr.comment(body, author)
    assert github.pull().awaited_reviewers == ()


@pytest.mark.parametrize(("request_review", "askable"), [(True, ("gemini-code-assist",)), (False, ())])
def test_only_a_reviewer_with_a_command_can_be_asked(github, pr, request_review, askable):
    github.configure(request_review=request_review)
    pr.review()
    pr.review("### Approval recommended", COPILOT)
    assert github.pull().askable_reviewers == askable


@pytest.mark.parametrize(
    ("states", "stands"),
    [
        (["CHANGES_REQUESTED"], True),
        (["CHANGES_REQUESTED", "COMMENTED"], True),
        (["APPROVED", "CHANGES_REQUESTED"], True),
        (["CHANGES_REQUESTED", "APPROVED"], False),
        (["DISMISSED"], False),
        (["PENDING"], False),
    ],
)
def test_a_request_for_changes_stands_until_it_is_withdrawn(github, pr, states, stands):
    for state in states:
        pr.review("", person("Ada"), state)
    pr.review("", AGENT, "APPROVED")
    assert ("ada" in github.pull().change_requesters) == stands


def test_an_unknown_bots_request_for_changes_counts(github, pr):
    pr.review("No.", bot("gatekeeper", 5), "CHANGES_REQUESTED")
    assert github.pull().change_requesters == ("gatekeeper",)


def test_every_reply_is_read(github, pr):
    thread = pr.thread(MINOR)
    for number in range(130):
        pr.reply(thread, str(number), AGENT)
    assert [reply.body for reply in github.pull().findings[0].replies] == list(map(str, range(130)))


def test_an_edited_reply_is_its_editors_word(github, pr):
    reply = pr.reply(pr.thread(MINOR), "Fix it.", person("chair"))
    pr.edit(reply, "Leave it.", AGENT)
    assert github.pull().findings[0].replies == (Reply("agent", "Leave it.", reply["url"]),)


def test_a_persons_thread_can_be_forwarded_as_it_is(github, pr):
    thread = pr.thread("Why?", author=person("ada"))
    pr.reply(thread, "Because.", AGENT)
    [other] = github.pull().other_threads
    assert (other.reviewer, other.lines, other.commit) == ("ada", (6, 6), pr.head)
    assert other.replies[0].body == "Because."
    assert thread["id"] in other.resolve_command


@pytest.mark.parametrize(
    ("author", "resolver", "by_reviewer"),
    [
        (CODERABBIT, CODERABBIT, True),
        (CODERABBIT, "coderabbitai", False),  # a person of that name
        (CODERABBIT, None, False),
        (CODERABBIT, GEMINI, False),
        (CODEX, CODEX, False),  # its coding agent has the same account
    ],
)
def test_only_the_reviewers_own_account_resolves_for_it(github, pr, author, resolver, by_reviewer):
    pr.resolve(pr.thread(MINOR, author=author), resolver)
    assert github.pull().findings[0].resolved_by_reviewer == by_reviewer


@pytest.mark.parametrize(
    ("author", "editor", "body", "by_reviewer"),
    [
        (CODERABBIT, CODERABBIT, f"{MINOR}\n\n✅ Addressed in commit 1234567", True),
        (SEER, SEER, f"*Resolved in 1234567*\n\n{bots.seer_finding()}", True),
        (SEER, AGENT, f"*Resolved in 1234567*\n\n{bots.seer_finding()}", False),
    ],
)
def test_a_bot_may_edit_its_finding_to_say_that_it_is_resolved(github, pr, author, editor, body, by_reviewer):
    thread = pr.thread(MINOR, author=author)
    pr.edit(thread["posts"][0], body, editor)
    pr.resolve(thread, None)
    assert github.pull().findings[0].resolved_by_reviewer == by_reviewer


def test_devins_analysis_note_asks_for_nothing(github, pr):
    github.configure({"login": "devin-ai-integration"})
    pr.thread(bots.devin_finding("analysis"), author=DEVIN)
    bug = pr.thread(bots.devin_finding(), author=DEVIN)
    assert keys(github.pull()) == [bug["id"]]


@pytest.mark.parametrize(("lacks_field", "severity"), [(False, "high"), (True, None)])
def test_copilots_severity_is_read_where_the_server_has_it(github, pr, lacks_field, severity):
    github.hub.lacks_copilot_severity = lacks_field
    pr.thread(TEXT, author=COPILOT, severity="HIGH")
    assert github.pull().findings[0].severity == severity


def test_a_server_without_copilots_severity_is_asked_for_it_once(github):
    github.hub.lacks_copilot_severity = True
    github.pull()
    github.pull()
    assert github.hub.count("Detail") == 3


def test_threads_and_reviews_on_later_pages_are_read(github, pr):
    for _ in range(105):
        pr.resolve(pr.thread("Why?", author=AGENT))
        pr.review("Fine.", AGENT)
    pr.thread(MINOR)
    pr.review(GEMINI_BODY)
    assert [finding.origin for finding in github.pull().findings] == ["thread", "review_body"]


@pytest.mark.parametrize(
    "author", [person("gemini-code-assist") | {"databaseId": 176961590}, GEMINI | {"databaseId": 1}, None]
)
def test_a_reviewer_is_known_by_its_type_and_id_and_never_by_its_name(github, pr, author):
    pr.thread(MINOR, author=author)
    pull = github.pull()
    assert pull.findings == ()
    assert len(pull.other_threads) == 1


def test_a_draft_is_no_thread(github, pr):
    pr.thread("A draft.", author=AGENT)["posts"][0]["state"] = "PENDING"
    assert github.pull().other_threads == ()


def test_an_outdated_thread_keeps_its_original_line(github, pr):
    pr.thread(MINOR)["line"] = None
    assert github.pull().findings[0].lines == (6, 6)


def test_an_old_thread_does_not_stand_for_a_new_finding_in_a_summary(github, pr):
    pr.resolve(pr.thread(bots.qodo_finding(), author=QODO))
    pr.comment(qodo_summary("1-2", "The total can overflow"), QODO)
    assert len(github.pull().unread_reviews) == 1


def test_an_overview_that_tallies_and_links_its_threads_is_not_unread(github, pr):
    high = bots.icon("dot", "High severity")
    listing = fold("Open (1)", f"- {high} [{TITLE}](#discussion_r1) · New")
    review = pr.review(f"### Changes recommended\n\n**Findings:** 1 {high}\n\n{listing}", COPILOT)
    pr.thread(TEXT, author=COPILOT, review=review)
    assert github.pull().unread_reviews == ()


def test_a_heading_inside_a_counted_fold_is_not_counted_again(github, pr):
    pr.review(bots.copilot_suppressed().replace("**app.py", "**Previously missed (1)**\n\n**app.py"), COPILOT)
    assert github.pull().unread_reviews == ()
