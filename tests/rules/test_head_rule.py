"""Rule 2's table. It needs no repository."""

from dataclasses import replace

import pytest

from anu_watcher.model.change import Change
from anu_watcher.model.config import HeadAdvanceSettings, HygieneSettings
from anu_watcher.model.fix import Spot
from anu_watcher.model.handoff import Authorization
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Code, Concern, Reason, Tier
from anu_watcher.model.scope import Scope
from anu_watcher.rules.authorization.rounds import Allowance, OrderedFinding, Rejection, Round, Rounds
from anu_watcher.rules.authorization.waivers import Waiver
from anu_watcher.rules.head.bases import Bases
from anu_watcher.rules.head.decide import Diverge, Refuse, Wait, decide
from anu_watcher.rules.head.facts import HeadFacts, Lineage, Push
from anu_watcher.rules.head.fix import Artifacts, is_cleanup, select_fix
from anu_watcher.rules.head.outcome import outcome_of
from anu_watcher.rules.head.resolution import Side, own_objections
from anu_watcher.rules.head.state import Advance, Authority, HeadState, Step, rounds_after
from anu_watcher.rules.hygiene.artifacts import Hygiene

OLD = "a" * 40
NEW = "b" * 40
PINNED = HeadState((Step("t", None, OLD, "", Authority.PINNED),), was_pushed=True)
GRANT = Authorization(id="g", max_rounds=2)
OPEN_ROUND = Rounds({"g": 1}, current=Round("g", OLD, 40))
FIX = Push(NEW, round_lines=5)

STRAY = Reason(Code.OUTSIDE_EXPECTED_FILES, "", "other.py")
CONTRACT = Reason(Code.CONTRACT, "", "app.py", "public_interface")
DELETION = Reason(Code.CRITICAL7, "", "app.py", "data_loss")
SECRET = Reason(Code.CREDENTIAL, "", "app.py", tier=Tier.BLOCKING)
BINARY = Reason(Code.SCOPE, "", "app.py", Concern.UNREAD)
OVERRIDE = Reason(Code.ADMIN_OVERRIDE, "", "app.py", "admin_override")


def move(push=FIX, rounds=None, grants=(GRANT,), state=PINNED, rewrites="ask", **facts):
    allowance = Allowance(grants, 0, 40, rounds or Rounds(), now=1000)
    facts = {"pull": Pull("open", NEW), "push": push} | facts
    return decide(HeadFacts(**facts), state, allowance, HeadAdvanceSettings(rewrites=rewrites))


def objecting(*reasons):
    return replace(FIX, objections=reasons)


def codes(refusal):
    return {reason.code for reason in refusal.reasons}


@pytest.mark.parametrize(
    ("push", "authority"),
    [
        (Push(NEW, has_own_change=False), Authority.BASE_SYNC),
        (Push(NEW, only_removes_artifacts=True), Authority.ANU_HYGIENE),
    ],
)
def test_some_pushes_need_nobodys_word_and_no_round(push, authority):
    assert move(push, grants=()) == Advance(NEW, authority)


def test_a_micro_fix_with_no_order_opens_a_round():
    assert rounds_after(Rounds(), move()).used == {"g": 1}


def test_a_micro_fix_shares_the_open_round():
    assert rounds_after(OPEN_ROUND, move(rounds=OPEN_ROUND)).used == {"g": 1}


@pytest.mark.parametrize(
    ("grants", "rounds", "code"),
    [
        ((), Rounds(), Code.NO_AUTHORIZATION),
        ((GRANT,), Rounds(revoked=("g",)), Code.NO_AUTHORIZATION),
        ((GRANT,), Rounds({"g": 2}), Code.ROUNDS_EXHAUSTED),
    ],
)
def test_without_a_round_the_chair_is_asked(grants, rounds, code):
    refusal = move(rounds=rounds, grants=grants)
    assert codes(refusal) == {code}
    assert not refusal.to_agent


@pytest.mark.parametrize("push", [objecting(STRAY), objecting(CONTRACT), objecting(BINARY), Push(NEW, round_lines=41)])
def test_what_the_agent_can_mend_goes_back_to_it(push):
    assert move(push).to_agent


