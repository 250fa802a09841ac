"""The scene that every task shares."""

import math
from types import SimpleNamespace

import numpy as np
import sapien

from .robot import Robot


class UnStableError(Exception):
    pass


class Base_Task:
    def setup_demo(self, **given):
        assert given["render_freq"] == 0, "a viewer would open"
        self.seed = given["seed"]
        np.random.seed(self.seed)
        sapien.render.set_camera_shader_dir("rt")
        scene = self.scene = sapien.Scene()
        scene.set_timestep(1 / 250)
        scene.set_ambient_light([0.5, 0.5, 0.5])
        self.direction_light_lst = [scene.add_directional_light([0, 0.5, -1], [0.5] * 3)]
        self.point_light_lst = []
        self.table_z_bias = 0
        self.table = self.box("table", (0.7, 0.5, 0.02), (0, 0, 0.72), (1, 1, 1), fixed=True)

        robot = self.robot = Robot(scene, **given)
        robot.set_planner(scene)
        for side in ("left", "right"):
            robot.set_arm_joints(home := getattr(robot, f"{side}_homestate"), [0] * len(home), side)
            for value in robot.left_planner.plan_grippers(0, 1)["result"]:
                robot.set_gripper(value, side)
        for _ in range(400):
            scene.step()

        def camera():
            return scene.add_camera("theirs", 160, 120, math.radians(46), 0.05, 100)

        head = camera()
        head.entity.set_pose(sapien.Pose([0, -0.68, 1.24], [0.6706, -0.2244, 0.2244, 0.6706]))
        self.cameras = SimpleNamespace(
            static_camera_name=["head_camera"],
            static_camera_list=[head],
            left_camera=camera(),
            right_camera=camera(),
        )
        self.load_actors()
        for _ in range(100):
            scene.step()

    def box(self, name, half_m, xyz_m, rgb, yaw_rad=0.0, fixed=False):
        builder = self.scene.create_actor_builder()
        builder.add_box_collision(half_size=half_m, density=100)
        builder.add_box_visual(half_size=half_m, material=rgb)
        turn = [math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2)]
        builder.set_initial_pose(sapien.Pose(xyz_m, turn))
        return builder.build_static(name) if fixed else builder.build(name)

    def _update_render(self):
        self.scene.update_render()

    def close_env(self, clear_cache=False):
        self.scene = None
