"""The take that is open: its commands, and going back in it.

A saved physics state does not continue exactly, so going back replays the take in a fresh scene.
The old scene stays meanwhile, to draw the picture at once.
"""

import math
import time
from pathlib import Path

from wsp.backends import Backend
from wsp.staging import Stage, restage
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.history import History, Mark, advance_as_recorded
from wsp_core.records import Command, CommandResult
from wsp_core.stepper import Sink, Stepper
from wsp_core.takes import BAG_FORMAT_VERSION, TakeInfo
from wsp_core.world import World
from wsp_data.bags.recovery import recover
from wsp_data.bags.take import RecordedTake, load_take


class OpenTake:
    def __init__(self, backend: Backend, info: TakeInfo, history: History, sink: Sink) -> None:
        self.info = info
        self.undos = 0
        self.goal: Mark | None = None  # Where the take stands, while physics is not there yet.
        self.world: World | None = None
        self._backend = backend
        self._history = history
        self._sink = sink
        self._stepper: Stepper | None = None
        self._fresh: World | None = None
        self._fresh_tick = 0

    @classmethod
    def begin(cls, backend: Backend, stage: Stage, sink: Sink) -> "OpenTake":
        take = cls(backend, stage.info, History(stage.targets), sink)
        take.world = stage.world
        take._stepper = Stepper(stage.world, stage.info, take._history, sink)
        return take

    @classmethod
    def resume(cls, backend: Backend, path: Path, sink: Sink) -> tuple["OpenTake", Path, Mark]:
        """An interrupted take, replayed to its end. Returns its whole bag, and that end."""
        recorded = load_take(recover(path).folder)
        _check_resumable(recorded, backend)
        history, end = _read_history(recorded)
        take = cls(backend, recorded.info, history, sink)
        take.undos, take.goal = recorded.undos, end
        take.catch_up()
        return take, recorded.bag.folder, end

    def execute(self, command: Command, received_unix_s: float) -> CommandResult:
        self.catch_up()
        assert self._stepper is not None
        return self._stepper.execute(command, received_unix_s)

    def last_mark(self) -> Mark:
        """Where `undo` would go."""
        if not self._history.marks:
            raise WspError("there is nothing to undo")
        return self._history.marks[-1]

    def undo(self) -> None:
        assert self.world is not None
        self.undos += 1
        self.goal, self._stepper = self._history.take_back(), None
        self.world.arrange(self.goal.sample)
        self.show(self.goal)

    def show(self, mark: Mark) -> None:
        assert self.world is not None
        images = {c.name: self.world.render(c.name) for c in self.info.robot.cameras}
        self._sink.preview(mark.telemetry, images)

    def catch_up(self, most_s: float = math.inf) -> None:
        """Replays towards the goal, if there is one. It can be called again to go on."""
        goal, history, until_s = self.goal, self._history, time.monotonic() + most_s
        if goal is None:
            return
        if self._fresh is None or self._fresh_tick > goal.tick:
            self._drop_fresh()
            self._fresh, self._fresh_tick = restage(self._backend, self.info).world, 0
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
        if self.world is not None:
            self.world.close()
        self.world, self._fresh, self.goal = self._fresh, None, None
        self._stepper = Stepper(self.world, self.info, history, self._sink, goal)

    def _drop_fresh(self) -> None:
        if self._fresh is not None:
            self._fresh.close()
        self._fresh = None

    def close(self) -> None:
        self._drop_fresh()
        if self.world is not None:
            self.world.close()


def _check_resumable(take: RecordedTake, backend: Backend) -> None:
    info, name = take.info, take.bag.folder.name
    if take.end is None or take.end.state != "interrupted" or not take.results:
        raise WspError(f"{name} is not an interrupted take with commands: start a new one")
    if info.format_version != BAG_FORMAT_VERSION:
        raise WspError(f"{name} has an earlier bag format: export it as it is")
    if problems := take.problems():
        raise WspError(f"{name} cannot go on, as {problems[0]}: start a new take")
    then, now = (text.partition(" on ")[0] for text in (info.renderer, backend.renderer))
    if (info.backend, then) != (backend.name, now):
        raise WspError(
            f"{name} was made in the {info.backend} world and drawn by {then}: "
            "start wsp with the same --robotwin-root and --render-preset"
        )


def _read_history(take: RecordedTake) -> tuple[History, Mark]:
    starting_at = {result.before.tick: result for result in take.executed}
    history = None
    for tick, targets, sample in take.samples():
        if history is None:
            history = History(targets)
        else:
            history.add(targets)
        if result := starting_at.get(tick):
            history.marks.append(
                Mark.of(result.number - 1, result.index - 1, sample, result.before)
            )
    assert history is not None
    last = take.results[-1]
    return history, Mark.of(last.number, len(history.marks), sample, last.after)