@pytest.mark.parametrize("reason", [DELETION, SECRET, OVERRIDE])
def test_one_grave_objection_takes_the_whole_push_to_the_chair(reason):
    assert not move(objecting(STRAY, reason)).to_agent


def test_a_second_refusal_in_a_round_goes_to_the_chair():
    assert not move(objecting(STRAY), replace(OPEN_ROUND, sent_back="c" * 40)).to_agent


def test_a_rejected_head_stays_refused_although_it_is_a_micro_fix():
    assert codes(move(rounds=Rounds(rejected=Rejection(NEW, "")))) == {"rejected"}


def test_the_pushes_of_new_work_are_free():
    assert move(objecting(DELETION), doing_new_work=True) is None


def approving(reason, pushed=False):
    finding = OrderedFinding("f", Spot("app.py"), (Waiver.of(reason),), pushed)
    return replace(OPEN_ROUND, ordered=(finding,))


WIDER = Reason(Code.SCOPE, "", "app.py", "wider_scope")
INJECTION = Reason(Code.CRITICAL7, "", "app.py", "exploitable_weakness")


@pytest.mark.parametrize(
    ("approved", "push"),
    [
        (DELETION, objecting(DELETION)),
        (Reason(Code.CONTRACT, "", "app.py", "contract_change"), objecting(CONTRACT)),
        (WIDER, objecting(STRAY)),
        (WIDER, Push(NEW, round_lines=500)),
    ],
)
def test_an_approval_waives_its_concern(approved, push):
    assert isinstance(move(push, approving(approved)), Advance)


@pytest.mark.parametrize(
    ("approved", "objection"),
    [
        (INJECTION, DELETION),
        (DELETION, replace(DELETION, path="other.py")),
        (WIDER, BINARY),
        (WIDER, DELETION),
        (WIDER, Reason(Code.SCOPE, "", "app.py", Concern.NEW_DEPENDENCY)),
        (BINARY, BINARY),
        (SECRET, SECRET),
        (CONTRACT, replace(CONTRACT, concern=Concern.BROKEN)),
        (Reason(Code.CREDENTIAL, "", "app.py", "A_TOKEN"), Reason(Code.CREDENTIAL, "", "app.py", "B_TOKEN")),
    ],
)
def test_an_approval_waives_nothing_else(approved, objection):
    assert move(objecting(objection), approving(approved)).reasons == (objection,)


def test_a_waiver_ends_as_soon_as_its_finding_is_pushed_for_and_resolved():
    assert isinstance(move(objecting(STRAY), approving(WIDER, pushed=True), finished_findings={"f"}), Refuse)


def test_a_waiver_serves_the_push_that_arrives_together_with_the_resolving():
    assert isinstance(move(objecting(STRAY), approving(WIDER), finished_findings={"f"}), Advance)


@pytest.mark.parametrize(
    ("push", "expected"),
    [
        (replace(FIX, lineage=Lineage.REWRITTEN), Diverge(would_pass_if_judged=True)),
        (replace(objecting(DELETION), lineage=Lineage.REWRITTEN), Diverge(would_pass_if_judged=False)),
        (Push(NEW, Lineage.ANCESTOR), Diverge()),
    ],
)
def test_rewritten_history_goes_to_the_chair(push, expected):
    assert move(push) == expected


def test_a_rewrite_can_be_judged_like_any_push():
    assert move(replace(FIX, lineage=Lineage.REWRITTEN), rewrites="judge").authority == "EXCEPTIONAL_OWNER_TRIGGER"


def test_a_rewind_is_never_judged():
    assert move(Push(NEW, Lineage.ANCESTOR), rewrites="judge") == Diverge()


def test_an_older_head_from_a_lagging_api_is_waited_out():
    assert move(Push(NEW, Lineage.ANCESTOR), pull=Pull("open", NEW, head_from_git=False)) == Wait()


def test_a_micro_fix_waits_for_the_second_opinion():
    assert move(replace(FIX, opinion=None)) == Wait(for_opinion=True)


def test_the_second_opinion_can_only_stop_a_push():
    assert move(replace(objecting(STRAY), opinion=())).reasons == (STRAY,)


