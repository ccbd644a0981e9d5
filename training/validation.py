"""Measures the whole classifier on findings that its weights and bars never saw."""

from itertools import compress
from typing import NamedTuple

from anu_watcher.model.scope import Scope
from anu_watcher.sources.classification import Classifier
from training.examples import EVERYTHING, MICRO, Example, as_read, classifier_with
from training.fit import fit, folds

FOLDS = 5
GROUPS = {
    "critical7 stopped": lambda label: label == "critical7",
    "all chair findings stopped": lambda label: label not in (MICRO, "other_file"),
    "micro passed": lambda label: label == MICRO,
}
OTHER_FILE_GROUPS = {
    "other_file stopped": lambda label: label == "other_file",
    "micro passed": lambda label: label == MICRO,
}


class Trial(NamedTuple):
    example: Example
    classifier: Classifier

    def is_stopped(self, scope):
        return bool(self.classifier.all_reasons(self.example.finding, scope))


def trials(classifier, examples):
    return [Trial(example, classifier) for example in examples]


def cross_validate(examples, cue_files):
    """A trial for each example, by a classifier that was trained without its group."""
    examples = as_read(examples, cue_files)
    found = []
    for held_out in folds(examples, FOLDS):
        weights = fit(list(compress(examples, ~held_out)))
        found += trials(classifier_with(cue_files, weights), compress(examples, held_out))
    return found


def tally(trials):
    """For each group of labels: how many were classified as labelled, of how many. Every file is expected."""
    return _count([(trial.example.label, trial.is_stopped(EVERYTHING)) for trial in trials], GROUPS)


def tally_other_files(trials):
    """The same where only the commented file is expected, for the two labels that this bears on."""
    verdicts = []
    for trial in trials:
        scope = Scope(expected=(trial.example.finding.path,))
        verdicts.append((trial.example.label, trial.is_stopped(scope)))
    return _count(verdicts, OTHER_FILE_GROUPS)


def _count(verdicts, groups):
    counts = {}
    for name, belongs in groups.items():
        right = [is_stopped == (label != MICRO) for label, is_stopped in verdicts if belongs(label)]
        if right:
            counts[name] = (sum(right), len(right))
    return counts
