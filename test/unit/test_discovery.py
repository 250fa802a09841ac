"""The discovery range that each command gives its nodes. No node starts, so nothing is sent."""

import os
import subprocess

import pytest

from support.commands import wsp
from wsp.namespaces import Namespace
from wsp.settings.discovery import RANGE_VARIABLE, describe_discovery
from wsp.settings.models import Settings
from wsp_core.errors import WspError

COMMANDS = [["teleop"], ["drive", "script"], ["play", "bag"], ["humanoid"]]


@pytest.fixture
def start(monkeypatch, tmp_path):
    """Runs a command in a sourced shell, and gives its first node's range and what it printed."""

    def refuse(*_):
        raise WspError(os.environ[RANGE_VARIABLE])  # A node inherits it.

    def run(*arguments):
        done = wsp(*arguments, "--json")
        return done.json["error"], done.stderr

    monkeypatch.setattr("wsp.supervisor.start_nodes", refuse)
    monkeypatch.setattr("wsp.supervisor.check_ros", lambda: None)
    monkeypatch.setattr("wsp.supervisor.claim_namespace", lambda *_: Namespace("/"))
    monkeypatch.setattr("wsp_core.extras.require", lambda *_: None)
    monkeypatch.setenv(RANGE_VARIABLE, "SUBNET")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "script").write_text("left lift")
    return run


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_sourced_shell_does_not_widen_it_and_is_told_what_does(start, command):
    given, printed = start(*command)
    assert given == os.environ[RANGE_VARIABLE] == "LOCALHOST"
    assert "ROS discovery range: LOCALHOST (this computer only)" in printed
    assert "pass --discovery-range SUBNET" in printed


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_the_flag_widens_it_and_says_what_that_allows(start, command):
    given, printed = start(*command, "--discovery-range", "subnet")
    assert given == "SUBNET"
    assert "ROS discovery range: SUBNET, so other computers can" in printed


def test_a_config_file_widens_it_and_a_wrong_range_is_refused(start, tmp_path):
    (tmp_path / "lab.yaml").write_text("discovery_range: SUBNET")
    assert start("teleop", "--config", "lab.yaml")[0] == "SUBNET"
    assert "did you mean SUBNET" in start("teleop", "--discovery-range", "SUBNETT")[0]


def test_the_doctors_probe_stays_on_loopback(monkeypatch):
    from wsp.workflows.doctor import machine

    def run(command, env, **_):
        return subprocess.CompletedProcess(command, 1, "", env[RANGE_VARIABLE])

    monkeypatch.setenv(RANGE_VARIABLE, "SUBNET")
    monkeypatch.setattr(machine, "check_ros", lambda: None)
    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(WspError, match="LOCALHOST"):
        machine.CHECKS["ros"](Settings())


@pytest.mark.parametrize(
    ("chosen", "shell", "ending"),
    [
        ("LOCALHOST", {}, "(this computer only)"),
        ("LOCALHOST", {RANGE_VARIABLE: "LOCALHOST"}, "(this computer only)"),
        ("LOCALHOST", {RANGE_VARIABLE: "SYSTEM_DEFAULT"}, "pass range:=SYSTEM_DEFAULT"),
        ("LOCALHOST", {"ROS_STATIC_PEERS": "arm"}, "and arm from ROS_STATIC_PEERS)"),
        ("SUBNET", {"ROS_LOCALHOST_ONLY": "1"}, "keeps it to this computer: unset that"),
    ],
)
def test_the_line_tells_of_what_else_decides_the_range(chosen, shell, ending):
    assert describe_discovery(chosen, shell, "range:=").endswith(ending)
