"""Which namespace a graph takes, so that it speaks neither as another graph nor as a robot."""

import os
import socket
import subprocess
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import psutil

from wsp.settings.discovery import RANGE_VARIABLE
from wsp_core import topics
from wsp_core.errors import WspError

# The nodes that publish `joint_states` and `tf` for a robot that is not there.
_IMITATORS = {"simulator", "player", "tracker"}
_MOST_GRAPHS = 1000
# A newcomer can miss a node's first answer, and Fast DDS announces it again within 3 s.
_LISTEN_S = 4.0
_PROBE_DEADLINE_S = 60.0
_FIRST_PORT, _PORTS_PER_DOMAIN = 7400, 250  # Fixed by the RTPS standard.

_claims: list[socket.socket] = []


@dataclass(frozen=True)
class Namespace:
    """A namespace that this process holds until it ends."""

    name: str
    notice: str = ""  # For the user, if it is not the one that was asked for.


def claim_namespace(nodes: Iterable[str], discovery_range: str, wanted: str = "/") -> Namespace:
    """`wanted` if it is free, or else the first of `wsp_2`, `wsp_3` and so on under it."""
    base, why = wanted.rstrip("/"), "another wsp is running"
    if claim := _claim(base, 1):
        joint_states = f"{base}/{topics.JOINT_STATES}"
        if _IMITATORS.isdisjoint(nodes) or not _is_published(joint_states, discovery_range):
            _claims.append(claim)
            return Namespace(base or "/")
        claim.close()  # For the bridge to that robot.
        why = f"another node publishes {joint_states}"
    for number in range(2, _MOST_GRAPHS):
        if claim := _claim(base, number):
            _claims.append(claim)
            name = f"{base}/wsp_{number}"
            return Namespace(name, f"{why}, so this wsp is under {name}")
    raise WspError("no namespace is free: stop some graphs, or choose another ROS_DOMAIN_ID")


def _claim(base: str, number: int) -> socket.socket | None:
    """An abstract socket's name, which the kernel frees however this process ends."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    under = f"-{zlib.crc32(base.encode())}" if base else ""  # A socket's name is short.
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0wsp-graph-{domain}{under}-{number}")
    except OSError:
        claim.close()
        return None
    return claim


def _is_alone(discovery_range: str) -> bool:
    """Whether no node can be in reach, which spares the usual start the wait for one."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    reaches_out = any(map(os.environ.get, ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")))
    is_dds = "zenoh" not in os.environ.get("RMW_IMPLEMENTATION", "")
    if discovery_range != "LOCALHOST" or reaches_out or not (is_dds and domain.isdecimal()):
        return False
    ports = (found.laddr.port for found in psutil.net_connections("udp") if found.laddr)
    return all((port - _FIRST_PORT) // _PORTS_PER_DOMAIN != int(domain) for port in ports)


def _is_published(topic: str, discovery_range: str) -> bool:
    """A child looks, as a launch file must not change the range of the process that includes it."""
    if _is_alone(discovery_range):
        return False
    try:
        done = subprocess.run(
            [sys.executable, "-m", "wsp.ros.publisher_probe", topic, str(_LISTEN_S)],
            env={**os.environ, RANGE_VARIABLE: discovery_range},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_DEADLINE_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise WspError("ROS does not start: run wsp doctor") from None
    return b"published" in done.stdout.splitlines()  # If ROS fails, the nodes will say why.
