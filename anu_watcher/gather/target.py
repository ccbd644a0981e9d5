"""Where to look for a chain's pull request."""

from anu_watcher.decide.state import PullState
from anu_watcher.model.chain import Chain
from anu_watcher.model.config import Config
from anu_watcher.model.handoff import newest_value
from anu_watcher.model.pull import Target
from anu_watcher.sources.remote_names import github_repo

_NOTHING_KNOWN = PullState()


def target_of(chain: Chain, config: Config, known: PullState | None = None) -> Target | None:
    """None while a handoff is broken, or the remote is not known."""
    place = chain.leader.place
    if not chain.readable or not place or not place.remote:
        return None
    known = known or _NOTHING_KNOWN
    repo = newest_value(chain.handoffs, "repo") or github_repo(place.remote, config.github.api_url)
    number = newest_value(chain.handoffs, "pr_number")
    return Target(
        chain.leader.id,
        place.remote,
        place.branch,
        repo,
        base_branch=newest_value(chain.handoffs, "base_branch"),
        pr_number=number,
        named_head=newest_value(chain.handoffs, "head_sha"),
        pr_id=known.id if known.lookup == f"{repo} {number}" else None,
        last_head=known.last_head or _last_recorded_head(chain),
        closed=bool(known.closed),
    )


def _last_recorded_head(chain: Chain) -> str | None:
    history = newest_value(chain.handoffs, "head_sha_history")
    head = history[-1].get("to") if history else None
    return head if isinstance(head, str) and head.isalnum() else None
