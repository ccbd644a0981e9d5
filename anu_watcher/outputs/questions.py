"""What the chair can do about a marker."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from anu_watcher.model.messages import Marker
from anu_watcher.model.reason import Code
from anu_watcher.model.text import shell_word
from anu_watcher.model.verdict import Kind

SHORT_ID = 6  # a marker is also known by this many of its id's last digits
_SHORT_SHA = 12
_ONLY_LACKS_A_ROUND = {Code.NO_AUTHORIZATION, Code.ROUNDS_EXHAUSTED}


class Option(NamedTuple):
    what: str
    command: str | None = None

    def __str__(self) -> str:
        return f"{self.what}: {self.command}" if self.command else self.what


class Question(NamedTuple):
    markers: list[Marker]
    options: tuple[Option, ...]


def questions(task: str, markers: Sequence[Marker], short: bool = False) -> list[Question]:
    """Markers that leave the chair the same options are one question. `short` ids are for people to type."""
    commands = _Commands(shell_word(task), short)
    # What a refused push did to the PR as a whole is settled with that push.
    push = next((marker for marker in markers if _is_about_a_push(marker)), None)
    along = [marker for marker in markers if push and _is_about_the_whole_pr(marker)]
    grouped: dict[tuple[Option, ...], list[Marker]] = defaultdict(list)
    for marker in markers:
        if push and (marker is push or marker in along):
            grouped[tuple(_for_push(push, along, commands))].append(marker)
        else:
            grouped[tuple(_OPTIONS.get(marker["kind"], _for_finish)(marker, commands))].append(marker)
    return [Question(group, options) for options, group in grouped.items()]


class _Commands(NamedTuple):
    task: str
    short: bool

    def on(self, verb: str, *markers: Marker) -> str:
        return f"anu-watcher {verb} {self.task}{self.flags(markers)}"

    def flags(self, markers: Sequence[Marker]) -> str:
        ids = (marker["id"][-SHORT_ID:] if self.short else marker["id"] for marker in markers)
        return "".join(f" --marker {marker_id}" for marker_id in ids)

    def accept_head(self, marker: Marker) -> str:
        head = marker["head_sha"] or ""
        return f"{self.on('approve')} --head {head[:_SHORT_SHA] if self.short else head}"


def _is_about_a_push(marker: Marker) -> bool:
    return marker["kind"] in (Kind.HEAD_ADVANCE_UNAUTHORIZED, Kind.HEAD_DIVERGED)


def _is_about_the_whole_pr(marker: Marker) -> bool:
    return marker["kind"] == Kind.CHAIR_REQUIRED and "paths" in marker["details"]


def _codes(marker: Marker) -> set[str]:
    return {reason["code"] for reason in marker["reasons"]}


def _accepting(markers: Sequence[Marker], what: str) -> str:
    if any(Code.CREDENTIAL in _codes(marker) for marker in markers):
        return f"Rotate the secret, then accept {what}"
    return f"Accept {what}"


def _for_push(push: Marker, along: Sequence[Marker], commands: _Commands) -> list[Option]:
    options = [Option(_accepting(along, "this head"), commands.accept_head(push) + commands.flags(along))]
    if _codes(push) <= _ONLY_LACKS_A_ROUND:
        options.append(Option("Accept it if it is a micro-fix", commands.on("authorize")))
    return [*options, Option("Send it back", commands.on("reject", push))]


def _for_micro_fix(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option("Let the agent fix micro-fixes", commands.on("authorize"))]


def _for_chair_required(marker: Marker, commands: _Commands) -> list[Option]:
    if _is_about_the_whole_pr(marker):
        return [Option(_accepting([marker], "the PR as it is"), commands.on("approve", marker))]
    if Code.UNREAD_REVIEW in _codes(marker):
        return [Option("Read it yourself, and then go on", commands.on("dismiss", marker))]
    options = [
        Option("Have the agent fix it", commands.on("approve", marker)),
        Option("Leave it unfixed", commands.on("dismiss", marker)),
    ]
    if _codes(marker) <= _ONLY_LACKS_A_ROUND:
        options.insert(0, Option("Grant more rounds", commands.on("authorize")))
    return options


def _for_repair(marker: Marker, commands: _Commands) -> list[Option]:
    return [
        Option("Let the agent mend such things", commands.on("authorize")),
        Option("Have it mend only this", commands.on("approve", marker)),
        Option("See to it yourself", commands.on("dismiss", marker)),
    ]


def _for_ask(marker: Marker, commands: _Commands) -> list[Option]:
    options = [
        Option("Allow more lines and files for its next push", commands.on("approve", marker)),
        Option("Say no, with --note TEXT if you like", commands.on("reject", marker)),
    ]
    disputed = marker["details"].get("disputed")
    if disputed and _is_about_a_push(disputed):
        options.insert(0, Option("Accept that head", commands.accept_head(disputed)))
    elif disputed:
        options.insert(0, Option("Agree, and leave it unfixed", commands.on("dismiss", disputed)))
    return options


def _for_ready(marker: Marker, commands: _Commands) -> list[Option]:
    if command := marker["details"].get("merge"):
        return [Option("Merge it", command)]
    return [Option(f"Merge {marker['head_sha']}")]


def _for_retraction(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option("Do not merge it until you hear again")]


def _for_artifacts(marker: Marker, commands: _Commands) -> list[Option]:
    return [
        Option("Have the agent take them out"),
        Option("Or read them, since no rule has, and keep them", commands.on("dismiss", marker)),
    ]


def _for_stalled(marker: Marker, commands: _Commands) -> list[Option]:
    details = marker["details"]
    if "threads" in details:
        first = Option("Have the agent fix it", commands.on("approve", marker))
    elif details.get("has_order"):
        first = Option("Send the order again", commands.on("approve", marker))
    else:
        first = Option(f"Follow it up with {details.get('owner', 'whoever is late')}")
    return [first, Option("Or stop waiting", commands.on("dismiss", marker))]


def _for_delivery(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option("Mend the hook or URL, then send again", commands.on("recheck"))]


def _for_input(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option(f"Mend {marker['details']['file']}, and any others that `anu-watcher doctor` lists")]


def _for_fault(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option("Find the cause", "anu-watcher doctor")]


def _for_ending(marker: Marker, commands: _Commands) -> list[Option]:
    return [Option("See what happened", commands.on("explain"))]


def _for_finish(marker: Marker, commands: _Commands) -> list[Option]:
    return [
        Option("Have the agent put it right and finish again"),
        Option("Or accept it as it is", commands.on("dismiss", marker)),
    ]


_OPTIONS = {
    Kind.EXPECTED_FILES_MICRO_FIX: _for_micro_fix,
    Kind.CHAIR_REQUIRED: _for_chair_required,
    Kind.CHECKS_FAILING: _for_repair,
    Kind.MERGE_CONFLICT: _for_repair,
    Kind.AGENT_ASKS: _for_ask,
    Kind.READY_TO_MERGE: _for_ready,
    Kind.NO_LONGER_READY: _for_retraction,
    Kind.PR_DIFF_CONTAMINATED: _for_artifacts,
    Kind.STALLED: _for_stalled,
    Kind.DELIVERY_FAILED: _for_delivery,
    Kind.INPUT_INVALID: _for_input,
    Kind.SOURCE_UNAVAILABLE: _for_fault,
    Kind.HANDOFF_STALE: _for_fault,
    Kind.PR_CLOSED: _for_ending,
    Kind.CALLBACK_ACCEPTED: _for_ending,
}
