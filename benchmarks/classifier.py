"""Rule 1's accuracy and speed. For any labelled file: python -m benchmarks.classifier [--parts] FILE..."""

import argparse
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.sources.classification import Classifier
from benchmarks.measure import BIN, command, medians, report
from tests.support.sandbox import ROOT, gemini
from training.examples import REAL, real_examples, shipped_cue_files, written_examples
from training.validation import cross_validate, tally, tally_other_files, trials

UNSEEN = ROOT / "fixtures/unseen.jsonl"
ORIGINS = {REAL: "cross-validated", "ko": "Korean", "ja": "Japanese", "zh": "Chinese"}
HINTS_KEPT = {
    "nothing left out": lambda strength, hint: True,
    "no hints": lambda strength, hint: False,
    "no weak hints": lambda strength, hint: strength != "weak",
    "no hints that use + > &": lambda strength, hint: not re.search("[+>&]", hint),
}
FILES_LEFT_OUT = {
    "no written English": "en-",
    "no en-mixed-*": "en-mixed",
    "no other en-*": "en-(?!mixed)",
}


def show(title, counts):
    for name, (right, total) in counts.items():
        report(f"{title}: {name} ({right} of {total})", round(100 * right / total, 1), unit="%")


def of_origin(found, origin):
    return [trial for trial in found if trial.example.origin == origin]


def accuracy(file):
    examples = real_examples(file)
    show(f"{file.name}, shipped weights", tally(trials(Classifier.of(Config()), examples)))
    if not any(example.group for example in examples):
        return
    print("  (Those figures mean nothing if the weights were fitted to this file. These do.)")
    try:
        found = cross_validate(examples + written_examples(), shipped_cue_files())
    except InputError as error:
        print(f"  skipped cross-validation: {error}")
        return
    for origin, title in ORIGINS.items():
        show(title, tally(of_origin(found, origin)))
    show("one file expected", tally_other_files(of_origin(found, REAL)))


def parts(file):
    """What each part adds: the cross-validated figures without it."""
    real = real_examples(file)
    written = written_examples()
    cue_files = shipped_cue_files()
    for title, is_kept in HINTS_KEPT.items():
        fewer = [with_hints(cue_file, is_kept) for cue_file in cue_files]
        show(title, tally(of_origin(cross_validate(real + written, fewer), REAL)))
    for title, left_out in FILES_LEFT_OUT.items():
        fewer = [example for example in written if not re.match(left_out, example.group)]
        show(title, tally(of_origin(cross_validate(real + fewer, cue_files), REAL)))


def with_hints(cue_file, is_kept):
    def thinned(concept):
        strong = tuple(hint for hint in concept.strong_hints if is_kept("strong", hint))
        weak = tuple(hint for hint in concept.weak_hints if is_kept("weak", hint))
        return replace(concept, strong_hints=strong, weak_hints=weak)

    return replace(cue_file, concepts={name: thinned(concept) for name, concept in cue_file.concepts.items()})


def speed(file, root):
    lines = file.read_bytes().splitlines()
    prose = " ".join(json.loads(line)["body"] for line in lines).replace("```", "") * 4

    def sized(length):
        return json.dumps({"id": "1", "path": "app.py", "body": gemini(prose)[:length]}).encode()

    def classify(name, findings):
        (root / name).write_bytes(b"\n".join(findings))
        return command([BIN / "anu-watcher", "classify", root / name, "--expected", "**"])

    one, many, short, long = medians(
        classify("one", lines[:1]),
        classify("many", [lines[number % len(lines)] for number in range(5000)]),
        classify("short", [sized(8192)] * 50),
        classify("long", [sized(65_536)] * 50),
        runs=3,
    )
    report("start-up", one)
    report(f"findings of {file.name} a second, after that", 4999 / (many - one), unit="")
    report("a body of 65,536 characters, against one of 8,192", (long - one) / 50, (short - one) / 50)


def run(root):
    files = [UNSEEN]
    if labelled := os.environ.get("FINDINGS"):
        files.append(Path(labelled))
    else:
        print("  skipped real findings: FINDINGS names no labelled file")
    measure(files, root)


def measure(files, root):
    for file in files:
        accuracy(file)
    speed(files[-1], root)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.classifier", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--parts", action="store_true", help=parts.__doc__)
    arguments = parser.parse_args()
    try:
        if arguments.parts:
            for file in arguments.files:
                parts(file)
            return
        with TemporaryDirectory() as folder:
            measure(arguments.files, Path(folder))
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
