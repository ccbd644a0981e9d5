"""The words that show what a piece of code is about."""

import re
from functools import lru_cache
from typing import NamedTuple

from anu_watcher.rules.diff.reading.tokens import words


class Topic(NamedTuple):
    concern: str
    stem: str
    is_telling: bool


# For each concern: the words that tell, and the words that also have an everyday meaning.
_WORDS = {
    "authentication_or_permission": (
        r"auth[nz]?|(?:un)?authenticat\w+|(?:un)?authori[sz]\w+|oauth|oidc|jwt|sso|mfa|permissions?|privileges?"
        r"|roles|acls?|rbac|iam|admins?|superuser|cors|csrf|tenant|passwords?|impersonat\w+",
        r"login|role|access|owners?|ownership|grant\w*|scopes|origins|privileged|anonymous|perms?|staff|member|cookies?",
    ),
    "gate_bypass": (
        r"(?:allow|white|deny|block|black)list\w*|sandbox\w*|security|verification|verifier|approv\w+|(?:un)?trust(?:ed)?"
        r"|gates?|bypass\w*|forbidden|dangerous\w*|insecure|integrity|hmac|tls|ssl|ratelimit\w*|guardrails?",
        r"verify|verified|validat\w+|allow|allowed|deny|denied|blocked|polic(?:y|ies)|guards?|safe|unsafe|safety"
        r"|signature|checksum|enforc\w+|protected|confirm\w*|quota|throttl\w+|restrict\w*|secure|risk|force|skip",
    ),
    "exploitable_weakness": (
        r"saniti[sz]\w+|xss|ssrf|csp|traversal|purify",
        r"escape\w*|injection|symlinks?|nonce",
    ),
    "secret_or_personal_data": (
        r"secrets?|credentials?|redact\w*|(?:en|de)crypt\w*|pii|gdpr|anonymi[sz]\w+|bearer|ssn|keychain|keyring",
        r"token|mask\w*|sensitive|privacy|consent|scrub\w*|telemetry|private",
    ),
    "data_loss": (
        r"purg\w+|wipe\w*|retention|cascade|delete|deletion|destructive",
        r"prun\w+|destroy|cleanup|remove|unlink|rm|expired?|stale|backups?|orphan\w*|evict\w*",
    ),
    "money_or_production": (
        r"payments?|billing|invoices?|charges?|refund\w*|prices?|pricing|payouts?|tax|taxes|discounts?|stripe|wallet"
        r"|payroll|fees?|terraform|tf|tfvars|production|prod",
        r"amount|balance|cost|budget|currency|cents|credits?|subscription|deploy\w*|helm|infra|replicas|publish",
    ),
}


def topics(text: str) -> set[Topic]:
    """What the names in the text speak of."""
    return {topic for word in words(text) if (topic := _topic(word))}


@lru_cache(maxsize=4096)
def _topic(word: str) -> Topic | None:
    for concern, (telling, suggestive) in _WORDS.items():
        if re.fullmatch(f"{telling}|{suggestive}", word):
            return Topic(concern, word[:4], is_telling=bool(re.fullmatch(telling, word)))
    return None
