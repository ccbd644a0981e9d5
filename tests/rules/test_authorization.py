"""What the chair's commands do to the rounds. It needs no repository."""

from dataclasses import replace

import pytest

from anu_watcher.model.handoff import Authorization
from anu_watcher.rules.authorization import chair
from anu_watcher.rules.authorization.amendments import Terms
from anu_watcher.rules.authorization.rounds import APPROVAL, Allowance, Round, Rounds

HEAD = "a" * 40
GRANT = Authorization(id="g", max_rounds=2)
OPEN_ROUND = Rounds({"g": 1}, current=Round("g", HEAD, 40))


def allowance(rounds, grants=(GRANT,), default_rounds=0):
    return Allowance(grants, default_rounds, 40, rounds, now=0)


def terms(*authorizations):
    return Terms({"t": {f"authorization {name}": "max_rounds 2" for name in authorizations}})


def test_revoking_ends_the_default_rounds_too():
    assert not allowance(chair.revoke(OPEN_ROUND, Terms(), ["g"]), default_rounds=3).live


def test_revoking_reaches_the_authorizations_of_a_handoff_that_is_broken_just_now():
    assert not allowance(chair.revoke(OPEN_ROUND, terms("g"), [])).live


@pytest.mark.parametrize(
    ("before", "used"),
    [(allowance(OPEN_ROUND), {"g": 1}), (allowance(Rounds()), {"g": 1}), (allowance(Rounds(), ()), {APPROVAL: 1})],
    ids=["an open round", "a round left", "no authorization"],
)
def test_granting_room_opens_a_round_only_if_none_is_open(before, used):
    assert chair.grant_room(before, HEAD).used == used


@pytest.mark.parametrize(("answered", "stays_open"), [(False, True), (True, False)])
def test_a_new_authorization_ends_a_round_that_was_answered(answered, stays_open):
    rounds = replace(OPEN_ROUND, current=Round("g", HEAD, 40, answered=answered))
    assert bool(chair.after_amendment(rounds, terms("g"), terms("g", "new")).current) == stays_open


def test_a_round_ends_with_its_authorization():
    assert chair.without_lapsed_round(allowance(OPEN_ROUND, ())).current is None
