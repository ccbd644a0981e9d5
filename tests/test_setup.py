"""Installing, configuring and running as a service."""

import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from anu_watcher.model.config import Config, GitHubSettings
from anu_watcher.sources.settings import load_config
from tests.support.sandbox import PROGRAM, ROOT

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")


def test_init_writes_the_defaults(box):
    box.config.unlink()
    box.cli("init")
    github = GitHubSettings(token_file=box.root / "github-token")
    assert load_config(box.config) == Config(workspace=box.root, state_dir=box.state_dir, github=github)


def test_the_comments_that_init_writes_show_the_real_defaults(box):
    box.config.unlink()
    box.cli("init")
    written = load_config(box.config)
    box.config.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", box.config.read_text()))
    assert load_config(box.config) == written


def test_init_keeps_a_config_and_makes_its_folders(box):
    assert "Kept" in box.cli("init").stdout
    assert (box.memory / "handoffs").is_dir()


def test_a_config_in_the_current_folder_is_never_used(box):
    done = subprocess.run([*PROGRAM, "status"], cwd=box.root, capture_output=True, text=True)
    assert done.returncode == 2
    assert "anu-watcher init" in done.stderr


def test_doctor_gives_the_mend_for_each_fault(box, hub, pr_task):
    assert {check["status"] for check in box.json("doctor")["checks"]} == {"ok", "warning"}
    box.configure(hooks=[{"to": "agent", "command": ["./missing"]}])
    box.task("task-2", remote=str(box.root / "nowhere.git"))
    pr_task.git("checkout", "-b", "elsewhere")
    hub.token = "rotated"
    problems = [check for check in box.json("doctor", status=1)["checks"] if check["status"] == "problem"]
    for problem, word in zip(problems, ("missing", "elsewhere", "nowhere.git", "token"), strict=True):
        assert word in problem["finding"]
        assert problem["mend"]


def install_units(box, *options):
    """Returns the files of the watcher's unit, the agents' socket and the agents' unit."""
    names = ("anu-watcher.service", "anu-watcher-agent.socket", "anu-watcher-agent@.service")
    box.cli("install", "service", *options, "--output", box.root / names[0])
    return [box.root / name for name in names]


@needs_systemd
@pytest.mark.parametrize("scope", ["--system", "--user"])
def test_the_units_verify(box, scope):
    box.configure(workspace="a b%c{d}")
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", *install_units(box, scope)], check=True)


@needs_systemd
def test_the_system_unit_is_hardened(box):
    watcher, _, _ = install_units(box, "--system")
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", watcher], check=True)


def test_the_system_unit_sees_the_real_tmp_and_homes(box):
    watcher, _, _ = install_units(box, "--system")
    assert not re.search("(?m)^(PrivateTmp|DynamicUser|ProtectHome=(yes|true|tmpfs))", watcher.read_text())


def test_a_process_that_is_killed_for_memory_stops_no_unit(box):
    watcher, _, agent = install_units(box)
    assert "\nOOMPolicy=continue\n" in watcher.read_text()
    assert "\nOOMPolicy=continue\n" in agent.read_text()


def test_only_the_watchers_account_can_start_an_agent_as_the_agents(box):
    _, socket, agent = install_units(box, "--system", "--account", "watcher", "--agent-account", "robot")
    assert "\nSocketMode=0600\nSocketUser=watcher\n" in socket.read_text()
    assert "\nUser=robot\n" in agent.read_text()


def test_a_proxys_password_reaches_the_units_through_private_files(box):
    box.env["HTTPS_PROXY"] = "http://me:hunter2@proxy.invalid"
    units = install_units(box)
    assert not any("hunter2" in unit.read_text() for unit in units)
    for file in (box.root / "watcher.env", box.root / "agent.env"):
        assert "HTTPS_PROXY=http://me:hunter2@proxy.invalid" in file.read_text().splitlines()
        assert file.stat().st_mode & 0o777 == 0o600


def test_installing_again_keeps_the_units_variables(box):
    (box.root / "agent.env").write_text("GH_TOKEN=mine\n")
    box.env["HTTPS_PROXY"] = "http://proxy.invalid"
    install_units(box)
    assert (box.root / "agent.env").read_text() == "GH_TOKEN=mine\n"


def test_the_built_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [wheel] = tmp_path.glob("*.whl")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    shutil.unpack_archive(wheel, packages, "zip")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def installed(*args):
        command = [tmp_path / "venv/bin/python", "-m", "anu_watcher", "--config", tmp_path / "config.toml", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    story = installed("demo")
    beats = [
        "with 4 markers",
        "EXCEPTIONAL_OWNER_TRIGGER",
        "CONTAMINATED",
        "ANU_HYGIENE",
        "MISMATCH",
        "READY",
        "got 1 message",
    ]
    assert re.search(".*".join(beats), story, re.DOTALL)
    assert "STALE" not in story
    installed("init")
    assert "Type=notify" in installed("install", "service", "--system", "--output", "-")
