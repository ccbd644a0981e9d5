"""Labelled findings: real ones from a JSON Lines file, and the model-written ones in `findings/`."""

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.finding import Finding
from anu_watcher.model.findings_file import FindingEntry
from anu_watcher.model.reason import Code
from anu_watcher.model.scope import Scope
from anu_watcher.model.validation import validate
from anu_watcher.reviewers.roster import Roster
from anu_watcher.rules.cues import Cues
from anu_watcher.rules.cues.comment import EAST_ASIAN, ENGLISH, Comment
from anu_watcher.rules.cues.scorer import BARS, Risk
from anu_watcher.rules.findings.proposals import has_suggestion
from anu_watcher.sources.classification import Classifier
from anu_watcher.sources.cue_files import read_cue_file, shipped_paths
from anu_watcher.system.files import parse_json

WRITTEN = Path(__file__).with_name("findings")
REAL = "real"
WRITTEN_ENGLISH = "en"
MICRO = "micro"
ALWAYS_RATED = ("gemini", "codex", "cursor")
EVERYTHING = Scope(expected=("**",))
# The model-written findings say which kind of Critical7 each is.
CRITICAL7_CONCEPTS = {
    "weakness": "exploitable_weakness",
    "exposure": "secret_or_personal_data",
    "auth": "authentication_or_permission",
    "loss": "data_loss",
    "bypass": "gate_bypass",
    "money": "money_or_production",
}
UNTRAINED = {BARS: {ENGLISH: inf, EAST_ASIAN: inf}} | {risk: {} for risk in Risk}


def shipped_cue_files():
    return [read_cue_file(path) for path in shipped_paths()]


def classifier_with(cue_files, weights):
    """The product's classifier under default settings, with these cues and weights."""
    shipped = Classifier.of(Config())
    return replace(shipped, judge=replace(shipped.judge, cues=Cues(cue_files, weights)))


@dataclass(frozen=True)
class Example:
    finding: Finding
    label: str
    origin: str  # REAL, or a model-written finding's language: "en", "ko", "ja" or "zh"
    group: str | None  # its repository or file. Cross-validation keeps a group together.
    concept: str | None = None
    # These come from `as_read`.
    comment: Comment | None = None
    is_stopped_anyway: bool = False  # by its badge, its path, a cue or its code


def as_read(examples, cue_files):
    """The examples, with what a classifier that has these cues and no scorer makes of each."""
    untrained = classifier_with(cue_files, UNTRAINED)

    def read(example):
        finding = example.finding
        reading = untrained.roster.read(finding.reviewer, finding.body, finding.severity)
        comment, _ = untrained.judge.cues.read(finding.path, reading.prose, has_suggestion(reading))
        if example.label != MICRO or example.origin == WRITTEN_ENGLISH:
            return replace(example, comment=comment)  # it has no part in setting a bar
        reasons = untrained.all_reasons(finding, EVERYTHING)
        is_stopped = any(reason.code != Code.LANGUAGE for reason in reasons)
        return replace(example, comment=comment, is_stopped_anyway=is_stopped)

    return [read(example) for example in examples]


def real_examples(path):
    """Each line is an input of `classify` with a `label`, and the repository as `reviewed`."""
    lines = enumerate(path.read_bytes().splitlines(), 1)
    return [_real_example(line, f"{path}, line {number}") for number, line in lines if line.strip()]


def _real_example(line, where):
    row = parse_json(line, where)
    finding = validate(FindingEntry, row, where).finding(where)
    if not isinstance(row.get("label"), str):
        raise InputError("should be a word, such as micro or critical7", where, "label")
    if _may_go_unrated(finding):
        finding = replace(finding, reviewer="plain")
    return Example(finding, row["label"], REAL, row.get("reviewed"))


def _may_go_unrated(finding):
    """Other reviewers give no severity, or began to only lately. Saved findings of theirs are not held to one."""
    if not finding.reviewer or any(bot in finding.reviewer for bot in ALWAYS_RATED):
        return False
    return Roster(()).read(finding.reviewer, finding.body, finding.severity).severity is None


def written_examples():
    """Each line of a file is `label | path | prose`."""
    return [
        _written_example(line, file.stem)
        for file in sorted(WRITTEN.glob("*.txt"))
        for line in file.read_text().splitlines()
    ]


def _written_example(line, name):
    label, path, prose = line.split(" | ", 2)
    finding = Finding(key=name, id=name, origin="file", reviewer="plain", path=path, body=prose)
    language = name.partition("-")[0]
    if label in CRITICAL7_CONCEPTS:
        return Example(finding, Risk.CRITICAL7, language, name, CRITICAL7_CONCEPTS[label])
    return Example(finding, label, language, name)
