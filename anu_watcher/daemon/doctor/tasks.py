"""Checks on the input files, and on the worktrees that they name."""

from collections.abc import Collection, Iterator, Sequence

from anu_watcher.daemon.doctor.result import Result, ok, problem, unavailable, warning
from anu_watcher.gather.location import checkout_at
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.config import INPUT_FOLDERS, Config
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import count, nfc, shell_word
from anu_watcher.model.validation import nearest
from anu_watcher.rules.location.decide import checkout_faults
from anu_watcher.sources.push_guard import lost_guard
from anu_watcher.sources.worktree import Worktree


def handoffs(chains: Sequence[Chain], live: Sequence[Chain]) -> list[Result]:
    """Every file must be valid. Only the chains that are `live` need a remote and a worktree."""
    tasks = [task for chain in chains for task in chain.tasks]
    faults = [problem(str(fault), "Mend or remove the file.") for task in tasks for fault in task.problems]
    faults += [fault for chain in live for fault in _place_faults(chain.leader)]
    return faults or [ok(f"{count(len(tasks), 'handoff')}, with worktrees in order")]


def _place_faults(task: Task) -> Iterator[Result]:
    if not task.handoff or not task.place:
        return
    if not task.place.remote:
        yield problem(f"{task.id} has no remote", "Give its worktree an origin, or its handoff a remote.")
    try:
        for fault in checkout_faults(checkout_at(task.place.worktree), task.place.branch):
            yield problem(f"{task.id}: {fault.detail}", "Restore the worktree, or correct the handoff.")
    except Unavailable as error:
        yield problem(f"{task.id}: {error.source}: {error.cause}", error.advice or "Repair it.")


def push_guards(live: Sequence[Chain]) -> Iterator[Result]:
    """Looks at one worktree of each repository."""
    worktrees = (Worktree.at(chain.leader.place.worktree) for chain in live if chain.leader.place)
    for worktree in {worktree.common_dir: worktree for worktree in worktrees if worktree}.values():
        try:
            if loss := lost_guard(worktree):
                yield problem(f"{worktree.top}: {loss}", f"anu-watcher install hook {shell_word(str(worktree.top))}")
        except Unavailable as error:
            yield unavailable(error, "Repair it.")


def ignored_files(config: Config, tasks: Collection[str]) -> Iterator[Result]:
    for name in INPUT_FOLDERS:
        for file in sorted(config.folder(name).glob("[!.#]*[!~]")):
            if file.suffix != ".json":
                yield warning(f"{file} is ignored", "Inputs are JSON, in files whose names end in .json.")
            elif name == "findings" and nfc(file.stem) not in tasks:
                meant = nearest(file.stem, tasks) or "TASK"
                yield warning(f"{file} is named after no task", f"Rename it to {meant}.json.")
