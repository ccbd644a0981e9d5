"""Rule 4, CALLBACK_LOCATION_METADATA: a task finishes in its own worktree and leaves evidence that lasts."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from anu_watcher.model.callback import EVIDENCE_FIELDS, Checkout, Received, Whereabouts
from anu_watcher.model.config import Recipient
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Kind, Verdict

_SUMMARIES = {
    Kind.WORKTREE_CONTEXT_MISMATCH: "the task is not in its worktree",
    Kind.EVIDENCE_NOT_DURABLE: "the evidence will not last",
    Kind.LOCATION_METADATA_MISSING: "the callback lacks location fields",
}


def checkout_faults(checkout: Checkout, branch: str | None) -> Iterator[Reason]:
    """A worktree exists, is the top of a git checkout, and is on its branch."""
    if not checkout.exists:
        yield Reason("worktree_missing", f"{checkout.path} does not exist")
    elif not checkout.is_top:
        yield Reason("not_worktree_top", f"{checkout.path} is not the top of a git worktree")
    elif branch and checkout.branch != branch:
        yield Reason("wrong_branch", f"{checkout.path} is on {checkout.branch or 'no branch'}, not {branch}")


def context_faults(
    received: Received, found: Whereabouts, worktree: str | None, branch: str | None
) -> Iterator[Reason]:
    """Holds a callback to its own `target_worktree`, and to the handoff's worktree and branch when there is one."""
    callback = received.callback
    target = found.paths.get("target_worktree", worktree)
    for field in ("finish_task_cwd", "goal_assertion_cwd"):
        if target and found.paths.get(field, target) != target:
            yield Reason(field, f"{field} is {found.paths[field]}, not the worktree {target}")
    if worktree and target != worktree:
        yield Reason("target_worktree", f"target_worktree is {target}, but the handoff's is {worktree}")
    if branch and callback.git_branch not in (None, branch):
        yield Reason("git_branch", f"git_branch is {callback.git_branch}, but the handoff's is {branch}")
    if found.checkout:
        yield from checkout_faults(found.checkout, branch or callback.git_branch)
    if found.head_on_branch is False:
        yield Reason("git_head", f"git_head {callback.git_head} is not on {branch or callback.git_branch}")


def evidence_faults(found: Whereabouts, volatile_roots: Sequence[str]) -> Iterator[Reason]:
    for field in EVIDENCE_FIELDS:
        if not (path := found.paths.get(field)):
            continue
        if root := next((root for root in volatile_roots if PurePosixPath(path).is_relative_to(root)), None):
            yield Reason("volatile", f"{field} {path} is under {root}", path)
        elif field in found.absent:
            yield Reason("missing", f"{field} {path} does not exist", path)


def objections(
    received: Received | None, context: Sequence[Reason], evidence: Sequence[Reason], worktree: Sequence[Reason] = ()
) -> list[Verdict]:
    """The first three outcomes, which can fire together. Each new callback gets an answer of its own."""
    missing = [Reason("missing_field", f"{name} is absent", name) for name in (received.missing if received else ())]
    faults = {
        Kind.WORKTREE_CONTEXT_MISMATCH: (context, worktree),
        Kind.EVIDENCE_NOT_DURABLE: (evidence, ()),
        Kind.LOCATION_METADATA_MISSING: (missing, ()),
    }
    verdicts = []
    for kind, (claimed, seen) in faults.items():
        if not (reasons := tuple(dict.fromkeys([*claimed, *seen]))):
            continue
        parts = [f"{reason.code} {reason.path}" for reason in reasons]
        answers = received if claimed else None
        verdicts.append(
            Verdict(
                kind,
                _SUMMARIES[kind],
                to=_recipients(answers),
                head=answers.callback.git_head if answers else None,
                reasons=reasons,
                details=_details(answers)
                | ({"fields": list(answers.missing)} if answers and claimed is missing else {}),
                parts=(*parts, answers.id) if answers else tuple(parts),
            )
        )
    return verdicts


def acceptance(received: Received) -> Verdict:
    callback = received.callback
    return Verdict(
        Kind.CALLBACK_ACCEPTED,
        "the task failed" if callback.outcome == "failure" else "the task finished",
        to=_recipients(received),
        head=callback.git_head,
        reasons=(Reason(callback.outcome, "its callback came from its worktree, and its evidence is durable"),),
        details=_details(received),
    )


def _recipients(received: Received | None) -> tuple[Recipient, ...]:
    return ("collector", "chair") if received and received.callback.outcome == "failure" else ("collector",)


def _details(received: Received | None) -> dict[str, object]:
    return {"callback": received.file, "outcome": received.callback.outcome} if received else {}
