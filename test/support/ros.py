"""A plain rclpy node, as a user would write one."""

import rclpy
from rclpy.executors import SingleThreadedExecutor, TimeoutException

from support.product import wait_until


class Peer:
    def __init__(self, name="peer"):
        self._name = name

    def __enter__(self):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, args=[])
        self.node = rclpy.create_node(self._name, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        return self

    def __exit__(self, *_):
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)

    def until(self, condition):
        return wait_until(lambda: self._run_callbacks() or condition(), "the graph")

    def _run_callbacks(self):
        """Stops early once a whole pass finds nothing, as each pass builds a new wait set."""
        pass_has_ended = False
        for _ in range(20):
            try:
                callback, _, _ = self.executor.wait_for_ready_callbacks(timeout_sec=0)
            except TimeoutException:
                if pass_has_ended:
                    return
                pass_has_ended = True
            else:
                pass_has_ended = False
                callback()
                callback.result()

    def listen(self, kind, topic, qos=1000):
        received = []
        subscription = self.node.create_subscription(kind, topic, received.append, qos)
        self.until(subscription.get_publisher_count)
        return received

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, 100)
        self.until(publisher.get_subscription_count)
        return publisher

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()
