"""A world that can go back in time exactly, by keeping sleeping copies of its process.

PhysX cannot save all of its state, but `fork` copies all of it. A copy only ever runs physics: this
process keeps the cameras, and draws whatever the copy measures.
"""

import gc
import os
import signal
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from wsp_core.clock import SAMPLE_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_core.robot import Camera, Vector
from wsp_core.world import FrameState, RgbImage, Sample, World

_EVERY_TICKS = 3 * TICK_HZ
_MOST_KEPT = 8
_DEADLINE_S = 30.0


class _Copy:
    """A process that holds the world's physics. It ends when its connection closes."""

    def __init__(self, world: World, of: "_Copy | None") -> None:
        """A copy of another copy, or else of this process."""
        self._connection, theirs = Pipe()
        with theirs:
            if of is None:
                pid = _fork(world, theirs)
                threading.Thread(target=os.waitpid, args=(pid, 0), daemon=True).start()
            else:
                of.ask("fork", handing=theirs)

    def ask(self, *request: object, handing: Connection | None = None) -> Any:
        with suppress(OSError, EOFError):
            self._connection.send(request)
            if handing:
                send_handle(self._connection, handing.fileno(), 0)
            if self._connection.poll(_DEADLINE_S):
                return self._connection.recv()
        self.close()
        raise WspError("the process that ran the physics has ended: start wsp again, and continue")

    def close(self) -> None:
        self._connection.close()


def _fork(world: World, connection: Connection) -> int:
    # Python warns of the other threads' locks. A copy uses neither DDS nor Vulkan, which hold them.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork() or _serve(world, connection)


def _serve(world: World, connection: Connection) -> NoReturn:
    try:
        gc.freeze()  # Collecting an earlier world would call Vulkan.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.closerange(3, connection.fileno())
        os.closerange(connection.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        while True:
            name, *arguments = connection.recv()
            if name == "fork":
                with Connection(recv_handle(connection)) as theirs:
                    _fork(world, theirs)
            elif name == "advance":
                start, end, ticks, force = arguments
                world.advance(start, end, ticks=ticks, force=force)
            connection.send(world.survey() if name == "survey" else world.sample())
    finally:
        os._exit(0)


class SnapshotWorld(World):
    """Wraps a world whose physics runs wholly in this thread."""

    def __init__(self, world: World) -> None:
        self.robot, self.kinematics = world.robot, world.kinematics
        self.urdf, self.table_height_m = world.urdf, world.table_height_m
        self._world = world
        self._kept: dict[int, _Copy] = {}  # By tick, from the earliest.
        self._running: _Copy | None = None  # Once it has gone back, this runs the physics.
        self._measured = world.sample()  # By that copy.
        self._is_drawn_as_measured = True

    def keep(self, tick: int) -> None:
        """Takes a snapshot, if one is due. The further back they lie, the fewer are kept."""
        if self._kept and tick < max(self._kept) + _EVERY_TICKS:
            return
        with suppress(OSError):  # Without a snapshot, going back only takes longer.
            self._kept[tick] = _Copy(self._world, self._running)
        if len(ticks := list(self._kept)) > _MOST_KEPT:
            gaps = {
                middle: (after - before) / (tick - before)
                for before, middle, after in zip(ticks, ticks[1:], ticks[2:], strict=False)
            }
            self._kept.pop(min(gaps, key=gaps.__getitem__)).close()

    def go_back(self, latest_tick: int) -> int | None:
        """Puts physics at the last snapshot up to that tick, and returns its tick, if there is one.

        Later snapshots are dropped.
        """
        for tick in reversed(list(self._kept)):
            with suppress(WspError):  # It was killed, and an earlier one will do.
                if tick <= latest_tick:
                    running = _Copy(self._world, self._kept[tick])
                    self._measured = running.ask("sample")
                    self._run_in(running)
                    return tick
            self._kept.pop(tick).close()
        return None

    def _run_in(self, copy: _Copy | None) -> None:
        if self._running:
            self._running.close()
        self._running, self._is_drawn_as_measured = copy, False

    @override
    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        if self._running:
            self._measured = self._running.ask("advance", start, end, ticks, force)
            self._is_drawn_as_measured = False
        else:
            self._world.advance(start, end, ticks=ticks, force=force)

    @override
    def sample(self) -> Sample:
        return self._measured if self._running else self._world.sample()

    @override
    def survey(self) -> FrameState:
        state: FrameState = self._running.ask("survey") if self._running else self._world.survey()
        return state

    @override
    def arrange(self, sample: Sample) -> None:
        self._world.arrange(sample)
        self._is_drawn_as_measured = True

    def _drawn(self) -> World:
        if not self._is_drawn_as_measured:
            self.arrange(self._measured)
        return self._world

    @override
    def render(self, camera: str) -> RgbImage:
        return self._drawn().render(camera)

    @override
    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        return self._drawn().begin_renders(cameras)

    @override
    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        return self._drawn().look(camera, optical_pose)

    @override
    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        return self._drawn().layers(camera)

    @override
    def close(self) -> None:
        self._run_in(None)
        while self._kept:
            self._kept.popitem()[1].close()
        self._world.close()
