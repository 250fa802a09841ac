"""wsp drains subscriptions through rclpy's private `handle.take_message`."""

import pytest
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from support.product import wait_until
from support.ros import Peer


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
