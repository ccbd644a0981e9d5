"""The terms of a chain's handoffs, and what has changed in them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from anu_watcher.model.handoff import Handoff
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import excerpt, without_credentials
from anu_watcher.model.verdict import Kind, Verdict

_AUTHORIZATION = "authorization "
_PLAIN_TERMS = (
    "target_worktree",
    "branch",
    "remote",
    "repo",
    "base_branch",
    "expected_report",
    "pr_kind",
    "pr_number",
    "new_work",
)


@dataclass(frozen=True)
class Terms:
    by_task: dict[str, dict[str, str]] = field(default_factory=dict)  # each term of each handoff, as last seen
    granted: tuple[str, ...] = ()  # authorizations that came by command

    @property
    def authorization_ids(self) -> set[str]:
        names = (name for terms in self.by_task.values() for name in terms)
        return {name.removeprefix(_AUTHORIZATION) for name in names if name.startswith(_AUTHORIZATION)}


@dataclass(frozen=True)
class TermChanges:
    terms: Terms
    amendments: dict[str, list[Reason]]  # by task
    follow_ups: list[str]  # a sentence for each that has joined


def compare(old: Terms, handoffs: Sequence[Handoff]) -> TermChanges:
    known = {name: value for terms in old.by_task.values() for name, value in terms.items()}
    by_task = dict(old.by_task)
    amendments = {}
    follow_ups = []
    for handoff in handoffs:
        terms = _terms_of(handoff)
        before = old.by_task.get(handoff.task_id)
        if before is None:
            # A follow-up brings its own scope, but an authorization that it repeats must stay as it was.
            before = terms | {name: known[name] for name in terms.keys() & known if name.startswith(_AUTHORIZATION)}
            if known:
                follow_ups.append(f"the follow-up {handoff.task_id} expects {terms.get('expected_files', 'nothing')}")
        if before != terms and (reasons := _changes(before, terms, old.granted)):
            amendments[handoff.task_id] = reasons
        by_task[handoff.task_id] = terms
    return TermChanges(Terms(by_task, old.granted), amendments, follow_ups)


def _terms_of(handoff: Handoff) -> dict[str, str]:
    terms = {name: without_credentials(str(value)) for name in _PLAIN_TERMS if (value := getattr(handoff, name))}
    terms["expected_files"] = ", ".join(sorted(handoff.expected_files))
    terms["forbidden_paths"] = ", ".join(sorted(handoff.forbidden_paths))
    for grant in handoff.authorizations:
        limits = {"max_rounds": grant.max_rounds, "expires_at": grant.expires_at, "pushers": grant.pushers}
        stated = (f"{key} {value}" for key, value in limits.items() if value is not None)
        terms[_AUTHORIZATION + grant.id] = ", ".join(stated)
    return {name: value for name, value in terms.items() if value}


def _changes(old: Mapping[str, str], new: Mapping[str, str], by_command: Collection[str]) -> list[Reason]:
    """An authorization that the chair added by command is no amendment, and nor is learning the PR's number."""
    expected = {"pr_number", *(_AUTHORIZATION + name for name in by_command)} - old.keys()
    names = sorted({*old, *new} - expected)
    return [amendment(name, old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)]


def amendment(term: str, old: str | None, new: str | None) -> Reason:
    code = "authorizations" if term.startswith(_AUTHORIZATION) else term
    return Reason(code, f"{term} was {excerpt(old or 'not set', 400)}, and is now {excerpt(new or 'not set', 400)}")


def amended(reasons: Sequence[Reason]) -> Verdict:
    changed = list(dict.fromkeys(reason.code for reason in reasons))
    summary = f"the handoff's {', '.join(changed)} changed"
    return Verdict(Kind.HANDOFF_AMENDED, summary, reasons=tuple(reasons), details={"changed": changed})


def ruling(amendment: Reason) -> str:
    """For the ready message."""
    return f"amendment: {amendment.detail}"
