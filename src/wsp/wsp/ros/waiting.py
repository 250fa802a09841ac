"""Waiting for messages, and taking them, without rclpy's executor.

The executor builds its whole wait set anew for each message, which costs more than most callbacks.
"""

from collections.abc import Sequence
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation

_MOST_DRAINED = 32


def wait_for_messages(
    subscriptions: Sequence[Any], node: Any, timeout_s: float
) -> tuple[list[Any], bool]:
    """Blocks until one of the subscriptions, or a guard, client or service of the node, has work.

    Returns the subscriptions that have a message, and whether a client or a service has one.
    """
    guards, clients, services = list(node.guards), list(node.clients), list(node.services)
    waiting = rclpy_implementation.WaitSet(
        len(subscriptions), len(guards), 0, len(clients), len(services), 0, node.context.handle
    )
    for add, entities in (
        (waiting.add_subscription, subscriptions),
        (waiting.add_guard_condition, guards),
        (waiting.add_client, clients),
        (waiting.add_service, services),
    ):
        for entity in entities:
            add(entity.handle)
    waiting.wait(round(timeout_s * 1e9))
    ready = waiting.get_ready_entities
    with_messages = ready("subscription")
    found = [each for each in subscriptions if each.handle.pointer in with_messages]
    return found, bool(ready("client") or ready("service"))


def drain(*subscriptions: Any) -> bool:
    """Calls back, in turn, for what is waiting, and says whether anything was.

    Each callback takes a message and its info.
    """
    for rounds in range(_MOST_DRAINED):
        if not (subscriptions := tuple(filter(_take_one, subscriptions))):
            return rounds > 0
    return True


def _take_one(subscription: Any) -> bool:
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    if taken is not None:
        subscription.callback(*taken)
    return taken is not None
