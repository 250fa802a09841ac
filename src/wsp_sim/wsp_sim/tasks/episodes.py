"""The actions of a scene's episode, worked out by kinematics with no physics."""

import numpy as np

from wsp_core.robot import CameraChoice, Vector
from wsp_core.scene import SceneSpec
from wsp_sim.robots import RobotModel
from wsp_sim.tasks import ScriptedTask
from wsp_sim.tasks.expert import Expert


def episode_actions(model: RobotModel, scene: SceneSpec, task: ScriptedTask | None) -> Vector:
    """One action for each row of the task's script. With no task, only the first row: the start."""
    from wsp_sim.robots.kinematics import UrdfKinematics, start_joints  # It loads SAPIEN.

    robot = model.describe(CameraChoice(names=()))
    kinematics = UrdfKinematics(model.urdf(), robot)
    expert = Expert(robot, kinematics, scene, start_joints(model, robot, kinematics, scene))
    if task:
        task.script(expert, scene)
    return np.array([robot.to_action(row) for row in expert.rows])
