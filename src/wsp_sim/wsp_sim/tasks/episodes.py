"""The actions of a scene's episode, worked out by kinematics with no physics."""

import numpy as np

from wsp_core.cameras import CameraChoice
from wsp_core.embodiment import Embodiment
from wsp_core.robot import Vector
from wsp_core.scene import SceneSpec
from wsp_sim.tasks import ScriptedTask
from wsp_sim.tasks.expert import Expert


def episode_actions(embodiment: Embodiment, scene: SceneSpec, task: ScriptedTask | None) -> Vector:
    """One action for each row of the task's script. With no task, only the first row: the start."""
    from wsp_sim.robots.kinematics import UrdfKinematics, start_joints  # It loads SAPIEN.

    robot = embodiment.describe(CameraChoice(names=()))
    kinematics = UrdfKinematics(embodiment.urdf, robot)
    expert = Expert(robot, kinematics, scene, start_joints(embodiment, kinematics, scene))
    if task:
        task.script(expert, scene)
    return np.array([robot.to_action(row) for row in expert.rows])
