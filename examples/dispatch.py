#!/usr/bin/env python3
"""A hook for agent envelopes: it starts an agent on each order, in the task's worktree.

    [[hooks]]
    to = "agent"
    command = ["./dispatch.py", "my-agent", "--some-flag"]

The agent gets the envelope on its standard input.
"""

import json
import subprocess
import sys
from pathlib import Path

order = sys.stdin.buffer.read()
envelope = json.loads(order)

# Hooks run in the workspace. Delivery is at least once, so an order that was started before is skipped.
record = Path("orders", f"{envelope['id']}.json")
started = record.with_suffix(".started")
if not started.exists():
    record.parent.mkdir(exist_ok=True)
    record.write_bytes(order)
    with record.open("rb") as stdin, record.with_suffix(".log").open("wb") as log:
        # A session of its own lets the agent outlive the hook's time limit.
        subprocess.Popen(
            sys.argv[1:], cwd=envelope["target_worktree"], stdin=stdin, stdout=log, stderr=log, start_new_session=True
        )
    started.touch()
