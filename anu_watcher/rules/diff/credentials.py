"""Credentials by name and by file. Their values are in `rules.secrets`."""

import re

from anu_watcher.model.reason import Code, Reason, Tier
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.statements import walk

_NAME = re.compile(
    r"(?:[A-Z0-9]+_)*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|PAT|CREDENTIALS?|APIKEY|DSN|WEBHOOK_URL"
    r"|(?:API|ACCESS|SECRET|PRIVATE|SIGNING|DEPLOY|SSH|GPG|ADMIN|MASTER|SERVICE|ENCRYPTION|ROLE|AUTH|LICENSE)_KEY)"
    r"(?:_(?:ID|FILE|PATH|KEY|B64|V?\d+))?|PGPASSWORD"
)
_NOT_A_CREDENTIAL = re.compile(r"(?:^|_)(?:PAGE|NEXT|EOF|EOS|BOS|PAD|MAX|MIN|FIRST|SECOND|CANCEL|LAST)_|^PASS$")
_READ = re.compile(
    r"""(?:\$\{?|\b(?i:env(?:iron)?|getenv|lookupenv|env::var|fetch|get)\W{1,3}|(?:-e|export) )([A-Z]\w{2,80})"""
)
_SET = re.compile(r"""^[-\s"']*([A-Z]\w{2,80})["']?(?:=|: )""", re.MULTILINE)
_WORKFLOW_SECRET = re.compile(r"\bsecrets\.([A-Z][A-Z0-9_]{2,80})\b")
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:\.(?!example|sample|template|dist)[\w.-]+)?|\.netrc|\.pgpass|\.pypirc|\.git-credentials"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|(?:credentials|secrets?|service[-_]account)\.(?:json|ya?ml|toml)"
    r"|[^/]*\.(?:pem|key|p12|pfx|jks|keystore))$"
)


def is_name(word: str) -> bool:
    return word.isupper() and bool(_NAME.fullmatch(word)) and not _NOT_A_CREDENTIAL.search(word)


def names(code: str) -> set[str]:
    """The credentials that code takes from, or puts in, its environment."""
    variables = _READ.findall(code) + _SET.findall(code)
    return {*filter(is_name, variables), *_WORKFLOW_SECRET.findall(code)}


def newly_used(diff: FileDiff) -> dict[str, Reason]:
    """The credentials that the file starts to use. Each is an objection unless the repository already uses it."""
    added = names("\n".join(statement.code for hunk in diff.hunks for statement in hunk.added))
    if added:
        added -= names("\n".join(statement.code for statement in walk(diff.old.statements)))
    return {
        name: Reason(Code.CREDENTIAL, f"NET_NEW: {diff.path} starts to use {name}", diff.path, name, Tier.NET_NEW)
        for name in sorted(added)
    }


def named_in_prose(prose: str) -> set[str]:
    return set(filter(is_name, re.findall(r"(?<![A-Z0-9_])[A-Z][A-Z0-9]{0,30}_[A-Z0-9_]{2,60}", prose)))


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.search(path))
