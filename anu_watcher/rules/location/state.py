"""What Rule 4 remembers of each task."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from anu_watcher.model.callback import Received
from anu_watcher.rules import secrets


@dataclass(frozen=True)
class LastCallback:
    """Kept because a collector may delete the file, and its evidence must still last."""

    received: Received
    accepted: bool = False
    sent_back: str | None = None  # the callback that the agent got to mend, since the last accepted one

    @property
    def has_failed(self) -> bool:
        return self.received.callback.outcome == "failure"

    @property
    def finished_at(self) -> str | None:
        """The head at which the task finished well."""
        if self.accepted and not self.has_failed:
            return self.received.callback.git_head
        return None

    def without(self, known_secrets: Collection[str]) -> "LastCallback":
        callback = self.received.callback
        if not known_secrets or not callback.verification_commands:
            return self
        commands = tuple(secrets.mask(command, known_secrets) for command in callback.verification_commands)
        if commands == callback.verification_commands:
            return self
        return replace(
            self, received=replace(self.received, callback=replace(callback, verification_commands=commands))
        )


def newest(dropped: Received | None, last: LastCallback | None, now: float) -> LastCallback | None:
    """The callback that counts. It is `last` itself if nothing newer was dropped."""
    if not dropped:
        return last
    if not last:
        return LastCallback(dropped)
    # Deleting the newest file does not bring an older one back. A time in the future is from a clock since set back.
    if dropped.id == last.received.id or dropped.written_at < last.received.written_at <= now:
        return last
    return LastCallback(dropped, sent_back=last.sent_back)


def to_judge(last: LastCallback | None, stored: LastCallback | None, is_closed: bool) -> LastCallback | None:
    """Once the PR is closed its evidence may go, so only a new callback is judged."""
    return None if is_closed and last is stored else last


def needs_worktree(is_leader: bool, is_closed: bool) -> bool:
    """An earlier task's worktree may be gone by now: its follow-up's is the one in use."""
    return is_leader and not is_closed
