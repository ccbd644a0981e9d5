"""The chair's envelopes as messages that can be decided from a phone, through Apprise."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.text import count, excerpt, printable
from anu_watcher.outputs.evidence import evidence_lines, links
from anu_watcher.outputs.questions import Question, questions

if TYPE_CHECKING:
    from apprise import Apprise

_MESSAGE_LENGTH = 3800  # Telegram and ntfy take 4,096
_MOST_MESSAGES = 10
_MOST_IN_FULL = 5  # questions; beyond that, each gets its first reason and its commands
_MOST_MARKERS = 4  # of one question


def service(name: str, url: str) -> "Apprise":
    """Errors never quote the URL, which holds a secret."""
    try:
        from apprise import Apprise
    except ImportError:
        raise InputError("needs Apprise: install anu-watcher with its [notify] extra", field="notify.urls") from None
    sender = Apprise()
    if not sender.add(url):
        raise InputError(f"{name} is not a URL that Apprise knows", field="notify.urls")
    return sender


def send(name: str, url: str, envelopes: Sequence[dict[str, Any]]) -> None:
    import truststore

    truststore.inject_into_ssl()  # so that a company's own certificates are trusted here as they are by git
    from apprise import NotifyFormat

    tasks = list(dict.fromkeys(envelope["task_id"] for envelope in envelopes))
    title = f"anu-watcher: {tasks[0] if len(tasks) == 1 else count(len(tasks), 'task')} for you"
    for body in messages(envelopes):
        if not service(name, url).notify(body, title, body_format=NotifyFormat.TEXT):
            raise Unavailable(name, "the service did not take the message")


def messages(envelopes: Sequence[dict[str, Any]]) -> list[str]:
    """One, unless a burst is too long for that. A question is never split."""
    asked = [(each, question) for each in envelopes for question in questions(each["task_id"], each["markers"], True)]
    in_full = len(asked) <= _MOST_IN_FULL
    bodies: list[str] = []
    for envelope, question in asked:
        text = "\n".join(map(printable, _lines(envelope, question, in_full)))
        if bodies and len(bodies[-1]) + len(text) < _MESSAGE_LENGTH:
            bodies[-1] += f"\n\n{text}"
        else:
            bodies.append(text)
    if len(bodies) > _MOST_MESSAGES:
        bodies[_MOST_MESSAGES - 1 :] = ["… and more: see `anu-watcher inbox`"]
    # A quoted "@everyone" must not ping a channel.
    return [re.sub(r"(?<![\w/-])@|<(?=[!#])", "\\g<0>\u200b", body) for body in bodies]


def _lines(envelope: dict[str, Any], question: Question, in_full: bool) -> Iterator[str]:
    task = envelope["task_id"]
    if envelope.get("title"):
        yield excerpt(envelope["title"], 100)
    shown = question.markers[:_MOST_MARKERS]
    for marker in shown:
        yield f"{task}: {marker['summary']} ({marker['kind']})"
        yield from (f"  {line}" for line in evidence_lines(marker, most_reasons=3 if in_full else 1))
    if len(question.markers) > len(shown):
        yield f"  … and {len(question.markers) - len(shown)} more like it"
    urls = [*links(shown[0]), envelope.get("pr_url")]
    yield from (f"  {url}" for url in dict.fromkeys(filter(None, urls)))
    yield from (f"  → {option}" for option in question.options)
