"""The shapes of secret that the scanner leaves out. Each function yields a value with its kind."""

import re
from collections.abc import Iterator

ASSIGNED = "password or key"
KUBERNETES = "Kubernetes Secret"

_TELLING_NAMES = b"password passwd secret token apikey api_key secretkey secret_key accesskey access_key".split()
# What follows such a name. Inside a notebook or other JSON, a quote has a backslash before it.
_ASSIGNMENT = re.compile(
    rb"""(?:\\?["'])? \s{0,3} (?::=|=>|=|:) \s{0,3}
    (?: (?P<quote>\\?["']) (?P<quoted>[^\s"'$<>{}%()\[\]\\]{8,200}) (?P=quote)
      | (?P<bare>[\w+/=!@\#-]{16,200}) (?=[\s"'`\\;&]|$) )""",
    re.VERBOSE,
)
# A name such as `oauth2_token` has digits too, but only at the end of a word.
_NAME = re.compile(r"(([A-Za-z]{2,}|v)\d{0,3}([-_./:]|$))+")
_AWS_KEY_ID = re.compile(rb"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])")

_SECRET_KIND = re.compile(rb"""kind:[ \t]*["']?Secret\b""")
_DATA_BLOCK = re.compile(rb"^([ \t]*)data:[^\n]*\n((?:\1[ \t][^\n]*\n?|\r?\n)+)", re.MULTILINE)
_DATA_ENTRY = re.compile(rb"""^[ \t]*([\w.-]+):\s+(?:[|>][-+]?\s+)?["']?([A-Za-z0-9+/]{10,}={0,2})(?![\w.-])""", re.M)
_HARMLESS_KEY = re.compile(rb"(user|name|host|port|database|region|\.crt)$", re.IGNORECASE)


def assigned_values(data: bytes) -> Iterator[tuple[str, str]]:
    """Values of letters and digits that are assigned to a telling name, however the line ends."""
    lower = data.lower()
    # A search for one literal is ten times quicker than a search for any of them.
    for name in filter(lower.__contains__, _TELLING_NAMES):
        for place in re.finditer(name, lower):
            is_public = lower.endswith(b"publickey", 0, place.start())  # .NET's publicKeyToken
            if not is_public and (assignment := _ASSIGNMENT.match(data, place.end())):
                value = (assignment["quoted"] or assignment["bare"]).decode(errors="replace")
                if _is_literal(value, is_quoted=bool(assignment["quoted"])):
                    yield value, ASSIGNED


def _is_literal(value: str, is_quoted: bool) -> bool:
    """False for a word, a number, or the name of something else."""
    if not re.search(r"\d", value) or not re.search("[A-Za-z]", value):
        return False
    if is_quoted and value.isalnum():
        return True
    return not _NAME.fullmatch(value)


def aws_key_ids(data: bytes) -> Iterator[tuple[str, str]]:
    for key in _AWS_KEY_ID.findall(data):
        if b"EXAMPLE" not in key:
            yield key.decode(), "AWS access key id"


def kubernetes_entries(data: bytes) -> Iterator[tuple[str, str]]:
    """Every encoded entry of each Secret in a manifest. The scanner sees only the first."""
    for document in data.split(b"\n---"):
        if _SECRET_KIND.search(document):
            for _indent, block in _DATA_BLOCK.findall(document):
                yield from data_entries(block)


def data_entries(block: bytes) -> Iterator[tuple[str, str]]:
    """The values among a Kubernetes Secret's `key: value` lines, as they are written."""
    for key, value in _DATA_ENTRY.findall(block):
        if not _HARMLESS_KEY.search(key):
            yield value.decode(), KUBERNETES
