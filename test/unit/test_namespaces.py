"""Which namespace a graph takes. The system tier asks a real graph what it publishes."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from wsp import graph, namespaces
from wsp.namespaces import Namespace, claim_namespace
from wsp.settings.discovery import RANGE_VARIABLE


@pytest.fixture
def published(monkeypatch):
    found, claims = set(), []
    monkeypatch.setenv("ROS_DOMAIN_ID", f"test-{os.getpid()}")
    monkeypatch.setattr(namespaces, "_is_published", lambda topic, _: topic in found)
    monkeypatch.setattr(namespaces, "_claims", claims)
    yield found
    for claim in claims:
        claim.close()


def claim(nodes=graph.TELEOP_NODES, wanted="/"):
    return claim_namespace(nodes, "LOCALHOST", wanted)


@pytest.mark.usefixtures("published")
def test_the_first_graph_has_the_root_and_later_ones_are_told_where_they_are():
    assert claim() == Namespace("/")
    assert claim() == Namespace("/wsp_2", "another wsp is running, so this wsp is under /wsp_2")
    assert claim(graph.ROBOT_NODES).name == "/wsp_3"


@pytest.mark.parametrize("nodes", [graph.TELEOP_NODES, graph.REPLAY_NODES, graph.HUMANOID_NODES])
def test_a_graph_that_would_speak_as_the_robot_leaves_the_root_to_its_bridge(published, nodes):
    published.add("/joint_states")
    notice = "another node publishes /joint_states, so this wsp is under /wsp_2"
    assert claim(nodes) == Namespace("/wsp_2", notice)
    assert claim(graph.ROBOT_NODES) == Namespace("/")


def test_a_pushed_namespace_is_claimed_apart_from_the_root(published):
    published.update({"/joint_states", "/busy/joint_states"})
    long = "/cell" * 40
    names = [claim(wanted=wanted).name for wanted in ("/cell", "/cell", "/busy", long)]
    assert names == ["/cell", "/cell/wsp_2", "/busy/wsp_2", long]
    assert claim(graph.ROBOT_NODES).name == "/"


@pytest.mark.parametrize(
    ("reach", "shell", "port", "looked_in"),
    [
        ("LOCALHOST", {}, 8149, []),
        ("LOCALHOST", {}, 8160, ["LOCALHOST"]),  # The first node of domain 3.
        ("LOCALHOST", {}, 8400, []),
        ("LOCALHOST", {"ROS_STATIC_PEERS": "arm"}, 53, ["LOCALHOST"]),
        ("SUBNET", {}, 53, ["SUBNET"]),
    ],
)
def test_it_waits_for_a_robot_only_where_one_can_be(monkeypatch, reach, shell, port, looked_in):
    ranges = []

    def run(command, env, **_):
        ranges.append(env[RANGE_VARIABLE])
        return subprocess.CompletedProcess(command, 0, b"published\n")

    bound = [SimpleNamespace(laddr=SimpleNamespace(port=port))]
    monkeypatch.setattr("psutil.net_connections", lambda _: bound)
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(os, "environ", {"ROS_DOMAIN_ID": "3", RANGE_VARIABLE: "SUBNET", **shell})
    assert namespaces._is_published("/joint_states", reach) == bool(looked_in)
    assert ranges == looked_in
