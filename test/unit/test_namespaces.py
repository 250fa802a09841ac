"""Which namespace a graph takes. The system tier asks a real graph what it publishes."""

import os

import pytest

from wsp import graph, namespaces
from wsp.namespaces import Namespace, claim_namespace


@pytest.fixture(autouse=True)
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
