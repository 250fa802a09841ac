"""A tracking policy with TWIST2's inputs and outputs, from an ONNX file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from wsp_core import extras
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.io.files import sha256
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.reference import STANDING

_JOINTS = len(g1.MOTORS)
# A frame holds the command, what is measured of the body, and the last output.
BODY = slice(len(STANDING), len(STANDING) + 3 + 2 + 2 * _JOINTS)
FRAME_WIDTH = BODY.stop + _JOINTS
HISTORY = 10
_INPUTS = (1 + HISTORY) * FRAME_WIDTH + len(STANDING)

_TURN_SCALE = 0.25
_SPEED_SCALES = np.array([0.0 if "ankle" in name else 0.05 for name in g1.JOINT_NAMES])
_MOST_OUTPUT = 10.0
_OUTPUT_RAD = 0.5

_WHERE = "docs/guides/humanoid.md says where to get TWIST2's"

Act = Callable[[Vector], Vector]  # From 1432 inputs to 29 outputs, as a `Network` is.


class Network:
    """A policy's ONNX file, whose shapes are checked. It has no state, so runs can share it."""

    def __init__(self, text: str) -> None:
        if not text:
            raise WspError(f"no policy is named: pass --policy FILE or policy:=FILE ({_WHERE})")
        self.path = Path(text).expanduser()
        if not self.path.is_file():
            raise WspError(f"there is no policy at {self.path}: check the path ({_WHERE})")
        self.sha256 = sha256(self.path)
        self._session = _open(self.path)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if not (_fits(inputs, _INPUTS) and _fits(outputs[:1], _JOINTS)):
            raise WspError(
                f"{self.path} takes {_describe(inputs)} and gives {_describe(outputs)}: use a "
                f"policy that takes {_INPUTS} floats and gives {_JOINTS} ({_WHERE})"
            )
        self._input = inputs[0].name

    def __call__(self, observation: Vector) -> Vector:
        """The 29 outputs for 1432 inputs. Raises `WspError` if they are not finite."""
        batch = observation.astype(np.float32)[None]
        output = np.asarray(self._session.run(None, {self._input: batch})[0][0], np.float64)
        if not np.isfinite(output).all():
            raise WspError(f"{self.path} gave values that are not finite: use another policy")
        return output


def _open(path: Path) -> Any:
    extras.require("humanoid", "onnxruntime")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or importing it reports to its maker.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        cause = str(error).strip().rpartition(":")[2].strip(" .")
        raise WspError(f"{path} is not an ONNX model ({cause}): {_WHERE}") from error


def _fits(tensors: list[Any], width: int) -> bool:
    """One row of floats. The batch's size may be left open."""
    if len(tensors) != 1 or tensors[0].type != "tensor(float)" or len(tensors[0].shape) != 2:
        return False
    batch, found = tensors[0].shape
    return found == width and (batch == 1 or not isinstance(batch, int))


def _describe(tensors: list[Any]) -> str:
    return " and ".join(f"{t.type} {t.shape}" for t in tensors) or "nothing"


class TrackingPolicy:
    """Builds the network's observations for one run, with the history that they need."""

    def __init__(self, network: Act) -> None:
        self._network = network
        self._history = np.zeros((HISTORY, FRAME_WIDTH))  # Oldest first.
        self._output = np.zeros(_JOINTS)

    def act(self, command: Vector, state: g1.State) -> Vector:
        """The 29 joint targets for the next control step, in radians."""
        turn = state.root.quat_wxyz
        own_rad_s = rotations.rotate(rotations.inverse(turn), state.angular_velocity_rad_s)
        frame = np.concatenate(
            [
                command,
                rotations.scaled(own_rad_s, _TURN_SCALE),
                rotations.to_roll_pitch_yaw(turn)[:2],
                state.joints_rad - g1.DEFAULT_POSE_RAD,
                state.joints_rad_s * _SPEED_SCALES,
                self._output,
            ]
        )
        # The last part is for a future command, which a live source does not have.
        self._output = self._network(np.concatenate([frame, self._history.ravel(), command]))
        self._history = np.vstack([self._history[1:], frame])
        offsets_rad: Vector = _OUTPUT_RAD * self._output.clip(-_MOST_OUTPUT, _MOST_OUTPUT)
        return g1.DEFAULT_POSE_RAD + offsets_rad
