"""Rule 2: settles the accepted head against the PR's."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.checks import accepted_head
from anu_watcher.checks.context import Pass
from anu_watcher.model.change import Change
from anu_watcher.model.fix import FixContext
from anu_watcher.model.memory import Round, Step
from anu_watcher.model.pull import Pull, Target
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import Topic, Verdict
from anu_watcher.rules import head as rule
from anu_watcher.rules import whole_diff
from anu_watcher.sources import edits, history
from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.worktree import Worktree


def check(run: Pass, target: Target) -> None:
    mirror, pull = run.world.remotes.mirror(target.remote), run.pull
    verdicts: list[Verdict] | None = []
    unwritable = None
    try:
        accepted_head.adopt(run, mirror)
    except OSError as error:
        unwritable = error
    try:
        if pull and run.memory.head:
            run.memory.base_branch = run.memory.base_branch or pull.base_branch
            verdicts = _follow(run, target, pull, mirror)
    except OSError as error:
        unwritable = error
    if unwritable and (head := pull.head if pull and not verdicts else run.memory.head):
        verdicts = [*(verdicts or ()), rule.stale(head, str(unwritable))]
        run.wake_in(run.config.poll_seconds)
    if verdicts is not None:
        run.board.answer(Topic.HEAD, verdicts)


def _follow(run: Pass, target: Target, pull: Pull, mirror: Mirror) -> list[Verdict] | None:
    """None means that it is too early to tell."""
    memory = run.memory
    while (accepted := memory.head or "") != pull.head:
        descends = mirror.surely_descends(accepted, pull.head)
        if (fetched := descends or bool(mirror.commit(accepted))) and not descends:
            descends = mirror.is_ancestor(accepted, pull.head)  # unlike the above, it fails on a damaged mirror
        memory.head_was_pushed |= descends
        outcome = _approved(run, pull, mirror, fetched)
        if not outcome and not descends:
            return _not_a_descendant(run, pull, mirror, fetched)
        step = outcome or _judge_push(run, target, pull, mirror)
        if not isinstance(step, Step):
            return None if step is None else [rule.unauthorized(accepted, pull.head, step)]
        accepted_head.advance(run, step)
    memory.head_was_pushed = True
    memory.waiting_since.pop("pushers", None)
    return []


def _approved(run: Pass, pull: Pull, mirror: Mirror, fetched: bool) -> Step | None:
    """The PR's head if the chair accepted it, or else a head on the way to it that the chair did."""
    accepted, approvals = run.memory.head or "", run.memory.approved_heads

    def on_the_way(sha: str) -> bool:
        is_behind = fetched and mirror.is_ancestor(sha, accepted)
        return mirror.is_ancestor(sha, pull.head) and not is_behind

    known = (sha for sha in reversed(approvals) if mirror.commit(sha))
    if not (sha := pull.head if pull.head in approvals else next(filter(on_the_way, known), None)):
        return None

    def strays(head: str) -> set[str]:
        return {r.path or "" for r in whole_diff.strays(history.pr_diff(mirror, pull.base, head).values(), run.hygiene)}

    admits = tuple(sorted(strays(sha) - strays(accepted))) if fetched else ()
    forward = fetched and mirror.is_ancestor(accepted, sha)
    return Step(
        run.task.id, accepted, sha, timestamp(run.now), "CHAIR_APPROVED", forward, approvals[sha], admits=admits
    )


def _not_a_descendant(run: Pass, pull: Pull, mirror: Mirror, fetched: bool) -> list[Verdict] | None:
    accepted, worktree = run.memory.head or "", Worktree.at(run.task.place.worktree) if run.task.place else None
    git = mirror if fetched else worktree
    behind = bool(git and git.commit(accepted) and git.commit(pull.head) and git.is_ancestor(pull.head, accepted))
    if behind and not run.memory.head_was_pushed:
        return []
    if behind and not pull.head_from_git:
        return None
    unchanged = fetched and history.same_diff(mirror, pull.base, accepted, pull.head)
    return [rule.diverged(accepted, pull.head, behind, unchanged)]


def _judge_push(run: Pass, target: Target, pull: Pull, mirror: Mirror) -> Step | list[Reason] | None:
    accepted, hygiene = run.memory.head or "", run.hygiene
    step = Step(run.task.id, accepted, pull.head, timestamp(run.now), "EXCEPTIONAL_OWNER_TRIGGER")
    pr_diff = history.pr_diff(mirror, pull.base, pull.head)
    try:
        own = history.own_change(mirror, pull.base, accepted, pull.head)
        undone = () if own else history.paths_touched(mirror, pull.base, accepted, pull.head)
        push = rule.Push(
            own,
            merges_base=history.merges_base(mirror, pull.base, accepted, pull.head),
            flagged_before={
                c.path for c in hygiene.contaminants(history.pr_diff(mirror, pull.base, accepted).values())
            },
            pr_diff=pr_diff,
            undoes_a_leak=any(hygiene.artifact_pattern(path, True) for path in undone),
        )
        # An agent can point the PR at a branch of its own, and then "merge the base".
        retargeted = pull.base_branch not in (run.memory.base_branch, target.base_branch)
        if push.merges_base and retargeted and pull.base_branch != mirror.default_branch():
            return [Reason("retargeted", f"it merges {pull.base_branch}, which was not the PR's base when pinned")]
        if authority := rule.proof(push):
            return replace(step, authority=authority)
        current = rule.round_for_push(run.allowance, accepted, run.config.findings.max_fix_lines)
        if isinstance(current, Reason):
            unfunded = Round("", accepted, run.config.findings.max_fix_lines)
            return [current, *_objections(run, mirror, rule.the_fix(own, pr_diff, hygiene), unfunded)]
        if current.start != accepted:
            own = history.own_change(mirror, pull.base, current.start, pull.head)
    except history.Tangled as tangle:
        return [Reason("conflict", str(tangle))]

    fix = rule.the_fix(own, pr_diff, hygiene)
    if reasons := _objections(run, mirror, fix, current):
        return reasons
    if pull.head == current.refused:
        return [Reason("before_the_order", "it was refused before the present order, and is no answer to it")]
    grant = run.allowance.live.get(current.authorization)
    if grant and grant.pushers is not None:
        pushers = run.world.remotes.forge(target).pushers(target, pull, accepted)
        if pushers is None and run.memory.waited("pushers", run.now) < run.world.remotes.forge(target).pusher_lag():
            run.wake_in(min(5, run.config.poll_seconds))
            return None
        if reasons := rule.pusher_reasons(pushers, grant.pushers):
            return reasons
    admits = tuple(reason.path or "" for reason in whole_diff.strays(fix, hygiene))
    return replace(step, round=current, opens_round=not run.allowance.open_round, admits=admits)


def _objections(run: Pass, mirror: Mirror, fix: Sequence[Change], current: Round) -> list[Reason]:
    judge, scope = run.world.judge, run.chain.scope
    assert run.pull
    context = FixContext(current.start, run.pull.head, history.fork_point(mirror, run.pull.base, run.pull.head))
    judged = edits.judge_fix(mirror, judge, fix, context)
    size = [Reason("scope", f"{judged.lines} changed lines, and the limit is {current.budget}")] * (
        judged.lines > current.budget
    )
    reasons = [reason for change in fix for reason in judge.path_reasons(change.path, scope)]
    return rule.not_allowed([*reasons, *size, *judged.objections], current)
