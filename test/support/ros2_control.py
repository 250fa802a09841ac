"""A UR5e on the real controller_manager, with ros2_control's own mock hardware."""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from support.fake_robot import JOINTS, START_RAD
from support.product import ROOT, Running

# A command that runs its arguments in a ROS 2 install, for a wsp that has its own ROS from pip.
ROS2 = [*shlex.split(os.environ.get("ROS2_WRAPPER", "")), "ros2"]
KNUCKLE = "robotiq_85_left_knuckle_joint"

CONTROLLERS = {
    "forward": ("position_controllers/JointGroupPositionController", {"joints": JOINTS[::-1]}),
    "trajectory": (
        "joint_trajectory_controller/JointTrajectoryController",
        {
            "joints": JOINTS,
            "command_interfaces": ["position"],
            "state_interfaces": ["position", "velocity"],
        },
    ),
    "gripper": ("position_controllers/GripperActionController", {"joint": KNUCKLE}),
    "parallel": ("parallel_gripper_action_controller/GripperActionController", {"joint": KNUCKLE}),
    "broadcaster": ("joint_state_broadcaster/JointStateBroadcaster", {}),
}
JOINT = """<joint name="{}"><command_interface name="position"/><state_interface name="velocity"/>
  <state_interface name="position"><param name="initial_value">{}</param></state_interface>
</joint>"""


def ros2(*arguments):
    done = subprocess.run([*ROS2, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def require_ros2_control():
    if not shutil.which(ROS2[0]) or "controller_manager" not in ros2("pkg", "list").split():
        pytest.skip("ros2_control is not installed, and ROS2_WRAPPER leads to none")


def urdf():
    starts = {**dict(zip(JOINTS, START_RAD, strict=True)), KNUCKLE: 0.0}
    hardware = (
        '<ros2_control name="arm" type="system">'
        "<hardware><plugin>mock_components/GenericSystem</plugin></hardware>"
        f"{''.join(JOINT.format(*item) for item in starts.items())}</ros2_control></robot>"
    )
    return (ROOT / "config/robots/ur5e.urdf").read_text().replace("</robot>", hardware)


@contextmanager
def running_stack(folder, *active):
    """These controllers are active. The other arm controller is loaded, and inactive."""
    types = {name: {"type": kind} for name, (kind, _) in CONTROLLERS.items()}
    nodes = {name: given for name, (_, given) in CONTROLLERS.items() if given}
    nodes["controller_manager"] = {"update_rate": 100, **types}
    nodes["robot_state_publisher"] = {"robot_description": urdf()}
    parameters = {name: {"ros__parameters": given} for name, given in nodes.items()}
    unaliased = json.loads(json.dumps(parameters))  # ROS reads no YAML aliases.
    (file := folder / "stack.yaml").write_text(yaml.safe_dump(unaliased))
    with ExitStack() as stack:
        for program in (
            ("robot_state_publisher",) * 2,
            ("controller_manager", "ros2_control_node"),
        ):
            line = [*ROS2, "run", *program, "--ros-args", "--params-file", str(file)]
            stack.enter_context(Running(line))
        ros2("run", "controller_manager", "spawner", "broadcaster", *active)
        ros2(
            "run",
            "controller_manager",
            "spawner",
            "--inactive",
            *{"forward", "trajectory"} - {*active},
        )
        yield


def switch(**controllers):
    """As in `switch(deactivate="forward")`."""
    request = {f"{key}_controllers": [name] for key, name in controllers.items()}
    service = (
        "/controller_manager/switch_controller",
        "controller_manager_msgs/srv/SwitchController",
    )
    assert "ok=True" in ros2("service", "call", *service, json.dumps(request | {"strictness": 2}))
