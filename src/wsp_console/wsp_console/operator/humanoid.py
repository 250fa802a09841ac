"""The humanoid's page: the figures that it shows, and the requests that it makes."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Sequence
from statistics import fmean

from wsp_console.operator.page_state import PageState
from wsp_console.operator.take_requests import ended_reply
from wsp_console.protocol import Request
from wsp_console.services import HumanoidGraph, TakeLibrary
from wsp_core.clock import TASK3_FRAME_TICKS, TICK_S
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.records import Pose, Record


class HumanoidReading(Record):
    """The fields of HumanoidState.msg that the page needs."""

    tick: int
    root: Pose
    mode: str
    live_joints_rad: tuple[float, ...] = ()
    received_joints_rad: tuple[float, ...] = ()
    frames_used: int = 0
    frames_skipped: int = 0
    human: bool = False


class HumanoidPageState(PageState):
    """The take, the newest control step and the retargeter's fit."""

    page_file = headset_file = "humanoid/index.html"

    def __init__(self) -> None:
        super().__init__()
        self._fields: Json = {"type": "status", "state": "initializing"}
        self._joints_rad: Sequence[float] = ()
        self._fit: Json | None = None
        self._shown: tuple[int, HumanoidReading] | None = None  # With its stamp.
        self._clocks: deque[tuple[float, int]] = deque(maxlen=20)  # Wall seconds, and the tick.

    @property
    def open_take_id(self) -> str | None:
        """None unless a take is being recorded."""
        return self._fields["take"]["take_id"] if self._fields["state"] == "recording" else None

    @property
    def is_running(self) -> bool:
        """Whether a take is open, and its clock has started."""
        return bool(self.open_take_id and self._clocks and self._clocks[-1][1])

    @property
    def has_picture(self) -> bool:
        """Whether any picture has arrived."""
        return bool(self.clients.main_camera)

    def status(self) -> Json:
        """`take` and `end` come with the first take, and `step` and `fit` with the first step."""
        return self._fields | self.notes | {"ended_because": self.ended_because}

    def on_take(self, state: str, info: Json, end: Json | None) -> None:
        """A take has opened, with the state `recording`, or has closed."""
        self._fields |= {"state": state, "take": info, "end": end}
        if state == "recording":
            self.ended_because = ""
        self.announce()

    def on_image(self, camera: str, jpeg: bytes) -> None:
        """Shows a frame of the follow camera."""
        self.clients.main_camera = camera
        self.clients.show(camera, jpeg)
        self._changed.set()

    def on_fit(self, error_m: float, error_rad: float, solve_s: float) -> None:
        """Keeps a reference's retargeting figures. With no `solve_s` it was not retargeted."""
        fit = {"error_m": error_m, "error_rad": error_rad, "solve_s": solve_s}
        self._fit = fit if solve_s and all(map(math.isfinite, fit.values())) else None

    def on_joints(self, stamp_ns: int, joints_rad: Sequence[float]) -> None:
        """Keeps the measured angles. If their step came first, its errors are worked out again."""
        self._joints_rad = joints_rad
        if self._shown and self._shown[0] == stamp_ns:
            self._show(self._shown[1])

    def on_step(self, stamp_ns: int, step: HumanoidReading) -> None:
        """Shows one step for each camera frame, and always a fall."""
        last_tick, has_fallen = self._clocks[-1][1] if self._clocks else 0, step.mode == "fallen"
        if not last_tick or step.tick < last_tick:
            self._clocks.clear()  # The take's clock has only now started.
        elif step.tick // TASK3_FRAME_TICKS == last_tick // TASK3_FRAME_TICKS and not has_fallen:
            return
        self._clocks.append((time.monotonic(), step.tick))
        self._shown = (stamp_ns, step)
        self._show(step)

    def _show(self, step: HumanoidReading) -> None:
        (first_s, first_tick), (last_s, last_tick) = self._clocks[0], self._clocks[-1]
        wall_s, physics_s = last_s - first_s, (last_tick - first_tick) * TICK_S
        self._fields["fit"] = self._fit
        self._fields["step"] = {
            "time_s": step.tick * TICK_S,
            "height_m": step.root.xyz_m[2],
            "joint_error_live": self._error_rad(step.live_joints_rad),
            "joint_error_received": self._error_rad(step.received_joints_rad),
            "real_time_factor": physics_s / wall_s if wall_s > 1 else 1.0,
            **step.model_dump(include={"mode", "frames_used", "frames_skipped", "human"}),
        }
        self.announce()

    def _error_rad(self, reference_rad: Sequence[float]) -> float | None:
        errors_rad = [abs(a - b) for a, b in zip(self._joints_rad, reference_rad, strict=False)]
        return fmean(errors_rad) if errors_rad else None


class HumanoidRequestHandler:
    """Starts and ends takes, and passes a headset's samples on."""

    def __init__(
        self, graph: HumanoidGraph, library: TakeLibrary, state: HumanoidPageState
    ) -> None:
        self.state = state
        self.graph = graph
        self._library = library
        self._changing = asyncio.Lock()

    def needs_control(self, request: Request) -> bool:
        """Every request of this page's socket acts on the open take."""
        return True

    def command(self, request: Request) -> None:
        """A humanoid's only command is a headset's sample. Raises `WspError` for any other."""
        if request.type != "tracking":
            raise _unsupported(request)
        if request.xr and (take_id := self.state.open_take_id):
            self.graph.track(request.tracking(take_id), request.sampled_ns)
            self.state.idle.note_input(take_id)

    async def handle(self, request: Request) -> Json | None:
        """Starts, finishes or discards a take, in the order asked, or names its operator."""
        if request.type == "name":
            self.graph.name_operator(request.operator_name)
            return None
        if request.type not in ("start_session", "finish", "discard"):
            raise _unsupported(request)
        is_start, discard = request.type == "start_session", request.type == "discard"
        async with self._changing:
            if request.take_id and request.take_id != self.state.open_take_id and not is_start:
                return None  # It has ended already.
            # A start would finish the open take too, but without the operator's name.
            if not is_start or self.state.open_take_id:
                bag = await self.graph.end(request.operator_name, discard=discard)
            if is_start:
                await self.graph.start("", 0)
                return None
        return await ended_reply(self._library, bag, discard=discard)

    async def finish_when_left(self) -> None:
        """Finishes each take that the headset's operator has left. It never returns."""
        state = self.state

        async def finish(why: str) -> None:
            state.ended_because = why
            await self.handle(Request(type="finish"))

        def running_take_id() -> str | None:
            return state.open_take_id if state.is_running else None

        await state.idle.run(running_take_id, lambda: bool(state.control.holder), finish)


def _unsupported(request: Request) -> WspError:
    return WspError(f"a humanoid has no {request.type}: use start_session, finish or discard")
