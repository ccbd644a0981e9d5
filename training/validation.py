"""Measures the whole classifier on findings that its weights and bars never saw."""

from itertools import compress

from training.examples import EVERYTHING, MICRO, as_read, classifier_with
from training.fit import fit, folds

FOLDS = 5
GROUPS = {
    "critical7 stopped": lambda label: label == "critical7",
    "all chair findings stopped": lambda label: label not in (MICRO, "other_file"),
    "micro passed": lambda label: label == MICRO,
}


def verdicts(classifier, examples):
    """Each example, with whether it goes to the chair when every file is expected."""
    return [(example, bool(classifier.all_reasons(example.finding, EVERYTHING))) for example in examples]


def cross_validate(examples, cue_files):
    """Like `verdicts`, but each example is classified after training without its group."""
    examples = as_read(examples, cue_files)
    results = []
    for held_out in folds(examples, FOLDS):
        weights = fit(list(compress(examples, ~held_out)))
        results += verdicts(classifier_with(cue_files, weights), compress(examples, held_out))
    return results


def tally(results):
    """For each group of labels that occurs: how many were classified as labelled, and how many there are."""
    counts = {}
    for name, belongs in GROUPS.items():
        right = [is_stopped == (example.label != MICRO) for example, is_stopped in results if belongs(example.label)]
        if right:
            counts[name] = (sum(right), len(right))
    return counts
