"""The humanoid's console: its page, joined to the graph."""

import asyncio
import logging
import socket
import time
from collections import deque
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, JointState
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp.ros.serving import app_served, serve_until_stopped
from wsp.workflows.humanoid.take_store import HumanoidTakeStore
from wsp_console.operator.humanoid import HumanoidPage
from wsp_console.protocol import Request
from wsp_core import topics
from wsp_core.clock import TASK3_FRAME_TICKS, TICK_S
from wsp_core.errors import WspError
from wsp_humanoid.control.reference import Fit
from wsp_humanoid.takes import CAMERA_NAME, parse_take

_log = logging.getLogger(__name__)


_SERVICES = {
    topics.START_TAKE: srv.StartTake,
    topics.FINISH_TAKE: srv.EndTake,
    topics.DISCARD_TAKE: srv.EndTake,
}
_ENDINGS = {"finish": topics.FINISH_TAKE, "discard": topics.DISCARD_TAKE}


class Relay:
    def __init__(self, runtime: Runtime, shelf: HumanoidTakeStore) -> None:
        self.page = HumanoidPage(self._carry_out, shelf.takes, shelf.review_files)
        self._headset = runtime.node.create_publisher(msg.Tracking, topics.HEADSET, 4)
        self.bridge = bridge = AsyncNode(runtime, "tracker", _SERVICES)
        self._joints_rad: Any = None
        self._fit: Fit | None = None
        self._pace: deque[tuple[float, float]] = deque(maxlen=20)  # Wall and physics time.
        bridge.subscribe(msg.Take, topics.HUMANOID_TAKE, self._on_take, LATCHED_QOS)
        bridge.subscribe(msg.HumanoidState, topics.HUMANOID_STATE, self._on_state, LATCHED_QOS)
        bridge.subscribe(JointState, topics.JOINT_STATES, self._on_joints, 1)
        bridge.subscribe(msg.Reference, topics.REFERENCE, self._on_reference, 1)
        bridge.subscribe(
            CompressedImage,
            topics.image(CAMERA_NAME),
            lambda image: self.page.show(bytes(image.data)),
            LATCHED_QOS,
        )

    async def _carry_out(self, request: Request) -> None:
        if request.type == "tracking":
            self._track(request)
        elif request.type in _ENDINGS:
            await self.bridge.call(_ENDINGS[request.type], operator_name=request.operator_name)
        elif request.type == "start_session":
            if self.page.status["state"] == "recording":  # Here, so that it gets the name.
                await self.bridge.call(topics.FINISH_TAKE, operator_name=request.operator_name)
            await self.bridge.call(topics.START_TAKE)
        else:
            raise WspError(
                f"a humanoid has no {request.type}: use start_session, finish or discard"
            )

    def _track(self, request: Request) -> None:
        if request.xr and self.page.status["state"] == "recording":
            given = {
                "human": request.human,
                "take_id": self.page.status["take"]["take_id"],
                "operator_name": request.operator_name,
            }
            tracking = request.xr.tracking().model_copy(update=given)
            stamp = messages.header(request.sampled_ns or time.time_ns())
            self._headset.publish(messages.to_message(tracking, stamp))

    def _on_take(self, message: Any) -> None:
        info, end = parse_take(message.info_json, message.end_json, topics.HUMANOID_TAKE)
        self.page.update(state=message.state, take=info.model_dump(), end=end and end.model_dump())

    def _on_joints(self, message: Any) -> None:
        self._joints_rad = message.position

    def _on_reference(self, message: Any) -> None:
        fit = Fit(message.fit_error_m, message.fit_error_rad, message.solve_s)
        self._fit = fit if fit.solve_s and np.isfinite(list(asdict(fit).values())).all() else None

    def _error_rad(self, reference_rad: Any) -> float | None:
        if not reference_rad or self._joints_rad is None:
            return None
        return float(np.abs(np.subtract(self._joints_rad, reference_rad)).mean())

    def _on_state(self, state: Any) -> None:
        time_s = state.tick * TICK_S
        if not self._pace or not self._pace[-1][1] or time_s < self._pace[-1][1]:
            self._pace.clear()  # The clock has yet to start.
        elif time_s - self._pace[-1][1] < TASK3_FRAME_TICKS * TICK_S and state.mode != "fallen":
            return
        self._pace.append((time.monotonic(), time_s))
        wall_s, physics_s = np.subtract(self._pace[-1], self._pace[0])
        step = {
            "time_s": time_s,
            "height_m": state.root.position.z,
            "joint_error_live": self._error_rad(state.live_joints_rad),
            "joint_error_received": self._error_rad(state.received_joints_rad),
            "real_time_factor": physics_s / wall_s if wall_s > 1 else 1.0,
            **{k: getattr(state, k) for k in ("mode", "frames_used", "frames_skipped", "human")},
        }
        self.page.update(step=step, fit=self._fit and asdict(self._fit))


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    with closing(HumanoidTakeStore(Path(runtime.settings.bag_root).expanduser())) as shelf:
        relay = Relay(runtime, shelf)
        with closing(relay.bridge):
            async with app_served(runtime, listener, relay.page.app):
                await relay.bridge.connected()
                _log.info("ready")
                await asyncio.Event().wait()


def main() -> None:
    run_node("humanoid_console", partial(serve_until_stopped, _serve))


if __name__ == "__main__":
    main()
