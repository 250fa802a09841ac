"""What a policy is."""

from collections.abc import Mapping
from typing import Any, Protocol


class Policy(Protocol):
    """Turns observations into actions. Name one as `module:object`, or in `wsp.policies`.

    The object is a policy, a class or function that makes one from no arguments, or a function in
    place of `infer`. A policy may also have `reset()`, which is called before each episode and each
    time that an operator hands back, and a dict `metadata`, whose `fps`, `state_names` and
    `action_names` are checked. All calls come from one thread at a time, which is not the main one.
    """

    def infer(self, observation: dict[str, Any]) -> Mapping[str, Any] | Any:
        """The next actions, as an array of rows or a mapping that has one under `actions`.

        In the `lerobot` layout, `observation` is a row of an export: `observation.state` (float32),
        `observation.images.<camera>` (height x width x 3, uint8) and `prompt`. Each action has
        every arm's joints in radians and then its gripper, from 0 (shut) to 1 (open).
        """
