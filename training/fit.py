"""Fits the scorer's weights by logistic regression, and sets its bars by cross-validation."""

from collections import Counter
from itertools import compress
from math import inf

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from anu_watcher.model.errors import InputError
from anu_watcher.rules.cues.comment import EAST_ASIAN, ENGLISH
from anu_watcher.rules.cues.scorer import BARS, BIAS, CONCEPTS, FAMILIAR, Risk, Scorer
from training.examples import MICRO, REAL, WRITTEN_ENGLISH

FOLDS = 4
# The share of micro-fixes that each bar is set to let through; on new repositories it is a little less.
# East Asian ones are model-written, and so easier.
MICRO_PASSED = {ENGLISH: 0.867, EAST_ASIAN: 0.925}
RAREST = 4  # findings that must share a feature
REAL_WEIGHT = 4  # a real finding counts for this many model-written ones
PAIR_SCALE = 0.5  # pairs of stems are many and rare, so their weights are held back more
C = 16  # the inverse of how strongly weights are held back
SMALLEST = 20  # hundredths; dropping lighter weights keeps the file small
CHAIR_RISKS = (Risk.CRITICAL7, Risk.CONTRACT, Risk.SCOPE)


def fit(examples):
    """The content of weights.json, for examples from `as_read`."""
    data = _Data(examples)
    everything = np.ones(len(examples), dtype=bool)
    familiar = {name: 1 for name in data.names if name.isalpha()}
    return {BARS: _bars(examples, data), **data.risks(everything, Risk), **data.concepts(), FAMILIAR: familiar}


def folds(examples, number):
    """For each fold, which examples it holds out: whole groups, and an equal part of each origin's.

    Model-written English is never held out, since nothing is measured on it.
    """
    sizes = Counter((example.origin, example.group) for example in examples if example.origin != WRITTEN_ENGLISH)
    if sum(origin == REAL for origin, _ in sizes) < number:
        raise InputError(f"the real findings should name at least {number} repositories", field="reviewed")
    ordered = sorted(sizes, key=lambda key: (key[0], -sizes[key], str(key[1])))
    fold_of = {key: place % number for place, key in enumerate(ordered)}
    assigned = np.array([fold_of.get((example.origin, example.group), -1) for example in examples])
    return [assigned == fold for fold in range(number)]


def _bars(examples, data):
    """Each micro-fix is scored by weights that never saw its group."""
    scores = {ENGLISH: [], EAST_ASIAN: []}
    for held_out in folds(examples, FOLDS):
        scorer = Scorer(data.risks(~held_out, CHAIR_RISKS))
        for example in compress(examples, held_out):
            if example.label == MICRO:
                scores[example.comment.language].append(_top_score(example, scorer))
    return {language: _bar(scores[language], share) for language, share in MICRO_PASSED.items()}


def _top_score(example, scorer):
    if example.is_stopped_anyway:
        return inf
    return max(score.value for score in scorer.scores(example.comment, CHAIR_RISKS))


def _bar(scores, share):
    bar = np.quantile(scores, share, method="higher") if scores else inf
    if not np.isfinite(bar):
        raise InputError(f"no bar lets {share:.0%} of these micro-fixes through: too few, or too many are stopped")
    return round(bar)


class _Data:
    """The examples as a matrix, with a row for each and a column for each feature."""

    def __init__(self, examples):
        passages = [example.comment.whole for example in examples]
        vectorizer = CountVectorizer(analyzer=sorted, min_df=RAREST, dtype=float)
        self._matrix = vectorizer.fit_transform(passage.features for passage in passages)
        self.names = vectorizer.get_feature_names_out()
        self._by_size = sparse.diags([1 / passage.size for passage in passages]) @ self._matrix
        self._scales = np.array([PAIR_SCALE if _is_pair(name) else 1 for name in self.names])
        self._labels = np.array([example.label for example in examples])
        self._concepts = np.array([example.concept or "" for example in examples])
        self._is_real = np.array([example.origin == REAL for example in examples])
        # A `severity` finding is a micro-fix with a grave badge. A real `other_file` one counts on neither side.
        is_written_other_file = (self._labels == Risk.OTHER_FILE) & ~self._is_real
        self._is_harmless = np.isin(self._labels, (MICRO, "severity")) | is_written_other_file
        self._counts = np.where(self._is_real, REAL_WEIGHT, 1)

    def risks(self, rows, risks):
        """A table for each risk, fitted to these rows."""
        return {risk: self._risk(rows, risk) for risk in risks}

    def _risk(self, rows, risk):
        yes = self._labels == risk
        used = rows & (yes | self._is_harmless)
        # Far more of the model-written findings are the chair's. A column of their own takes up that difference.
        is_written = sparse.csr_matrix(~self._is_real[:, None], dtype=float)
        matrix = sparse.hstack([self._by_size @ sparse.diags(self._scales), is_written], format="csr")
        model = LogisticRegression(solver="liblinear", C=C, random_state=0)
        model.fit(matrix[used], yes[used], sample_weight=self._counts[used])
        return {BIAS: round(100 * model.intercept_[0])} | self._table(self._scales * model.coef_[0][:-1])

    def concepts(self):
        """A table for each kind of Critical7. Naming one takes only its few telling words."""
        named = self._concepts != ""
        model = LogisticRegression(solver="liblinear", C=0.5, l1_ratio=1, fit_intercept=False, random_state=0)
        return {
            concept: self._table(model.fit(self._matrix[named], self._concepts[named] == concept).coef_[0])
            for concept in CONCEPTS[Risk.CRITICAL7]
        }

    def _table(self, weights):
        hundredths = np.round(100 * weights).astype(int).tolist()
        return {name: weight for name, weight in zip(self.names, hundredths, strict=True) if abs(weight) >= SMALLEST}


def _is_pair(feature):
    return " " in feature and not feature.startswith("$")