@pytest.mark.parametrize(("pushers", "code"), [(None, "pusher_unknown"), (frozenset({"me", "other"}), "pusher")])
def test_only_listed_pushers_may_push(pushers, code):
    refusal = move(replace(FIX, pushers=pushers), grants=[Authorization(id="g", pushers=("me",))])
    assert codes(refusal) == {code}
    assert not refusal.to_agent


@pytest.mark.parametrize(("draft", "expected"), [(False, Advance(NEW, Authority.PINNED, False)), (True, None)])
def test_the_head_is_pinned_once_the_pr_is_no_draft(draft, expected):
    assert move(None, state=HeadState(), pull=Pull("open", NEW, draft=draft)) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "own"),
    [
        (Side([CONTRACT], []), Side([], [CONTRACT]), []),
        (Side([], [DELETION]), Side([DELETION], []), []),
        (Side([CONTRACT], [CONTRACT]), Side([CONTRACT], []), [CONTRACT]),
        (Side([], []), Side([DELETION], []), [DELETION]),
        (Side([DELETION], []), Side([], []), [DELETION]),
    ],
    ids=["the base brought it", "the PR brought it", "new to both", "drops the base's guard", "drops the PR's guard"],
)
def test_a_resolution_is_judged_by_what_neither_side_brought(ours, theirs, own):
    assert own_objections(ours, theirs) == own


NOTES = Change("notes.md")
CODE = Change("app.py")
HYGIENE = Hygiene(HygieneSettings(), Scope(expected=("app.py",)))


@pytest.mark.parametrize(
    ("own", "artifacts", "undone", "expected"),
    [
        (OwnChange((NOTES,)), Artifacts({"notes.md"}, set(), {}), (), True),
        (OwnChange((NOTES, CODE)), Artifacts({"notes.md"}, set(), {"app.py": CODE}), (), False),
        (OwnChange((NOTES,)), Artifacts({"notes.md"}, {"notes.md"}, {"notes.md": NOTES}), (), False),
        (OwnChange(conflicts=("notes.md",)), Artifacts({"notes.md"}, set(), {}), (), False),
        (OwnChange(), Artifacts(set(), set(), {}), ["run-evidence.md"], True),
        (OwnChange(), Artifacts(set(), set(), {}), ["app.py"], False),
    ],
    ids=["removed", "with code", "edited", "in a conflict", "came and went", "code came and went"],
)
def test_what_a_cleanup_is(own, artifacts, undone, expected):
    assert is_cleanup(own, artifacts, undone, HYGIENE) == expected


def test_a_file_that_stops_being_an_artifact_is_judged_whole():
    assert select_fix([], Artifacts({"notes.md"}, set(), {"notes.md": NOTES}), HYGIENE) == [NOTES]


@pytest.mark.parametrize(
    ("bases", "expected"),
    [
        (Bases("mine", pinned="main", default="main"), True),
        (Bases("mine"), False),
        (Bases("main", pinned="parent", default="main"), False),
        (Bases("release", pinned="main", in_handoff="release"), False),
    ],
    ids=["the agent's own", "none pinned yet", "the default", "the handoff's"],
)
def test_which_base_is_another_one(bases, expected):
    assert bases.is_retargeted == expected


def outcome(push, rounds=OPEN_ROUND):
    facts = HeadFacts(Pull("open", NEW), push=push)
    return outcome_of(move(push, rounds), facts, PINNED, Allowance([GRANT], 0, 40, rounds, now=1000), poll=10)


@pytest.mark.parametrize("first", [STRAY, DELETION], ids=["sent to the agent", "sent to the chair"])
def test_any_refusal_uses_up_the_agents_try(first):
    later = replace(objecting(STRAY), head="c" * 40)
    assert not move(later, outcome(objecting(first)).rounds).to_agent


@pytest.mark.parametrize(("refused_earlier", "paths"), [(None, {"app.py"}), (NEW, set())])
def test_a_push_that_came_before_the_order_is_no_refused_fix(refused_earlier, paths):
    rounds = replace(OPEN_ROUND, current=Round("g", OLD, 40, refused=refused_earlier))
    assert outcome(replace(objecting(DELETION), fix=(CODE,)), rounds).refused_fix == paths
