"""Whoever can write a handoff has the chair's power, so every change of its terms leaves a trace."""

from collections.abc import Collection, Mapping

from anu_watcher.model.handoff import Handoff
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import excerpt, without_credentials

AUTHORIZATION = "authorization "
_PLAIN_TERMS = ("target_worktree", "branch", "remote", "repo", "base_branch", "expected_report", "pr_kind")


def terms_of(handoff: Handoff) -> dict[str, str]:
    terms = {name: without_credentials(getattr(handoff, name) or "") for name in _PLAIN_TERMS}
    terms |= {name: ", ".join(sorted(getattr(handoff, name))) for name in ("expected_files", "forbidden_paths")}
    terms["pr_number"] = str(handoff.pr_number or "")
    for grant in handoff.authorizations:
        limits = {"max_rounds": grant.max_rounds, "expires_at": grant.expires_at, "pushers": grant.pushers}
        terms[AUTHORIZATION + grant.id] = ", ".join(
            f"{key} {value}" for key, value in limits.items() if value is not None
        )
    return {name: value for name, value in terms.items() if value}


def changes(old: Mapping[str, str], new: Mapping[str, str], by_command: Collection[str]) -> list[Reason]:
    """An authorization that the chair added by command is no amendment, and nor is learning the PR's number."""
    expected = {"pr_number", *(AUTHORIZATION + name for name in by_command)} - old.keys()
    return [
        amendment(name, old.get(name), new.get(name))
        for name in sorted({*old, *new} - expected)
        if old.get(name) != new.get(name)
    ]


def amendment(term: str, old: str | None, new: str | None) -> Reason:
    code = "authorizations" if term.startswith(AUTHORIZATION) else term
    return Reason(code, f"{term} was {excerpt(old or 'not set', 400)}, and is now {excerpt(new or 'not set', 400)}")
