"""Reaching GitHub: tokens that expire, proxies, and a company's certificates. Every server is on loopback."""

import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.forges.github.token import Tokens
from anu_watcher.model.config import GitHubSettings
from anu_watcher.model.errors import Unavailable
from tests.support.github import Server
from tests.support.sandbox import FIXED


@pytest.fixture
def server(monkeypatch):
    """Lists one item for whoever shows `server.token`."""

    def answer(request):
        if request.headers["Authorization"] == f"Bearer {server.token}":
            return 200, ["item"]
        return 401, {}

    with closing(Server(answer)) as server:
        server.token = "first"
        monkeypatch.setenv("GH_TOKEN", "first")
        yield server


def read(url):
    with closing(GitHubApi(url, Tokens())) as api:
        return list(api.items("/items"))


@pytest.mark.parametrize("source", ["file", "command"])
def test_an_expired_token_is_read_again_with_no_outage(server, tmp_path, monkeypatch, source):
    monkeypatch.delenv("GH_TOKEN")
    file = tmp_path / "token"
    settings = {"file": GitHubSettings(token_file=file), "command": GitHubSettings(token_command=("cat", str(file)))}
    file.write_text("first\n")
    with closing(GitHubApi(server.url, Tokens().under(settings[source]))) as api:
        list(api.items("/items"))
        server.token = "second"
        file.write_text("second\n")
        assert list(api.items("/items")) == ["item"]


def test_the_token_command_runs_once_while_its_token_is_good(server, box):
    command = box.script("mint", f"echo run >> {box.root}/runs; echo first")
    with closing(GitHubApi(server.url, Tokens().under(GitHubSettings(token_command=(command,))))) as api:
        list(api.items("/items"))
        list(api.items("/items"))
    assert (box.root / "runs").read_text() == "run\n"


def test_a_failing_token_command_is_named_as_the_cause(server, box):
    command = box.script("mint", "echo the key is locked >&2; exit 1")
    api = GitHubApi(server.url, Tokens().under(GitHubSettings(token_command=(command,))))
    with closing(api), pytest.raises(Unavailable, match=r"token_command.*the key is locked"):
        list(api.items("/items"))


def test_a_command_from_the_shell_uses_the_token_file_for_the_api_and_for_git(box, hub, open_pr):
    task = open_pr(remote=f"{hub.url}/acme/app.git")
    (box.root / "github-token").write_text(box.env.pop("GH_TOKEN"))
    box.once()
    task.push({"app.py": FIXED})
    assert "HEAD_ADVANCED" in box.kinds_once()


@pytest.mark.parametrize("no_proxy", ["fd00::/8,127.0.0.1", "[::1], 127.0.0.0/8", "*"])
def test_no_proxy_is_honoured_whatever_else_it_lists(server, monkeypatch, no_proxy):
    with closing(Server(lambda request: (502, b""))) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert read(server.url) == ["item"]


def test_a_socks_proxy_is_used(server, monkeypatch):
    def serve_once():
        with listener.accept()[0] as client:
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), b'HTTP/1.0 200 OK\r\n\r\n["by proxy"]'):
                client.recv(4096)
                client.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve_once, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "fd00::/8")
        assert read(server.url) == ["by proxy"]


def test_a_proxy_of_an_unknown_kind_is_named_without_its_password(server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http://", "socks4://me:hunter2@"))
    with pytest.raises(Unavailable, match="its proxy") as error:
        read(server.url)
    assert "hunter2" not in str(error.value)


@pytest.fixture
def company_server(tmp_path, monkeypatch):
    """An HTTPS server whose certificate, `ca.pem`, no public authority has signed."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=acme"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    (tmp_path / "items").write_text('["item"]')
    monkeypatch.setenv("GH_TOKEN", "first")
    with HTTPServer(("127.0.0.1", 0), lambda *args: SimpleHTTPRequestHandler(*args, directory=tmp_path)) as http:
        http.socket = context.wrap_socket(http.socket, server_side=True)
        threading.Thread(target=http.handle_request, daemon=True).start()
        yield f"https://127.0.0.1:{http.server_port}"


def test_a_certificate_in_the_systems_store_is_trusted(company_server, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))  # where OpenSSL then finds that store
    assert read(company_server) == ["item"]


def test_a_certificate_that_the_system_does_not_trust_is_refused(company_server):
    with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
        read(company_server)
