"""What the workspace costs for one push and for an idle sweep, in CPU time, as its inputs grow."""

import json
import statistics
import time

from anu_watcher.model.config import Config
from anu_watcher.outputs.handoffs import move_head
from anu_watcher.sources.workspace import Workspace
from benchmarks.measure import report

AT_REST = 2.1  # seconds after which a file is no longer read again to be sure of it
READS_IN_A_PASS = 3


def run(root):
    long_chain = push_cost(*filled(root / "long chain", follow_ups=100))
    short_chain = push_cost(*filled(root / "short chain", follow_ups=10))
    report("a push, 100 follow-ups of 20 findings against 10", long_chain, short_chain, limit=12)
    long_history = push_cost(*filled(root / "long history", history=1000))
    short_history = push_cost(*filled(root / "short history", history=10))
    report("a push, 1,000 history entries against 10", long_history, short_history)
    config, workspace = filled(root / "idle", chains=1000)
    sweep = cpu_time(lambda: (workspace.refresh(workspace.suspects()), [each.version for each in workspace.chains()]))
    report("an idle sweep of 1,000 tasks, against the time between two", sweep, config.poll_seconds, limit=0.01)


def filled(root, chains=1, follow_ups=1, history=0):
    config = Config(workspace=root)
    findings = [
        {"id": number, "path": "app.py", "line": 6, "body": "An empty list fails. " * 20} for number in range(20)
    ]
    for chain in range(chains):
        for member in range(follow_ups):
            task = f"task-{chain}+{member}"
            handoff = {"task_id": task, "target_worktree": "/w", "branch": f"b{chain}", "expected_files": ["app.py"]}
            handoff |= {"remote": "https://example.com/app", "head_sha_history": list(map(advance, range(history)))}
            for folder, content in (("handoffs", handoff), ("findings", findings), ("callbacks", {"task_id": task})):
                config.folder(folder).mkdir(parents=True, exist_ok=True)
                (config.folder(folder) / f"{task}.json").write_text(json.dumps(content))
    time.sleep(AT_REST)
    workspace = Workspace(config, {})
    workspace.scan_until_settled()
    return config, workspace


def advance(number):
    return {
        "from": f"{number:040x}",
        "to": f"{number + 1:040x}",
        "at": "2027-01-02T09:00:00Z",
        "authority": "BASE_SYNC",
    }


def push_cost(config, workspace):
    entries = list(workspace.chains()[0].leader.handoff.head_sha_history)

    def push():
        chain = workspace.chains()[0]
        entries.append(advance(len(entries)))
        move_head(config, chain.file, chain.leader.handoff_bytes, entries[-1]["to"], entries)
        for _ in range(READS_IN_A_PASS):
            chain = workspace.chain(chain.leader.id, afresh=True)
            assert chain.version

    return cpu_time(push)


def cpu_time(action, runs=15):
    times = []
    for _ in range(runs):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return statistics.median(times)
