"""The take that is open: its commands, and going back in it.

A saved physics state does not continue exactly, so going back replays the take from a snapshot, or
else from its start in a fresh scene. The old scene stays meanwhile, to draw the picture at once.
"""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.backends import Backend
from wsp.session.snapshots import SnapshotWorld
from wsp.session.take_setup import TakeSetup, set_up_again
from wsp_core.assets import take_from_bag
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.control.continuous_controller import ContinuousController
from wsp_core.control.history import Checkpoint, History, advance_as_recorded
from wsp_core.control.step_controller import StepController
from wsp_core.control.timeline import Hardware, Sink, Timeline
from wsp_core.errors import WspError
from wsp_core.records import Command, CommandResult
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import BAG_FORMAT_VERSION, TakeInfo
from wsp_core.world import World
from wsp_data.bags.recovery import recover
from wsp_data.bags.take import RecordedTake, load_take

if TYPE_CHECKING:
    from wsp.policies.link import PolicyLink


class OpenTake:
    """A take's world, timeline and controller, and the history that undo and resume replay."""

    def __init__(
        self, backend: Backend, info: TakeInfo, history: History, sink: Sink, interlock: Interlock
    ) -> None:
        self.info = info
        self.undos = 0
        self.goal: Checkpoint | None = None  # Where the take stands, until physics is there.
        self.continuous: ContinuousController | None = None  # In continuous mode.
        self.policy: PolicyLink | None = None  # If it has one, and that is the session's.
        self._backend = backend
        self._history = history
        self._sink = sink
        self._interlock = interlock
        self._world: World | None = None
        self._fresh: World | None = None
        self._fresh_tick = 0

    @classmethod
    def begin(
        cls,
        backend: Backend,
        setup: TakeSetup,
        sink: Sink,
        interlock: Interlock,
        hardware: Hardware | None = None,
    ) -> "OpenTake":
        """A new take. On hardware tick 0 waits for the first input, as the robot may move."""
        take = cls(backend, setup.info, History(setup.targets), sink, interlock)
        take._run_in(setup.world, None, hardware)
        if hardware is None:
            take.timeline.begin()
        return take

    def _run_in(
        self, world: World, at: Checkpoint | None, hardware: Hardware | None = None
    ) -> None:
        if self._backend.can.fork and self.info.settings.mode == "step":
            world = world if isinstance(world, SnapshotWorld) else SnapshotWorld(world)
        self._world = world
        self.timeline = Timeline(world, self.info, self._history, self._sink, at, hardware)
        self._steps = StepController(self.timeline, self._interlock)
        if self.info.settings.mode == "continuous":
            self.continuous = ContinuousController(self.timeline, self._interlock)

    @classmethod
    def resume(
        cls, backend: Backend, path: Path, sink: Sink, interlock: Interlock
    ) -> tuple["OpenTake", Path, Checkpoint]:
        """An interrupted take, replayed to its end. Returns its whole bag, and that end."""
        recorded = load_take(recover(path).folder)
        _check_resumable(recorded, backend)
        take_from_bag(recorded.info.assets, recorded.bag.folder)
        history, end = _read_history(recorded)
        take = cls(backend, recorded.info, history, sink, interlock)
        take.undos, take.goal = recorded.undos, end
        take.catch_up()
        return take, recorded.bag.folder, end

    def execute(
        self, command: Command, received_unix_s: float, arrived_unix_s: float = math.inf
    ) -> CommandResult:
        """Runs one discrete command. Give `arrived_unix_s` if it has waited in a queue."""
        self.catch_up()
        stale = self._interlock.is_stale(arrived_unix_s)
        return self._steps.execute(command, received_unix_s, stale=stale)

    def keep_snapshot(self) -> None:
        """Forks this process now and then, so that an undo has little to replay."""
        if isinstance(self._world, SnapshotWorld):
            self._world.keep(self.timeline.tick)

    def undo_point(self, *, past_refusals: bool = False) -> tuple[int, int]:
        """The tick and the result's number that `undo` would go back to. Raises `WspError`."""
        if self._backend.can.replay and self.info.policy:
            raise WspError("a policy's take has no steps to undo: rewind it, and correct it there")
        if not self._backend.can.replay or self.continuous:
            raise WspError("only simulated steps can be undone: discard the take instead")
        if self._ends_in_refusal and not past_refusals:
            return (self.goal or self.timeline).tick, self._number - 1
        if not (checkpoints := self._history.checkpoints):
            raise WspError("there is nothing to undo")
        return checkpoints[-1].tick, checkpoints[-1].number

    @property
    def _number(self) -> int:
        return self.goal.number if self.goal else self.timeline.received

    @property
    def _ends_in_refusal(self) -> bool:
        checkpoints = self._history.checkpoints
        return self._number > (checkpoints[-1].number + 1 if checkpoints else 0)

    def undo(self, *, past_refusals: bool = False) -> None:
        """Shows the state before the last command at once. Physics follows in `catch_up`."""
        self.undos += 1
        if past_refusals or not self._ends_in_refusal:
            self.goal = self._history.take_back()
            self.timeline.world.arrange(self.goal.sample)
            self.show(self.goal)
        elif self.goal:
            self.goal = replace(self.goal, number=self.goal.number - 1)
        else:
            self.timeline.received -= 1

    def show(self, checkpoint: Checkpoint) -> None:
        """Sends the cameras' view of the world, which stands at the checkpoint, as a preview."""
        images = {c.name: self.timeline.world.render(c.name) for c in self.info.robot.cameras}
        self._sink.preview(checkpoint.telemetry, images)

    def catch_up(self, most_s: float = math.inf) -> None:
        """Replays towards the goal, if there is one. It can be called again to go on."""
        goal, history, until_s = self.goal, self._history, time.monotonic() + most_s
        if goal is None:
            return
        if self._fresh is None or self._fresh_tick > goal.tick:
            self._drop_fresh()
            self._fresh, self._fresh_tick = self._world_before(goal.tick)
        while self._fresh_tick < goal.tick:
            if time.monotonic() > until_s:
                return
            start, tick = history.targets_at(self._fresh_tick), self._fresh_tick + SAMPLE_TICKS
            advance_as_recorded(self._fresh, self.info, tick, start, history.targets_at(tick))
            self._fresh_tick = tick

        reached, recorded = self._fresh.sample(), goal.sample
        if (reached.positions, reached.objects) != (recorded.positions, recorded.objects):
            self._drop_fresh()
            raise WspError(
                "replaying the take does not give its recorded state, so it cannot go on: "
                "wsp replay says where they part"
            )
        world, self._fresh, self.goal = self._fresh, None, None
        if world is not self._world:
            self.close()
        self._run_in(world, goal)

    def _world_before(self, tick: int) -> tuple[World, int]:
        """A world that stands at that tick or earlier, and where it stands."""
        world = self._world
        if isinstance(world, SnapshotWorld) and (at := world.go_back(tick)) is not None:
            return world, at
        return set_up_again(self._backend, self.info).world, 0

    def _drop_fresh(self) -> None:
        if self._fresh is not None and self._fresh is not self._world:
            self._fresh.close()
        self._fresh = None

    def close(self) -> None:
        """Frees its worlds."""
        self._drop_fresh()
        if self._world is not None:
            self._world.close()


