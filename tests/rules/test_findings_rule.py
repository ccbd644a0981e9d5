"""Rule 1's table, and the rounds that its orders use. It needs no repository."""

from dataclasses import replace

import pytest

from anu_watcher.model.finding import Finding, Reply
from anu_watcher.model.handoff import Authorization
from anu_watcher.model.pull import Pull, UnreadReview
from anu_watcher.model.reason import Code, Reason
from anu_watcher.rules.authorization.rounds import Allowance, Rounds
from anu_watcher.rules.findings import chair
from anu_watcher.rules.findings.decide import decide
from anu_watcher.rules.findings.facts import Classification, FindingsFacts, Touch
from anu_watcher.rules.findings.posted import unread_reviews
from anu_watcher.rules.findings.state import Case, FindingsState, follow

HEAD = "a" * 40
LATER = "b" * 40
GRANT = Authorization(id="g", max_rounds=2)
GRAVE = Reason(Code.CRITICAL7, "", "app.py", "data_loss")


def case(key="f", reasons=(), origin="thread", commit=HEAD, resolved=False, resolved_by=None, **fields):
    finding = Finding(key, key, origin, "bot", "app.py", "", commit=commit, resolved=resolved, resolved_by=resolved_by)
    return Case(finding, "v1", reasons, **fields)


def judged(*cases, rounds=None, grants=(GRANT,), baseline=HEAD, **facts):
    allowance = Allowance(grants, 0, 40, rounds or Rounds(), now=0)
    return decide({each.finding.key: each for each in cases}, FindingsFacts(baseline, **facts), allowance, ["chair"])


def routes(outcome):
    return [(verdict.kind, *verdict.to) for verdict in outcome.verdicts]


TO_AGENT = [("EXPECTED_FILES_MICRO_FIX", "agent")]
TO_CHAIR = [("CHAIR_REQUIRED", "chair")]
CASES = {
    "a micro-fix": (case(), TO_AGENT),
    "resolved": (case(resolved=True), []),
    "a reason against it": (case(reasons=(GRAVE,)), TO_CHAIR),
    "a reason, and the agent resolved it": (case(reasons=(GRAVE,), resolved=True, resolved_by="agent"), TO_CHAIR),
    "a reason, and the chair resolved it": (case(reasons=(GRAVE,), resolved=True, resolved_by="chair"), []),
    "a reason, and deleted": (case(reasons=(GRAVE,), gone=True), TO_CHAIR),
    "dismissed": (case(reasons=(GRAVE,), dismissed=True), []),
    "approved": (case(reasons=(GRAVE,), approved=("critical7 data_loss",)), TO_AGENT),
    "approved for another concern": (case(reasons=(GRAVE,), approved=("critical7 gate_bypass",)), TO_CHAIR),
    "approved, and resolved with no push": (case(approved=(), resolved=True), TO_AGENT),
    "approved, pushed for and resolved": (case(approved=(), resolved=True, file_touched=True), []),
    "pushed for before any order": (case(addressed=True), [("EXPECTED_FILES_MICRO_FIX",)]),
    "no thread, and pushed for": (case(origin="review_body", addressed=True), []),
    "deleted with no push": (case(gone=True), TO_AGENT),
}


@pytest.mark.parametrize("name", CASES)
def test_where_a_finding_goes(name):
    given, expected = CASES[name]
    assert routes(judged(given)) == expected


def test_with_no_authorization_a_micro_fix_is_a_request_to_the_chair():
    assert routes(judged(case(), grants=())) == [("EXPECTED_FILES_MICRO_FIX", "chair")]


def test_with_no_round_left_a_micro_fix_needs_the_chair():
    assert routes(judged(case(), rounds=Rounds({"g": 2}))) == TO_CHAIR


def test_with_no_authorization_only_what_the_chair_approved_is_ordered():
    outcome = judged(case("approved", approved=()), case("other"), grants=())
    assert [verdict.to for verdict in outcome.verdicts] == [("agent",), ("chair",)]


def test_an_order_allows_the_limit_for_each_finding():
    assert judged(case("one"), case("two")).rounds.current.budget == 80


@pytest.mark.parametrize(
    ("second", "baseline", "used"),
    [
        (case("second"), HEAD, 1),
        (case("second"), LATER, 1),
        (case("second", commit=LATER), LATER, 2),
        (case("second", was_ordered=True), HEAD, 2),
    ],
    ids=["same head", "same head, after a push", "a later head", "reopened"],
)
def test_findings_on_one_head_share_a_round(second, baseline, used):
    first = judged(case())
    assert judged(first.cases["f"], second, rounds=first.rounds, baseline=baseline).rounds.used == {"g": used}


def test_a_finding_waits_for_the_second_opinion():
    outcome = judged(case(), opinions={})
    assert outcome.verdicts == []
    assert len(outcome.unvetted) == 1


@pytest.mark.parametrize(("touched", "unfixed"), [(False, 1), (True, 0)])
def test_resolving_with_no_push_rests_on_the_agents_word(touched, unfixed):
    assert len(judged(case(resolved=True, file_touched=touched)).unfixed) == unfixed


def followed(earlier, posted, **facts):
    state = FindingsState({"f": earlier})
    return follow(state, FindingsFacts(HEAD, {"f": posted}, **facts), ["chair"], ())["f"]


def test_an_edit_takes_no_reason_away():
    earlier = case(reasons=(GRAVE,))
    assert followed(earlier, earlier.finding, classified={"f": Classification("v2", HEAD, "low")}).reasons == (GRAVE,)


@pytest.mark.parametrize(
    ("author", "addressed", "codes"), [("chair", False, ["chair_replied"]), ("chair", True, []), ("agent", False, [])]
)
def test_a_chairs_reply_holds_work_that_is_still_to_do(author, addressed, codes):
    earlier = case(addressed=addressed)
    posted = replace(earlier.finding, replies=(Reply(author, "Leave it."),))
    assert [reason.code for reason in followed(earlier, posted).reasons] == codes


@pytest.mark.parametrize(
    ("touch", "is_a_fix"), [(Touch(False), True), (Touch(True, True), True), (Touch(False, True), False)]
)
def test_resolving_a_conflict_elsewhere_in_its_file_is_no_fix(touch, is_a_fix):
    assert followed(case(), case().finding, touched={"f": touch}).file_touched == is_a_fix


@pytest.mark.parametrize(("posted_at", "questions"), [(990, 0), (970, 1), (5000, 1)], ids=["new", "old", "future"])
def test_a_review_that_cannot_be_read_has_a_short_grace(posted_at, questions):
    pull = Pull("open", HEAD, unread_reviews=(UnreadReview("r", "bot", "", posted_at=posted_at),))
    assert len(unread_reviews(pull, now=1000)[0]) == questions


@pytest.mark.parametrize(("addressed", "approved"), [(False, None), (True, ())])
def test_revoking_takes_back_only_an_approval_that_no_push_has_answered(addressed, approved):
    state = FindingsState({"f": case(approved=(), addressed=addressed)})
    assert chair.revoke(state).cases["f"].approved == approved
