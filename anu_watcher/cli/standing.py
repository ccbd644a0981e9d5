"""How the daemon and a task stand, in words."""

from typing import Any

from anu_watcher.cli.state import TaskStatus, age
from anu_watcher.cli.terminal import duration, paint, say, say_folded
from anu_watcher.model.status import WaitView, state_of_condition
from anu_watcher.model.verdict import Kind, State

COLOURS = {State.NEEDS_CHAIR: "red", State.UNKNOWN: "yellow", State.READY: "green", State.FIXING: "cyan"}


def health_line(daemon: dict[str, Any]) -> str:
    old = age(daemon["last_pass_at"]) if daemon["last_pass_at"] else None
    data = "no pass yet" if old is None else f"last pass {duration(old)} ago"
    if not daemon["running"]:
        return paint(f"○ not running, {data}. Start it with `anu-watcher run`.", fg="yellow")
    if old and old > 3 * daemon.get("poll_seconds", 10) + 30:
        return paint(f"● running but stuck, {data}. See `anu-watcher logs`.", fg="red")
    if github := daemon.get("github"):
        data += f"; GitHub every {duration(github['interval_seconds'])}"
        if github.get("waiting_interval_seconds", github["interval_seconds"]) < github["interval_seconds"]:
            data += f" ({duration(github['waiting_interval_seconds'])} for PRs that await a review or checks)"
        if github["limit"]:
            data += f", {github['remaining']:,} of {github['limit']:,} points left"
    return f"{paint('●', fg='green')} running, {data}"


def needs_chair(standing: TaskStatus) -> bool:
    view = standing.view
    if view["led_by"] and not standing.conditions:
        return False
    if view["failed"] or view["state"] in (State.NEEDS_CHAIR, State.UNKNOWN, State.READY):
        return True
    return any(state_of_condition(each) == State.NEEDS_CHAIR for each in standing.conditions)


def in_a_line(standing: TaskStatus) -> str:
    view = standing.view
    if summary := _conditions_in_a_line(standing):
        is_the_agents = view["state"] == State.FIXING and view["waits"]
        return f"{summary}; {_deadline(view['waits'][0])}" if is_the_agents else summary
    if view["led_by"]:
        return f"continues as {view['led_by']}"
    if said := view["ending"] or view["unknown"]:
        return said
    if view["failed"]:
        return "the task failed"
    if view["waits"]:
        return f"waiting for {view['waits'][0]['what']}; {_deadline(view['waits'][0])}"
    return ""


def _conditions_in_a_line(standing: TaskStatus) -> str | None:
    state = standing.view["state"]
    markers = [each["now"] for each in standing.conditions if state in (state_of_condition(each), State.CLOSED)]
    if len(markers) > 1 and {marker["kind"] for marker in markers} == {Kind.EXPECTED_FILES_MICRO_FIX}:
        return f"{len(markers)} micro-fixes {'need authorization' if state == State.NEEDS_CHAIR else 'to make'}"
    if not markers:
        return None
    others = len(standing.conditions) - 1
    return f"{markers[0]['summary']} (+{others})" if others else markers[0]["summary"]


def _deadline(wait: WaitView) -> str:
    left = -age(wait["deadline"])
    if left > 0:
        return f"{wait['owner']} has {duration(left)} left"
    if wait["owner"] == "the chair":
        return f"it has been yours for {duration(age(wait['since']))}"
    return f"{wait['owner']} is overdue, and you were told"


def say_standing(standing: TaskStatus) -> None:
    view = standing.view
    say()
    facts = {
        "Title": view["title"],
        "PR": view["pr_url"],
        "Accepted head": view["head_sha"],
        "PR head": view["pr_head_sha"] != view["head_sha"] and view["pr_head_sha"],
        "Rounds left": str(view["rounds_left"]),
        "Led by": view["led_by"],
        "Ended": view["ending"],
        "Last judged": view["checked_at"] and f"{duration(age(view['checked_at']))} ago",
        "Unknown": view["unknown"],
    }
    for name, value in facts.items():
        if value:
            say_folded(f"{name}: {value}")
    for wait in view["waits"]:
        say_folded(f"Waiting for {wait['what']}: {_deadline(wait)}")
    for thread in view["other_threads"]:
        say_folded(f"Open thread: {thread['author']} on {thread['path']} {thread['url'] or ''}")
    for condition in standing.conditions:
        say_folded(f"Open: {condition['now']['kind']}, {condition['now']['summary']}")
    if view["proofs"]:
        say()
    for proof in view["proofs"]:
        mark = "✓ met  " if proof["met"] else "✗ unmet"
        say_folded(f"{mark}  {proof['name']}: {proof['detail']}", fg=None if proof["met"] else "yellow")
