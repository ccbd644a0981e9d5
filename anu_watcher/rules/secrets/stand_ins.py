"""Tells a secret from a value that only stands in for one, as in a test or a manual."""

import re
from itertools import pairwise

from anu_watcher.model.paths import is_test
from anu_watcher.rules.secrets.forms import from_base64
from anu_watcher.rules.secrets.patterns import ASSIGNED, KUBERNETES

# These are known by what surrounds them, so any text can stand in the secret's place.
_KNOWN_BY_CONTEXT = {
    ASSIGNED,
    KUBERNETES,
    "generic-credential-uri",
    "curl-auth-header",
    "curl-auth-user",
    "hashicorp-tf-password",
    "nuget-config-password",
}
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|test|mock|change|your|xxx|\*\*\*|redacted|placeholder|12345|0{8}", re.IGNORECASE
)
_PLACEHOLDER_REACH = 40  # further into a long random value, one of these words may stand by chance
_BLANK = re.compile(r"^%\w+%$|^\$[A-Za-z_]+$|[$#{]\{|\$\(|\.\.\.")
_ONLY_NAMES_A_SECRET = re.compile(r"([a-z]*[-_:])*(my|top|super|dev)?(secret|pass|password|passwd|pwd|token|key)")
_ILLUSTRATION = re.compile(
    r"(^|[/._-])(examples?|samples?|demos?|fixtures?|testdata|mocks?|stories)[/._-]|\.(mdx?|rst|adoc|example|sample)$",
    re.IGNORECASE,
)
_MADE_UP_WORD = re.compile(r"s[e3]cr[e3]t|p[a4@]ss|token|key|hunter2|demo|abc|123|^sk[-_]", re.IGNORECASE)
_SLUG = re.compile(r"[a-z0-9]+([-_:][^\W_A-Z]+)+|[a-z]+")
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")
_RANDOM_LENGTH = 12
_RANDOM_SWITCHES = 0.35  # random hex switches between letter and digit at 47% of its steps; words seldom do


def is_stand_in(value: str, kind: str, path: str) -> bool:
    """A value in a vendor's format is a secret anywhere. Tests, examples and manuals get the benefit of the doubt."""
    if kind == "private-key":
        return not _KEY_MATERIAL.search(value)
    if kind not in _KNOWN_BY_CONTEXT:
        return False
    if kind in (KUBERNETES, "curl-auth-header"):
        value = from_base64(value) or value
    if _BLANK.search(value) or _ONLY_NAMES_A_SECRET.fullmatch(value):
        return True
    if _PLACEHOLDER.search(value[:_PLACEHOLDER_REACH]):
        return True
    is_illustration = is_test(path) or bool(_ILLUSTRATION.search(path))
    return is_illustration and _is_made_up(value)


def _is_made_up(value: str) -> bool:
    return not _looks_random(value) and bool(_MADE_UP_WORD.search(value) or _SLUG.fullmatch(value))


def _looks_random(value: str) -> bool:
    """Whether it keeps switching between digits, capitals and small letters, as generated values do."""
    classes = [(char.isdigit(), char.isupper()) for char in value if char.isalnum()]
    switches = sum(one != other for one, other in pairwise(classes))
    return len(classes) >= _RANDOM_LENGTH and switches >= _RANDOM_SWITCHES * len(classes)
