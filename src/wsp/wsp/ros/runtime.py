"""What every node's process does: parameters, signals, spinning and exit codes."""

import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NoReturn

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from wsp.graph import ERROR_PREFIX, SUPERVISOR_VARIABLE
from wsp.settings import parameters
from wsp.settings.logs import show_logs
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.io import progress
from wsp_core.io.processes import end_with_parent
from wsp_core.io.shipped import shipped_config

UNNAMED_NODE = "_NODE_NAME_UNKNOWN_"  # DDS may discover a subscription before its node's name.

# Reliable, with room for a reader that falls several commands behind.
STREAM_QOS = QoSProfile(depth=1000)
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Latched, as the clock stands still between commands. Deep enough for one command's frames.
PREVIEW_QOS = QoSProfile(depth=16, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Best effort hears every publisher. Shallow, so that a slow moment leaves no backlog to act on.
INPUT_QOS = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)

# Without rclpy's warnings of mismatched QoS, each of which is more to wait on.
QUIET_PUBLISHER = PublisherEventCallbacks(use_default_callbacks=False)
QUIET_SUBSCRIPTION = SubscriptionEventCallbacks(use_default_callbacks=False)

# Python runs signal handlers only between waits, so this is how soon a node sees Ctrl-C.
_WAIT_S = 0.2
_POLL_S = 0.005


def hasten_discovery() -> None:
    """Has Fast DDS use wsp's profile, unless the user has one. Call it before ROS starts."""
    names = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    if not any(map(os.environ.get, names)) and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        os.environ[names[0]] = str(shipped_config().with_name("fastdds.xml"))


class SteadyNode(Node):  # type: ignore[misc]
    """Its timers keep real time. rclpy's follow `use_sim_time`, and stall if the date goes back."""

    def create_timer(self, period_s: float, callback: Callable[[], Any], **options: Any) -> Any:
        """As rclpy's, on the steady clock."""
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        return super().create_timer(period_s, callback, clock=clock, **options)


class Runtime:
    """One node with its validated parameters."""

    def __init__(self, name: str, namespace: str | None = None) -> None:
        own_process = namespace is None  # Otherwise sys.argv is not meant for ROS.
        hasten_discovery()
        rclpy.init(args=None if own_process else [], signal_handler_options=SignalHandlerOptions.NO)
        self.node = SteadyNode(name, namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.stopping = False
        self.settings = Settings(**{p.name: self._declare(p) for p in parameters.of_nodes(name)})
        if own_process:
            show_logs(self._to_ros_log)
        # For what must go on while a callback awaits it.
        self.background = ReentrantCallbackGroup()

    def _declare(self, parameter: parameters.Parameter) -> Any:
        constraints = ", ".join(map(str, parameter.choices))
        if parameter.limits:
            constraints = "{:g} to {:g}".format(*parameter.limits)
        descriptor = ParameterDescriptor(
            description=parameter.description,
            additional_constraints=constraints,
            read_only=True,
            dynamic_typing=True,  # So that `rotate_deg:=8` works; `check` enforces the type.
        )
        declared = self.node.declare_parameter(parameter.name, parameter.default, descriptor)
        return parameter.check(declared.value)

    def _to_ros_log(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self.node.get_logger().info(record.getMessage())
        else:
            self.node.get_logger().warning(record.getMessage())

    def serve(
        self, kind: Any, name: str, handler: Callable[[Any, Any], Awaitable[None]], node: Any = None
    ) -> None:
        """A service whose handler fills the response, or raises `WspError` to refuse."""

        async def respond(request: Any, response: Any) -> Any:
            try:
                await handler(request, response)
            except WspError as error:
                response.message = str(error)
            else:
                response.success = True
            return response

        (node or self.node).create_service(kind, name, respond)

    def spin(self, after_each: Callable[[], None] = lambda: None) -> None:
        """Until Ctrl-C, which lets the callback that is running finish."""

        def stop(*_: object) -> None:
            self.stopping = True

        _on_stop_signals(stop)
        while not self.stopping:
            self.executor.spin_once(timeout_sec=_WAIT_S)
            after_each()

    def close(self) -> None:
        """Leaves the graph, so that peers need not wait for a lease to run out."""
        self.executor.shutdown(timeout_sec=1.0)
        self.node.destroy_node()
        rclpy.try_shutdown()

    def wait(
        self,
        condition: Callable[[], object],
        timeout_s: float,
        pause: Callable[[float], None] = time.sleep,
    ) -> bool:
        """Blocks until a condition holds or the node is stopped, and says whether it holds."""
        deadline_s = time.monotonic() + timeout_s
        while not (condition() or self.stopping or time.monotonic() > deadline_s):
            pause(_POLL_S)
        return bool(condition())

    async def until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """In an executor's coroutine: waits for a condition, and says whether it came."""
        if not condition():
            deadline_s, future = time.monotonic() + timeout_s, Future(executor=self.executor)

            def poll() -> None:
                if not future.done() and (condition() or time.monotonic() > deadline_s):
                    future.set_result(None)

            timer = self.node.create_timer(_POLL_S, poll, callback_group=self.background)
            await future
            self.node.destroy_timer(timer)
        return bool(condition())


def _on_stop_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def run_node(name: str, body: Callable[[Runtime], None]) -> NoReturn:
    """Runs `body` with the node, and exits: 2 after a `WspError`, 1 after a bug, or else 0."""
    _on_stop_signals(signal.default_int_handler)
    if supervisor := os.environ.get(SUPERVISOR_VARIABLE):
        end_with_parent(signal.SIGTERM, parent_pid=int(supervisor))
    progress.silence()
    status, runtime = 0, None
    try:
        runtime = Runtime(name)
        body(runtime)
    except KeyboardInterrupt:
        pass
    except WspError as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        status = 2
    except Exception:  # noqa: BLE001 - reported here, since the exit below skips Python's own.
        traceback.print_exc()
        status = 1
    _on_stop_signals(signal.SIG_IGN)
    if runtime is not None:
        runtime.close()
    sys.stderr.flush()
    os._exit(status)  # SAPIEN can crash while the interpreter shuts down.
