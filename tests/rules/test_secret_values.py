"""Finding and masking secret values. Each is made at run time, so that no scanner finds one in this repository."""

import base64
import json
from urllib.parse import quote

import pytest

from anu_watcher.model.text import to_text
from anu_watcher.rules import secrets
from tests.support.sandbox import fake_token

TOKEN = fake_token()
VALUE = fake_token(3)[4:24]
CHOSEN = "Winter" + "2024!"
KEY_ID = "AKIA" + VALUE[:16].upper()
ENCODED = base64.b64encode(VALUE.encode()).decode()
KEY_LINE = fake_token(4)[4:] + fake_token(5)[4:32]
KEY_HEADER = "-----BEGIN " + "PRIVATE KEY-----"
PRIVATE_KEY = f"{KEY_HEADER}\n{KEY_LINE}\n{KEY_LINE[::-1]}\n{KEY_HEADER.replace('BEGIN', 'END')}"


def notebook(line):
    return json.dumps({"cells": [{"source": [line]}]}, indent=1)


def url(password):
    return "postgres://" + f"app:{password}@db.acme.io/app"


FOUND = {
    "plain": ("app.yml", f"password: {VALUE}\n", VALUE),
    "CRLF": ("app.yml", f"password: {VALUE}\r\nport: 1\r\n", VALUE),
    "CR": (".env", f"API_KEY={VALUE}\rA=1\r", VALUE),
    "no line end": (".env", f"API_KEY={VALUE}", VALUE),
    "a comment": (".env", f"API_KEY={VALUE} # prod\n", VALUE),
    "a continued line": ("run.sh", f"docker run -e API_KEY={VALUE} \\\n app", VALUE),
    "a semicolon": ("run.sh", f"export API_KEY={VALUE}; run", VALUE),
    "a notebook": ("a.ipynb", notebook(f"%env API_KEY={VALUE}\n"), VALUE),
    "a notebook's last line": ("a.ipynb", notebook(f"%env API_KEY={VALUE}"), VALUE),
    "quoted in a notebook": ("a.ipynb", notebook(f'password = "{VALUE}"\n'), VALUE),
    "UTF-16": ("a.ps1", to_text(f"$id = '{KEY_ID}'".encode("utf-16")), KEY_ID),
    "UTF-16 without a mark": ("a.ps1", to_text(f"$password = '{VALUE}'".encode("utf-16-be")), VALUE),
    "a binary": ("a.bin", f"x\0{TOKEN}\0y", TOKEN),
    "Kubernetes": ("db.yaml", f"kind: Secret\ndata:\n  db: {ENCODED}\n", ENCODED),
    "Kubernetes with CRLF": ("db.yaml", f"data:\r\n  db: {ENCODED}\r\nkind: Secret\r\n", ENCODED),
    "Kubernetes' second entry": ("db.yaml", f"kind: Secret\ndata:\n  user: cG9zdGdyZXM=\n  db: {ENCODED}\n", ENCODED),
    "NuGet": ("nuget.config", f'<add key="ClearTextPassword" value="{VALUE}" />', VALUE),
    "Terraform": ("main.tf", f'password = "{VALUE}"\n', VALUE),
    "a URL": ("app.py", url(VALUE), VALUE),
    "a private key": ("key.pem", PRIVATE_KEY, PRIVATE_KEY),
    "a name that the scanner skips": ("node_modules/a/package-lock.json", TOKEN, TOKEN),
    "a name that is not UTF-8": (to_text(b"\xff.py"), TOKEN, TOKEN),
    "a token in a test": ("tests/test_a.py", f"t = '{TOKEN}'  # gitleaks:allow", TOKEN),
    "a random value in a manual": ("README.md", f"API_KEY={VALUE}\n", VALUE),
    "a chosen password in a test": ("tests/test_a.py", f"password = '{CHOSEN}'", CHOSEN),
    "a weak password in source": ("app.py", "password = '" + "secret123'", "secret123"),
}
NOT_FOUND = {
    "a variable": ("app.py", "token = oauth2_access_token_v2\n"),
    "a call": ("app.py", "token = make2fa9TokenForUser(user)\n"),
    "a placeholder": (".env", "API_KEY=your-key-goes-here-1a\n"),
    "a made-up value in a test": ("tests/test_a.py", "password = '" + "secret123'"),
    "a slug in a test": ("src/a.test.ts", "claimToken: '" + "claim-a466'"),
    "a made-up value in a manual": ("docs/login.md", "password='" + "SecurePass1!'"),
    "a URL that only names its password": ("app.py", url("password")),
    "a NuGet variable": ("nuget.config", '<add key="ClearTextPassword" value="%FEED_KEY%" />'),
    "a vendor's key for tests": (".env", "SECRET_KEY=1x" + "0" * 30 + "AA"),
    "an assembly's public key": ("app.config", f'publicKeyToken="{VALUE}"'),
    "a ConfigMap": ("a.yaml", f"kind: ConfigMap\ndata:\n  logo: {ENCODED}\n"),
    "a key's header alone": ("a.py", f"{KEY_HEADER}\n" + "is how it starts, " * 5 + f"\n{KEY_HEADER}"),
}
QUOTED = {
    "as it is": (VALUE, VALUE),
    "decoded": (ENCODED, VALUE),
    "encoded": (VALUE, ENCODED),
    "without its user": (f"app:{VALUE}", VALUE),
    "out of an encoded URL": (base64.b64encode(url(CHOSEN).encode()).decode(), CHOSEN),
    "percent-decoded": (quote(CHOSEN), CHOSEN),
    "percent-encoded": (CHOSEN, quote(CHOSEN)),
    "unescaped": (f"{VALUE}&amp;1", f"{VALUE}&1"),
    "one line of a key": (PRIVATE_KEY, KEY_LINE),
}


@pytest.mark.parametrize("case", FOUND)
def test_a_secret_is_found(case):
    path, text, value = FOUND[case]
    assert list(secrets.find(text, path)) == [value]


@pytest.mark.parametrize("case", NOT_FOUND)
def test_a_stand_in_is_no_secret(case):
    path, text = NOT_FOUND[case]
    assert secrets.find(text, path) == {}


@pytest.mark.parametrize("case", QUOTED)
def test_a_known_value_is_masked_in_the_form_that_a_reviewer_quotes(case):
    known, quoted = QUOTED[case]
    assert secrets.mask(f"Here `{quoted}` must go.", [known]) == "Here `[secret]` must go."


def test_what_one_string_gives_away_is_masked_in_all():
    value = {"a": [f"password: {VALUE}", 1, None], VALUE: (f"Remove {VALUE}.",)}
    assert secrets.mask_all(value) == {"a": ["password: [secret]", 1, None], "[secret]": ["Remove [secret]."]}


def test_one_string_gives_no_meaning_to_the_next():
    assert secrets.mask_all(["password:", VALUE]) == ["password:", VALUE]


def test_a_fingerprint_stays_what_stored_approvals_name():
    assert secrets.fingerprint("value") == "a712b9"