def _check_resumable(take: RecordedTake, backend: Backend) -> None:
    info, name = take.info, take.bag.folder.name
    if take.end is None or take.end.state != "interrupted" or not take.results:
        raise WspError(f"{name} is not an interrupted take with commands: start a new one")
    if info.on_hardware:
        raise WspError(f"{name} is of a real robot, which cannot be put back: start a new take")
    if info.format_version != BAG_FORMAT_VERSION:
        raise WspError(f"{name} has an earlier bag format: export it as it is")
    if problems := take.problems():
        raise WspError(f"{name} cannot go on, as {problems[0]}: start a new take")
    if info.embodiment != backend.embodiment:
        raise WspError(
            f"{name} was made with {info.robot.name} as it then was: "
            "start wsp with the same --embodiment"
        )
    then, now = (text.partition(" on ")[0] for text in (info.renderer, backend.renderer))
    if (info.backend, then) != (backend.name, now):
        raise WspError(
            f"{name} was made in the {info.backend} world and drawn by {then}: "
            "start wsp with the same --robotwin-root and --render-preset"
        )


def _read_history(take: RecordedTake) -> tuple[History, Checkpoint]:
    starting_at = {result.before.tick: result for result in take.executed}
    history = None
    for tick, targets, sample in take.samples():
        if history is None:
            history = History(targets)
        else:
            history.add(targets)
        if result := starting_at.get(tick):
            history.checkpoints.append(
                Checkpoint.of(result.number - 1, result.index - 1, sample, result.before)
            )
    assert history is not None
    last = take.results[-1]
    return history, Checkpoint.of(last.number, len(history.checkpoints), sample, last.after)
