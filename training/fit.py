"""Fits the scorer's weights to the labelled findings in `findings/`, one a line as `label | path | prose`."""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from anu_watcher.model.config import FindingSettings
from anu_watcher.rules.cues.scorer import BIAS, FAMILIAR, QUESTIONS, features
from anu_watcher.sources.cue_files import load_judge

FINDINGS = Path(__file__).with_name("findings")
CONCEPTS = {
    "micro": "",
    "weakness": "exploitable_weakness",
    "exposure": "secret_or_personal_data",
    "auth": "authentication_or_permission",
    "loss": "data_loss",
    "bypass": "gate_bypass",
    "money": "money_or_production",
    "contract": "contract_change",
    "scope": "wider_scope",
}
RAREST = 5  # findings that must share a feature
SMOOTHING = 5


def fit():
    cues = load_judge(FindingSettings()).cues
    rows = [line.split(" | ", 2) for file in sorted(FINDINGS.glob("*.txt")) for line in file.read_text().splitlines()]
    vectorizer = CountVectorizer(analyzer=sorted, min_df=RAREST, dtype=float)
    matrix = vectorizer.fit_transform(features(path, cues.read(path, prose)[0]) for _, path, prose in rows)
    labels, names = np.array([CONCEPTS[label] for label, _, _ in rows]), vectorizer.get_feature_names_out()
    micro = labels == ""

    def table(weights):
        return {name: rounded for name, weight in zip(names, weights, strict=True) if (rounded := round(100 * weight))}

    fitted = {FAMILIAR: {name: 1 for name in names if name.isalpha()}}
    for question, concepts in QUESTIONS.items():
        raised = np.isin(labels, concepts)
        scale = np.where(names == BIAS, 1, contrast(matrix[raised], matrix[micro]))
        scaled = matrix[raised | micro].multiply(scale).tocsr()
        fitted[question] = table(scale * regress(scaled, raised[raised | micro], C=0.05))
        for concept in concepts:
            # Naming a concept takes only its few telling words.
            fitted[concept] = table(regress(matrix[raised], labels[raised] == concept, C=0.5, l1_ratio=1))
    return fitted


def contrast(*sides):
    """Near 0 for a feature that both sides use alike: a weight on that would be an accident of the training text."""
    first, second = (np.asarray(side.sum(axis=0))[0] + SMOOTHING for side in sides)
    return np.abs(np.log((first / first.sum()) / (second / second.sum())))


def regress(matrix, truth, **settings):
    model = LogisticRegression(solver="liblinear", fit_intercept=False, random_state=0, **settings)
    return model.fit(matrix, truth).coef_[0]
