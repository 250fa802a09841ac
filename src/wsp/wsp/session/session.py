"""The life cycle of takes: starting one, running and undoing commands in it, and ending it."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.backends import Backend, open_backend
from wsp.policies import chosen_policy
from wsp.recording.direct_output import DirectOutput
from wsp.recording.output import TakeOutput
from wsp.session.open_take import OpenTake
from wsp.session.pacing import Pacer
from wsp.session.take_setup import TakeSetup, set_up_take, take_settings
from wsp.settings.configuration import resolve
from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS, of_nodes
from wsp_core.clock import TICK_HZ
from wsp_core.control.commands import check_scale, find_command
from wsp_core.control.timeline import Hardware
from wsp_core.episodes import episode_id
from wsp_core.errors import Refusal, WspError
from wsp_core.io.processes import ctrl_c_deferred
from wsp_core.records import Command, CommandResult, Telemetry
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import EndState, Started, TakeInfo, TakeSettings
from wsp_core.world import World

if TYPE_CHECKING:
    from wsp.policies.chosen import ChosenPolicy
    from wsp.policies.link import PolicyLink

_log = logging.getLogger(__name__)

_NO_TAKE = "no take is open: start one first"
_NO_STEPS = "this take is continuous: start one in step mode"
_CUT_SHORT = "the last step was cut short: call finish to keep those before it, or start again"


@dataclass(frozen=True)
class SessionParts:
    """What a session runs on. A node gives its own, which publish or drive a real robot."""

    settings: Settings
    take_settings: TakeSettings
    backend: Backend
    output: TakeOutput
    interlock: Interlock = field(default_factory=Interlock)
    hardware: Callable[[TakeInfo], Hardware] | None = None
    policy: "ChosenPolicy | None" = None


class Session:
    """Drives a simulated robot, by steps or by a policy, and records each take as a bag.

    It runs the simulator node's code in this process, so a script gives the same samples here as
    through the ROS graph. Its takes are never labelled human. As a context manager it finishes a
    take that is still open, or after an exception leaves it interrupted, with every completed step
    saved. Ctrl-C takes effect once the running step has ended, so the take can go on afterwards.

    Args:
        task: The task of a first take, such as `stack_blocks_two`, or its file. If empty, call
            `start`.
        seed: Chooses that task's scene. A built-in task's scene n is that of its episode n.
        backend: A plug-in's backend. By default the built-in one, or with `robotwin_root` RoboTwin.
        parts: For wsp's own nodes.
        **settings: The simulator's and the recorder's parameters, such as `bag_root="bags"`,
            `embodiment="panda"` or `planar_step=0.03` (metres). With a `policy`, call
            `run_policy` in place of `step`, or with `policy="caller"`, `observe` and `act`.

    Raises:
        WspError: The task, a setting or its value is unknown, or `bag_root` cannot be written.
    """

    def __init__(
        self,
        task: str | Path = "",
        *,
        seed: int = 0,
        backend: str = "",
        parts: SessionParts | None = None,
        **settings: Any,
    ) -> None:
        self.parts = parts or _in_this_process(settings, backend)
        self.take: OpenTake | None = None
        self.pacer = Pacer(self.parts.output.result, self.parts.interlock)
        self._last_stamp_ns = 0
        self._in_step = False  # It stays set if an exception cuts a step short.
        if task:
            self.start(task, seed=seed)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.take:
            self.end_take("interrupted" if error_type else "finished")
        if self.parts.policy:
            self.parts.policy.close()

    @ctrl_c_deferred()
    def start(self, task: str | Path, *, seed: int = 0) -> None:
        """Finishes any open take, and starts another in a task's scene. Raises `WspError`."""
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 10**9:
            raise WspError(f"seed cannot be {seed!r}: use a whole number from 0 to 999999999")
        self._begin(self.set_up_scene(str(task), seed))

    @property
    def state(self) -> Telemetry:
        """The arms, objects and cameras now, in the world frame, and whether the task is done."""
        self.catch_up()
        return self._open_take().timeline.telemetry

    def step(self, arm: str, command: str, scale: float = 1.0) -> CommandResult:
        """Runs one command, and returns once the arm is at rest and the step is on disk.

        Args:
            arm: `left` or `right`.
            command: `up`, `down`, `left` or `right` along the table; `lift` or `delift`; `roll`,
                `pitch` or `yaw` with `_pos` or `_neg`; `open` or `close`.
            scale: From 0.05 to 4. A step of 1 is 0.06 m along the table, 0.02 m vertically,
                8 degrees, or a fifth of the gripper's travel, unless the settings say otherwise.

        Returns:
            The state `before` and `after`. If the arm cannot make the move, as when it is out of
            reach, nothing has moved and `refusal` says why.

        Raises:
            WspError: An argument is wrong, no take is open, or the disk is full. If a full disk or
                any other exception cuts a step short, the take cannot go on: `finish` then leaves
                it interrupted, with every completed step saved.
        """
        self._open_take().info.robot.arm(str(arm))
        find_command(str(command))
        if not isinstance(scale, Real):
            raise WspError(f"scale cannot be {scale!r}: use a number, such as 0.5")
        given = {"source": "script", "operator_name": self.parts.settings.operator_name}
        return self.execute(Command(arm=arm, name=command, scale=check_scale(scale), **given))

    def run_policy(self) -> bool:
        """Lets the policy drive until it succeeds or `policy_max_seconds` are up, and says which.

        Raises:
            WspError: The policy did not answer, or gave actions that cannot be played. The arms
                have held, and `finish` keeps the take with that cause.
        """
        link = self._policy_link()
        self.pacer.steer("hand_back")
        self.pacer.run_policy(asking=True)
        if self.pacer.driver.failed and link.error:
            raise link.error
        return self.state.success

    def observe(self) -> dict[str, Any]:
        """What a policy is shown now: in the usual layout, a row of an export and `prompt`."""
        link = self._policy_link()
        return link.layout.request(link.observe())

    def act(self, actions: Any) -> None:
        """Plays one action or rows of them, as a policy's, each for 1 / `policy_fps` seconds.

        An action has each arm's joints in radians, then its gripper from 0 (shut) to 1 (open). The
        rows stop early if the task succeeds. Raises `WspError`, and nothing moves, if they are not
        finite or have another size.
        """
        link, tick = self._policy_link(), self._open_take().timeline.tick
        self.pacer.steer("hand_back")
        link.play(actions, link.observe(), tick, 0.0)
        self.pacer.run_policy(asking=False)

    def _policy_link(self) -> "PolicyLink":
        if (link := self._open_take().policy) is None:
            raise WspError('there is no policy to run: give Session one, or policy="caller"')
        return link

    @ctrl_c_deferred()
    def undo(self, *, past_refusals: bool = False) -> None:
        """Takes the last step back, out of the bag too. Raises `WspError` if there is none.

        If that step was refused, it alone goes, and the arm stays. With `past_refusals`, the last
        step that ran goes too.
        """
        take = self._open_take()
        self.parts.output.rewind(*take.undo_point(past_refusals=past_refusals), take.undos + 1)
        take.undo(past_refusals=past_refusals)

    def finish(self) -> Path:
        """Ends the take and returns its bag's folder. Raises `WspError` if it had no step."""
        if (bag := self.end_take("finished")) is None:
            raise WspError("the take had no step, so no bag was kept: call step before finish")
        return bag

    def discard(self) -> None:
        """Ends the take, and moves its bag to `.discarded` in the bag folder."""
        self.end_take("discarded")

    # The rest is for wsp's own nodes, and is no part of the public API.

    def start_take(
        self, episode: str, frame_id: int, mode: str = "", *, reference: bool = True
    ) -> Started:
        """Starts at a frame of an episode. If the request is bad, the open take goes on."""
        return self._begin(self._set_up(episode, frame_id, mode, reference))

    def set_up_scene(self, task: str, seed: int) -> TakeSetup:
        """The world and metadata of a take in a task's scene. No take opens."""
        backend = self.parts.backend
        episode = episode_id(backend.add_task(task), seed)
        return self._set_up(episode, 0, "", reference=not backend.can.any_seed)

    def _set_up(self, episode: str, frame_id: int, mode: str, reference: bool) -> TakeSetup:
        settings, backend = self.parts.settings, self.parts.backend
        mode = PARAMETERS["mode"].check(mode or settings.mode)
        mode = "continuous" if self.parts.policy else mode
        if self.take:  # In continuous mode it has yet to come to rest.
            self._note_stamps(self.take, 2 * TICK_HZ if self.take.continuous else 0)
        return set_up_take(
            backend,
            episode,
            frame_id,
            settings=self.parts.take_settings.model_copy(update={"mode": mode}),
            frame_ticks=TICK_HZ // settings.camera_fps,
            reference=reference,
            after_ns=self._last_stamp_ns,
            policy=self.parts.policy,
        )

    def _begin(self, setup: TakeSetup) -> Started:
        info, parts = setup.info, self.parts
        self._open_bag(info, setup.world, None)
        hardware = parts.hardware(info) if parts.hardware else None
        self.take = OpenTake.begin(parts.backend, setup, parts.output, parts.interlock, hardware)
        self.pacer.take = self.take
        self._link_policy(self.take)
        return Started(
            take_id=info.take_id,
            annotation=setup.annotation,
            annotation_created=setup.annotation_created,
        )

    def resume_take(self, bag: Path) -> Started:
        """Replays an interrupted take to its end, and opens it again there."""
        parts = self.parts
        take, whole_bag, end = OpenTake.resume(parts.backend, bag, parts.output, parts.interlock)
        self._open_bag(take.info, take.timeline.world, whole_bag)
        self.take = self.pacer.take = take
        parts.output.resumed_at(end.tick, end.number, take.undos)
        take.show(end)
        self._link_policy(take)
        return Started(take_id=take.info.take_id)

    def _link_policy(self, take: OpenTake) -> None:
        policy, driver = self.parts.policy, take.continuous.policy if take.continuous else None
        if policy and driver and policy.is_that_of(driver.info):
            take.policy = policy.link(driver, take.timeline, self.parts.output.newest_frames)

    def _open_bag(self, info: TakeInfo, world: World, resumed: Path | None) -> None:
        try:
            if self.take:
                self.end_take("finished")
            self.pacer.expect(info)
            self.parts.output.open(info, world.urdf, resumed)
        except WspError:
            world.close()
            raise

    @ctrl_c_deferred()
    def execute(self, command: Command, arrived_unix_s: float = math.inf) -> CommandResult:
        """Runs and records a command. Raises `Refusal` unless a take is open in step mode.

        Any other `WspError` is a failure of the world or the recorder.
        """
        self.catch_up()
        if (take := self._open_take()).continuous:
            raise Refusal(_NO_STEPS)
        self._in_step = True
        result = take.execute(command, time.time(), arrived_unix_s)
        self._note_stamps(take)
        self.parts.output.result(result)
        self._in_step = False
        return result

    @ctrl_c_deferred()
    def catch_up(self, most_s: float = math.inf) -> None:
        """After an undo, replays physics towards where the take stands, for at most this long."""
        try:
            if self.take:
                self.take.catch_up(most_s)
        except WspError as error:
            _log.warning(f"{error}. It is finished where the undo left it")
            self.end_take("finished")

    @ctrl_c_deferred()
    def end_take(self, state: EndState, operator_name: str = "") -> Path | None:
        """Brings the arms to rest and closes the bag, which is returned unless it was empty."""
        if self._in_step and state == "finished":
            state = "interrupted"  # Readers then leave out the samples of the unfinished step.
        self._in_step = False
        take = self._open_take()
        self.pacer.finish()
        self._note_stamps(take)
        take.close()
        self.take = None
        return self.parts.output.close(state, operator_name)

    def _open_take(self) -> OpenTake:
        if self.take is None:
            raise Refusal(_NO_TAKE)
        if self._in_step:
            raise WspError(_CUT_SHORT)
        return self.take

    def _note_stamps(self, take: OpenTake, more_ticks: int = 0) -> None:
        """Physics can outrun the wall clock, and the next take's stamps must still come later."""
        reached_ns = take.info.stamp_ns(take.timeline.tick + more_ticks)
        self._last_stamp_ns = max(self._last_stamp_ns, reached_ns)


def _in_this_process(given: dict[str, Any], backend: str) -> SessionParts:
    settings = resolve(None, given)
    if settings.robot or settings.mode != "step":
        raise WspError("a Session steps a simulated robot: for robot or mode, use wsp teleop")
    used = {"operator_name", *(p.name for p in of_nodes("simulator", "validator", "recorder"))}
    if unused := [name for name in given if name not in used]:
        raise WspError(f"{unused[0]} is a setting of another node, not of a Session: leave it out")
    return local_parts(settings, backend)


def local_parts(settings: Settings, backend: str = "") -> SessionParts:
    """For a session that simulates and records in this process."""
    policy, output = chosen_policy(settings), DirectOutput(settings)
    opened = open_backend(settings, backend)
    of_takes = take_settings(settings, opened.embodiment)
    return SessionParts(settings, of_takes, opened, output, policy=policy)
