"""Plays one episode with the tracker, and keeps what can be learned from it. It needs no torch."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wsp_core.robot import Vector
from wsp_humanoid.control.policy import FRAME_WIDTH, Network
from wsp_humanoid.control.reference import JOINTS, as_command
from wsp_humanoid.playthrough import Playthrough
from wsp_humanoid.sim.startup import build_world
from wsp_humanoid.training.episodes import Episode

Table = NDArray[np.float32]


@dataclass(frozen=True)
class Rollout:
    """Each table has a row for each control step."""

    delay_steps: int
    frames: Table  # What the policy read of that step.
    outputs: Table  # What it sent, with the noise.
    root_m_s: Table  # The root's velocity then, in its own frame, which the policy cannot see.
    rewards: Table  # For the state that the step led to.
    joint_error_rad: float
    fell: bool


def reward(commands: Vector, measured: Vector, outputs: Vector) -> Vector:
    """TWIST's terms for the joints, the root, staying up and smooth outputs, for each row."""
    squares = np.square(measured - commands)
    joints = 2 * np.exp(-0.15 * squares[:, JOINTS].sum(axis=1))
    speed, height, tilt, turn = (squares[:, at].sum(axis=1) for at in ([0, 1], [2], [3, 4], [5]))
    root = np.exp(-2 * speed) + np.exp(-50 * height) + np.exp(-5 * tilt) + np.exp(-turn)
    change = np.linalg.norm(np.diff(outputs, axis=0, prepend=outputs[:1]), axis=1)
    return np.asarray(joints + root + 0.5 - 0.05 * change)


@lru_cache(1)
def _network(path: Path) -> Network:
    return Network(str(path))


def roll_out(policy: Path, episode: Episode) -> Rollout:
    """`policy` is an ONNX file that never changes under its name."""
    network, conditions = _network(policy), episode.conditions
    random, frames, outputs = np.random.default_rng([conditions.seed, 3]), [], []

    def act(observation: Vector) -> Vector:
        output = network(observation)
        frames.append(observation[:FRAME_WIDTH])
        outputs.append(output + episode.noise * random.standard_normal(len(output)))
        return np.asarray(outputs[-1])

    world = build_world(conditions.start_pose_rad())
    steps = list(Playthrough(episode.motion, world, act, conditions).steps())
    world.close()
    measured = np.array([as_command(step.state) for step in steps])
    commands = np.array([step.command for step in steps[1:]])
    return Rollout(
        delay_steps=conditions.action_delay_steps,
        frames=np.array(frames, np.float32),
        outputs=np.array(outputs, np.float32),
        root_m_s=measured[:-1, :2].astype(np.float32),
        rewards=reward(commands, measured[1:], np.array(outputs)).astype(np.float32),
        joint_error_rad=float(np.abs(measured[1:] - commands)[:, JOINTS].mean()),
        fell=steps[-1].mode == "fallen",
    )
