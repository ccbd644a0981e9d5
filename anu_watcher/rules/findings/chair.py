"""What the chair's word on a finding does."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from anu_watcher.rules.findings.state import Case, FindingsState


def approve(state: FindingsState, keys: Iterable[str], seen: Collection[str], accepted: str | None) -> FindingsState:
    """Orders their fixes, and waives the reasons whose labels the chair has `seen`. Only a later push answers it."""
    return _changed(state, keys, lambda case: case.with_approval(seen, accepted))


def dismiss(state: FindingsState, keys: Iterable[str]) -> FindingsState:
    """Ends them without a fix. One returns if an edit gives it a new reason."""
    return _changed(state, keys, lambda case: replace(case, dismissed=True))


def forward(state: FindingsState, versions: Mapping[str, str]) -> FindingsState:
    """Makes findings of people's threads, each in the version that the chair saw."""
    return replace(state, forwarded={**state.forwarded, **versions})


def revoke(state: FindingsState) -> FindingsState:
    """Takes back each order and approval that no push has answered yet."""
    unanswered = (key for key, case in state.cases.items() if not (case.addressed or case.is_over))
    return _changed(state, unanswered, Case.withdrawn)


def _changed(state: FindingsState, keys: Iterable[str], change: Callable[[Case], Case]) -> FindingsState:
    changed = {key: change(state.cases[key]) for key in keys if key in state.cases}
    return replace(state, cases=state.cases | changed)
