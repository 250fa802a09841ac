"""The policy that the settings choose, for all the takes of a session."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from wsp.backends import camera_choice
from wsp.policies.addresses import find_policy
from wsp.policies.calls import PolicyCall, abort
from wsp.policies.layouts import LAYOUTS, Layout
from wsp.policies.link import PolicyLink
from wsp.policies.observations import Frames, Observation
from wsp.policies.protocols import Policy
from wsp.policies.training import Training, read_training
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.clock import SAMPLE_TICKS, TICK_HZ
from wsp_core.control.timeline import Timeline
from wsp_core.errors import WspError
from wsp_core.policies.driver import PolicyDriver
from wsp_core.policies.records import PolicyInfo, PolicyUnusable
from wsp_core.robot import Robot
from wsp_data.sources.episode_data import export_rate
from wsp_data.sources.observations import OBJECT_POSES

_MOST_FPS = TICK_HZ // SAMPLE_TICKS


class ChosenPolicy:
    """What the settings leave open comes from its training, and then from its layout.

    Raises `WspError` if there is no such policy, or the settings contradict it.
    """

    def __init__(self, settings: Settings) -> None:
        self.address = address = find_policy(settings)
        self._settings = settings
        self._training = training = read_training(settings.policy_dataset, address.checkpoint)
        layout = settings.policy_layout
        if address.layout and layout not in ("auto", address.layout):
            raise WspError(f"{address.name} has only the {address.layout} layout: leave that out")
        self._layout = address.layout or ("lerobot" if layout == "auto" else layout)
        self._fps = export_rate(
            settings.policy_fps or training.fps or LAYOUTS[self._layout].usual_fps
        )
        if Fraction(self._fps) > _MOST_FPS:
            raise WspError(f"a policy cannot run at {self._fps} fps: use {_MOST_FPS} at most")
        given = "" if settings.policy_convention == "auto" else settings.policy_convention
        if given and training.convention not in ("", given):
            raise WspError(f"{training.source} has the convention {training.convention}: use that")
        self._convention = given or training.convention or "measured"
        self._policy: Policy | None = None
        self._last_call: PolicyCall | None = None

    @property
    def cameras(self) -> CameraChoice:
        """For its takes: those of its training, or else those that a take of steps would have."""
        usual = camera_choice(self._settings)
        if (trained := self._training.cameras) is None:
            return usual
        return replace(usual, names=[*trained, *(usual.names or ())], sizes_px=trained)

    def describe(self, robot: Robot, object_names: Sequence[str]) -> PolicyInfo:
        """For a take with this robot and these objects. Raises `WspError` if they do not fit."""
        settings, training = self._settings, self._training
        training.check(robot, self._fps, object_names)
        object_poses = settings.policy_object_poses or OBJECT_POSES in training.widths
        if object_poses and not (object_names and self._layout == "lerobot"):
            raise WspError(
                "object poses need a simulated scene and the lerobot layout: leave them out"
            )
        trained = training.cameras
        names = [c.name for c in robot.cameras if trained is None or c.name in trained]
        layout = LAYOUTS[self._layout](robot, names, self._fps)
        return PolicyInfo(
            name=self.address.name,
            sha256=self.address.sha256,
            layout=self._layout,
            fps=self._fps,
            rows=settings.policy_rows or layout.usual_rows,
            cameras=tuple(layout.cameras),
            convention=self._convention,
            object_poses=object_poses,
            charge_inference=settings.charge_inference or bool(settings.robot),
        )

    def is_that_of(self, info: PolicyInfo) -> bool:
        """Whether a take that is opened again had this policy, which can then go on in it."""
        return (info.name, info.sha256) == (self.address.name, self.address.sha256)

    def link(self, driver: PolicyDriver, timeline: Timeline, recorded: Frames) -> PolicyLink:
        """Joins it to an open take."""
        if self.address.open:
            driver.most_s = self._settings.policy_max_seconds
        return PolicyLink(self._ask, driver, timeline, recorded)

    def _ask(self, seen: Observation, layout: Layout, robot: Robot, afresh: bool) -> PolicyCall:
        """Begins an inference. With `afresh`, the policy is first reset, and checked."""
        if self.address.open is None:
            raise WspError("only a Python program can be the caller: name another policy")
        policy = self._policy = self._policy or self.address.open(robot.name)

        def prepare() -> dict[str, Any]:
            if afresh:
                getattr(policy, "reset", lambda: None)()
                try:
                    Training.of_metadata(getattr(policy, "metadata", {})).check(
                        robot, self._fps, ()
                    )
                except WspError as error:
                    raise PolicyUnusable(str(error)) from error
            return layout.request(seen)

        timeout_s = self._settings.policy_timeout
        self._last_call = PolicyCall(policy, prepare, timeout_s, self._last_call)
        return self._last_call

    def close(self) -> None:
        """Drops its connection, or ends its process."""
        if self._policy:
            abort(self._policy)
