"""The chair's envelopes as short messages, through Apprise."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.text import count, excerpt, printable
from anu_watcher.outputs.next_steps import as_step, questions

if TYPE_CHECKING:
    from apprise import Apprise

_MAX_LINES = 40


def service(name: str, url: str) -> "Apprise":
    """Errors never quote the URL, which holds a secret."""
    try:
        from apprise import Apprise
    except ImportError:
        raise InputError("needs Apprise: install anu-watcher with its [notify] extra", field="notify.urls") from None
    if not (sender := Apprise()).add(url):
        raise InputError(f"{name} is not a URL that Apprise knows", field="notify.urls")
    return sender


def send(name: str, url: str, envelopes: Sequence[dict[str, Any]]) -> None:
    from apprise import NotifyFormat

    tasks = list(dict.fromkeys(envelope["task_id"] for envelope in envelopes))
    lines = [line for envelope in envelopes for line in _lines(envelope, in_full=len(envelopes) <= 5)]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = ["… and more: see `anu-watcher inbox`"]
    title = f"anu-watcher: {tasks[0] if len(tasks) == 1 else count(len(tasks), 'task')} for you"
    # A quoted "@everyone" must not ping a channel.
    body = re.sub(r"(?<![\w/-])@|<(?=[!#])", "\\g<0>\u200b", "\n".join(map(printable, lines)))
    if not service(name, url).notify(body, title, body_format=NotifyFormat.TEXT):
        raise Unavailable(name, "the service did not take the message")


def _lines(envelope: dict[str, Any], in_full: bool) -> list[str]:
    """Each command stands under what it settles."""
    task, lines = envelope["task_id"], []
    for options, markers in questions(task, envelope["markers"]).items():
        for marker in markers:
            lines.append(f"{task}: {marker['summary']} ({marker['kind']})")
            lines += (f"  - {excerpt(reason['detail'], 200)}" for reason in marker["reasons"][: 2 * in_full])
        lines += (f"  > {as_step(option)}" for option in options if in_full)
    return lines
