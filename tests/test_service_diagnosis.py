"""`doctor` on the environment that the installed units will have. A script stands in for systemctl."""

import getpass
import os

import pytest

from tests.support.agents import launch_hook
from tests.support.github import TOKEN
from tests.support.sandbox import ROOT

# It answers from the installed unit files, in the form of `systemctl show`.
SYSTEMCTL = r"""
case $2 in show-environment) exec cat "$0.environment";; esac
unit=$(dirname "$0")/xdg/systemd/user/$(echo "$4" | sed 's/@.*\./@./')
[ -e "$unit" ] || exec echo LoadState=not-found
echo LoadState=loaded
[ -e "$0.$4.stopped" ] || echo ActiveState=active
sed -n -e '/^ExecStart=/{s/"//g;p}' -e '/^Environment=/p' -e '/^User=/p' \
    -e 's/^EnvironmentFile=-\(.*\)/EnvironmentFiles=\1 (ignore_errors=yes)/p' "$unit"
"""


class Host:
    def __init__(self, box):
        self.box = box
        self.units = box.root / "xdg/systemd/user"
        box.script("systemctl", SYSTEMCTL)
        box.script("gh", "exit 1")
        (box.root / "systemctl.environment").write_text(f"HOME={box.root}\nPYTHONPATH={ROOT}\n")
        box.env["PATH"] = f"{box.root}:{os.environ['PATH']}"
        box.configure(hooks=[launch_hook("my-agent")])
        box.script("my-agent", "")
        box.cli("init")
        box.cli("install", "service")

    def amend(self, unit, line):
        with open(self.units / unit, "a") as file:
            file.write(f"{line}\n")

    def leave_the_watcher_to_another_account(self):
        """Its checks are then skipped, which spares a test of the agents' unit a second."""
        self.amend("anu-watcher.service", "User=nobody")

    def findings(self, status):
        checks = self.box.json("doctor", status=None)["checks"]
        return "\n".join(check["finding"] for check in checks if check["status"] == status)


@pytest.fixture
def host(box, monkeypatch):
    for name in ("SSH_AUTH_SOCK", "ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return Host(box)


def test_fresh_units_pass(host):
    passed = host.findings("ok")
    assert "the service's environment works" in passed
    assert f"agents have a unit of their own, as {getpass.getuser()}" in passed


def test_a_token_that_only_the_shell_has_is_a_problem(host, pr_task):
    problems = host.findings("problem")
    assert problems.startswith("in the service, ")
    assert "token" in problems
    assert TOKEN not in problems


def test_a_hook_and_an_agent_that_only_the_shell_finds_are_problems(box, host):
    box.configure(hooks=[launch_hook("my-agent"), {"to": "chair", "command": ["my-pager"]}])
    box.script("my-pager", "")
    for name in ("watcher.env", "agent.env"):
        (box.root / name).write_text("# Ours.\nPATH='/usr/bin:/bin'\n")
    hook, agent = host.findings("problem").splitlines()
    assert hook.startswith("in the service, the chair hook my-pager")
    assert agent == "the agents' unit cannot run my-agent"


def test_a_proxy_and_an_ssh_agent_that_only_the_shell_has_are_named_without_their_values(box, host):
    host.leave_the_watcher_to_another_account()
    box.env |= {"HTTPS_PROXY": "http://me:hunter2@127.0.0.1:1", "SSH_AUTH_SOCK": str(box.root / "ssh")}
    warnings = host.findings("warning")
    assert "the agents' unit lacks this shell's HTTPS_PROXY, SSH_AUTH_SOCK" in warnings
    assert "hunter2" not in warnings


def test_an_ssh_agent_that_ended_with_its_login_is_named(box, host):
    host.leave_the_watcher_to_another_account()
    (box.root / "agent.env").write_text(f"SSH_AUTH_SOCK={box.root}/gone\n")
    assert "the SSH agent of the agents' unit is gone" in host.findings("warning")


def test_another_accounts_service_is_not_called_fine(host):
    host.leave_the_watcher_to_another_account()
    assert "the service was not checked" in host.findings("warning")


def test_a_service_without_the_agents_unit_is_a_problem(host):
    host.leave_the_watcher_to_another_account()
    (host.units / "anu-watcher-agent@.service").unlink()
    assert host.findings("problem") == "agents have no unit of their own"


def test_a_socket_that_is_down_is_a_problem(box, host):
    host.leave_the_watcher_to_another_account()
    (box.root / "systemctl.anu-watcher-agent.socket.stopped").touch()
    assert host.findings("problem") == "the agents' socket is not listening"


def test_an_agents_account_that_does_not_exist_is_a_problem(host):
    host.leave_the_watcher_to_another_account()
    host.amend("anu-watcher-agent@.service", "User=no-such-agent")
    assert host.findings("problem") == "the agents' account, no-such-agent, does not exist"


def test_a_folder_that_the_agents_account_cannot_write_is_named(box, host):
    host.leave_the_watcher_to_another_account()
    host.amend("anu-watcher-agent@.service", "User=nobody")
    assert f"the agents' account cannot write {box.memory}/agent-notes" in host.findings("warning")


def test_a_systemd_that_does_not_answer_is_named(box, host):
    box.script("systemctl", "echo 'Failed to connect to bus' >&2; exit 1")
    assert "the service was not checked: systemctl: exit status 1: Failed to connect" in host.findings("warning")


def test_without_a_service_the_agent_is_looked_for_in_the_shell(box, host):
    (host.units / "anu-watcher.service").unlink()
    (box.root / "my-agent").unlink()
    assert host.findings("problem") == "the agent my-agent cannot be run"
