"""Two sides, on one model or two, with their parts under `left_` and `right_` names."""

from pathlib import Path

import numpy as np
import sapien

from .planner import CuroboPlanner


class Robot:
    def __init__(self, scene, **given):
        model = None
        for number, side in enumerate(("left", "right")):
            config = given[f"{side}_embodiment_config"]
            urdf = str(Path(given[f"{side}_robot_file"], config["urdf_path"]))
            if model is None or not given["dual_arm_embodied"]:
                x_m, *rest = config["robot_pose"][0]
                x_m += (number - 0.5) * given.get("embodiment_dis", 0)
                model = _load(scene, urdf, sapien.Pose([x_m, *rest[:2]], rest[2:]))
            joint, hand = model.find_joint_by_name, config["gripper_name"][number]
            fingers = [(hand["base"], 1.0, 0.0), *hand["mimic"]]
            parts = {
                "entity": model,
                "urdf_path": urdf,
                "arm_joints": [joint(name) for name in config["arm_joints_name"][number]],
                "gripper": [(joint(name), factor, offset) for name, factor, offset in fingers],
                "gripper_val": 0.0,
                "gripper_scale": config["gripper_scale"],
                "gripper_bias": config["gripper_bias"],
                "ee": joint(config["ee_joints"][number]),
                "homestate": config["homestate"][number],
                "camera": model.find_link_by_name(f"{side}_camera")
                or model.find_link_by_name("camera"),
                "global_trans_matrix": np.array(config["global_trans_matrix"]),
                "delta_matrix": np.array(config["delta_matrix"]),
            }
            for name, value in parts.items():
                setattr(self, f"{side}_{name}", value)

    def set_planner(self, scene=None):
        self.left_planner = self.right_planner = CuroboPlanner(needs_cuda=True)

    def set_arm_joints(self, positions, velocities, side):
        joints = getattr(self, f"{side}_arm_joints")
        for joint, position, velocity in zip(joints, positions, velocities, strict=True):
            joint.set_drive_target(position)
            joint.set_drive_velocity_target(velocity)

    def set_gripper(self, value, side, gripper_eps=0.1):
        if gripper_eps:
            value = min(value, getattr(self, f"{side}_gripper_val") + gripper_eps)
        setattr(self, f"{side}_gripper_val", value)
        closed_m, open_m = getattr(self, f"{side}_gripper_scale")
        for joint, factor, offset in getattr(self, f"{side}_gripper"):
            joint.set_drive_target((closed_m + value * (open_m - closed_m)) * factor + offset)
            joint.set_drive_velocity_target(0.0)


def _load(scene, urdf, pose):
    loader = scene.create_urdf_loader()
    loader.set_material(1.0, 1.0, 0.0)
    builder = loader.load_file_as_articulation_builder(urdf)
    for link in builder.link_builders:
        link.collision_groups[2] |= 1
    model = builder.build()
    model.set_root_pose(pose)
    for link in model.links:
        link.disable_gravity = True
    for joint in model.get_active_joints():
        joint.set_drive_properties(1000, 200)
    return model
