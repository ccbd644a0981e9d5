"""Rule 1's accuracy and speed. For any labelled file: python -m benchmarks.classifier FILE..."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import BIN, command, medians, report
from tests.support.sandbox import ROOT, gemini

GROUPS = {
    "critical7 escalated": lambda label: label == "critical7",
    "all chair findings escalated": lambda label: label != "micro",
    "micro let through": lambda label: label == "micro",
}


def classify(file):
    return [BIN / "anu-watcher", "classify", file, "--expected", "**"]


def tally(labels, verdicts):
    """For each group: how many were classified as labelled, and how many there are."""
    right = [
        (label, (verdict["classification"] == "CHAIR_REQUIRED") == (label != "micro"))
        for label, verdict in zip(labels, verdicts, strict=True)
    ]
    groups = {name: [is_right for label, is_right in right if belongs(label)] for name, belongs in GROUPS.items()}
    return {name: (sum(group), len(group)) for name, group in groups.items() if group}


def accuracy(file):
    labels = [json.loads(line)["label"] for line in file.read_bytes().splitlines()]
    verdicts = subprocess.run(classify(file), capture_output=True, check=True).stdout.splitlines()
    for name, (right, total) in tally(labels, map(json.loads, verdicts)).items():
        report(f"{file.name}: {name} ({right} of {total})", 100 * right / total, unit="%")


def speed(file, root):
    lines = file.read_bytes().splitlines(keepends=True)
    bodies = " ".join(json.loads(line)["body"] for line in lines).replace("```", "") * 4

    def sized(length):
        return json.dumps({"id": "1", "path": "app.py", "body": gemini(bodies)[:length]}).encode() + b"\n"

    inputs = {
        "one": lines[0],
        "many": b"".join((lines * 5000)[:5000]),
        "short": sized(8192) * 50,
        "long": sized(65_536) * 50,
    }
    for name, content in inputs.items():
        (root / name).write_bytes(content)
    one, many, short, long = medians(*(command(classify(root / name)) for name in inputs), runs=3)
    report("start-up", one)
    report("findings a second after that", 4999 / (many - one), unit="")
    report("a body of 65,536 characters, against one of 8,192", (long - one) / 50, (short - one) / 50)


def run(root, files=(ROOT / "fixtures/unseen.jsonl",)):
    for file in files:
        accuracy(file)
    speed(files[0], root)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        run(Path(folder), [*map(Path, sys.argv[1:])])
