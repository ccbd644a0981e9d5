"""Where to look for a chain's pull request."""

from typing import Any

from anu_watcher.decide.state import PullState
from anu_watcher.model.chain import Chain
from anu_watcher.model.config import Config
from anu_watcher.model.pull import Target
from anu_watcher.sources.remote_names import github_repo

_NOTHING_KNOWN = PullState()


def target_of(chain: Chain, config: Config, known: PullState | None = None) -> Target | None:
    """None while a handoff is broken, or the remote is not known."""
    place = chain.leader.place
    if not chain.readable or not place or not place.remote:
        return None
    known = known or _NOTHING_KNOWN
    repo = _newest(chain, "repo") or github_repo(place.remote, config.github.api_url)
    number = _newest(chain, "pr_number")
    return Target(
        chain.leader.id,
        place.remote,
        place.branch,
        repo,
        base_branch=_newest(chain, "base_branch"),
        pr_number=number,
        named_head=_newest(chain, "head_sha"),
        pr_id=known.id if known.lookup == f"{repo} {number}" else None,
        last_head=known.last_head or _last_recorded_head(chain),
        closed=bool(known.closed),
    )


def _newest(chain: Chain, key: str) -> Any:
    """A follow-up need not repeat what an earlier handoff said about the PR."""
    values = (getattr(handoff, key) for handoff in reversed(chain.handoffs))
    return next(filter(None, values), None)


def _last_recorded_head(chain: Chain) -> str | None:
    history = _newest(chain, "head_sha_history")
    head = history[-1].get("to") if history else None
    return head if isinstance(head, str) and head.isalnum() else None
