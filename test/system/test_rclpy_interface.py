"""wsp waits with rclpy's private `WaitSet`, and drains through its `handle.take_message`."""

import subprocess
import sys

import pytest
from rclpy.serialization import serialize_message
from std_msgs.msg import String
from wsp_msgs.srv import SetSafety

from support.product import wait_until
from support.ros import Peer
from wsp.ros.waiting import drain, wait_for_messages


@pytest.mark.parametrize("raw", [False, True])
def test_take_message_gives_a_message_with_its_info_and_then_none(raw):
    with Peer() as peer:
        subscription = peer.node.create_subscription(String, "words", print, 10, raw=raw)

        def take():
            with subscription.handle:
                return subscription.handle.take_message(subscription.msg_type, subscription.raw)

        peer.publisher(String, "words").publish(sent := String(data="abc"))
        message, info = wait_until(take, "the message")
        assert message == (serialize_message(sent) if raw else sent)
        assert 0 < info["source_timestamp"] <= info["received_timestamp"] and take() is None


def test_a_wait_ends_with_a_message_a_wake_a_request_or_its_answer():
    with Peer() as peer:
        heard, node = [], peer.node
        both = [
            node.create_subscription(String, topic, lambda m, _info: heard.append(m.data), 10)
            for topic in ("silence", "words")
        ]
        assert wait_for_messages(both, node, 0) == ([], False)
        peer.publisher(String, "words").publish(String(data="abc"))
        assert wait_for_messages(both, node, 60) == (both[1:], False)
        assert drain(*both) and heard == ["abc"]

        node.create_guard_condition(lambda: None).trigger()
        assert wait_for_messages(both, node, 3600) == ([], False)

        node.create_service(SetSafety, "ask", lambda _, response: heard.append("asked") or response)
        client = node.create_client(SetSafety, "ask")
        peer.until(client.service_is_ready)
        answer = client.call_async(SetSafety.Request())
        while not answer.done():
            assert wait_for_messages(both, node, 60) == ([], True)
            peer.executor.spin_once(timeout_sec=0)
        assert heard == ["abc", "asked"]


# The caller's reader asks for more than the service offers, so the two never match.
UNDISCOVERED_CALLER = """
import time, rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from wsp.ros.runtime import hasten_discovery
from wsp_msgs.srv import SetSafety

hasten_discovery()
rclpy.init()
node, asked_s = rclpy.create_node("both"), []
node.create_service(SetSafety, "ask", lambda _, answer: asked_s.append(time.monotonic()) or answer)
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
client = node.create_client(SetSafety, "ask", qos_profile=latched)
while not asked_s:
    client.call_async(SetSafety.Request())
    rclpy.spin_once(node, timeout_sec=0.1)
print(time.monotonic() - asked_s[0])
"""


def test_a_service_waits_for_a_caller_that_it_has_not_yet_discovered():
    line = [sys.executable, "-c", UNDISCOVERED_CALLER]
    assert float(subprocess.run(line, capture_output=True, check=True).stdout) > 5
