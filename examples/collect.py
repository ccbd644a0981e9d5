#!/usr/bin/env python3
"""A hook for collector envelopes: it keeps the latest word on each task in memory/collected/TASK.json.

[[hooks]]
to = "collector"
command = ["./collect.py"]
"""

import json
import sys
from pathlib import Path

envelope = json.loads(sys.stdin.buffer.read())
outcomes = (marker["details"].get("outcome") for marker in envelope["markers"])
result = {
    "envelope": envelope["id"],
    "head": envelope["git_head"],
    "report": envelope["report_path"],
    "verdicts": [marker["kind"] for marker in envelope["markers"]],
    "outcome": next(filter(None, outcomes), None),
}

# Hooks run in the workspace, and under the system unit can write only its memory/.
file = Path("memory", "collected", f"{envelope['task_id']}.json")

# Ids sort by time, so a repeated or late delivery changes nothing.
if not file.exists() or json.loads(file.read_bytes())["envelope"] < envelope["id"]:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(result, indent=2))
    draft.replace(file)
