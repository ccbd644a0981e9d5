"""What the chair's word on a head does."""

from dataclasses import replace

from anu_watcher.rules.authorization.rounds import Rejection, Rounds
from anu_watcher.rules.head.state import HeadState


def approve(state: HeadState, sha: str, by: str) -> HeadState:
    """That very commit is accepted once it is the PR's head, or lies on the way to it."""
    return replace(state, approved_heads=state.approved_heads | {sha: by})


def reject(rounds: Rounds, sha: str, note: str) -> Rounds:
    """That commit goes back to the agent with the note, and its change stays refused even if it is a micro-fix."""
    return replace(rounds, rejected=Rejection(sha, note))
