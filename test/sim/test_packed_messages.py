"""The messages that wsp serialises itself, read back by rclpy."""

from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import JointState
from wsp_msgs import msg

from wsp.recording import messages
from wsp.recording.serializing import exact_cdr, from_cdr
from wsp_core.policies.records import Driver
from wsp_core.records import ArmRequest, ObjectState, Pose
from wsp_data.bags.cdr import driver_cdr, joint_state_cdr, request_cdr, scene_state_cdr

STAMP_NS = 1_800_000_000_123_456_789
HEADER = messages.header(STAMP_NS, "world")
NUMBER, NAME = st.floats(allow_nan=False), st.text("a_左", max_size=9)
NUMBERS, NAMES, VEC3 = (
    st.lists(NUMBER, max_size=3),
    st.lists(NAME, max_size=3),
    st.tuples(*[NUMBER] * 3),
)
POSE = st.builds(Pose, xyz_m=VEC3, quat_wxyz=st.tuples(*[NUMBER] * 4))
VELOCITIES = {"linear_velocity_m_s": VEC3, "angular_velocity_rad_s": VEC3}
OBJECT = st.builds(
    ObjectState, role=NAME, name=NAME, pose=POSE, joint_positions=NUMBERS, **VELOCITIES
)
REQUEST = st.builds(ArmRequest, arm=NAME, source=NAME, tool_pose=POSE, gripper=NUMBER, guards=NAMES)


def assert_same(cdr, message):
    assert from_cdr(cdr, type(message)) == from_cdr(theirs := exact_cdr(message), type(message))
    assert len(cdr) == len(theirs)


@given(NAMES, NUMBERS, NUMBERS)
def test_joint_states(names, positions, velocities):
    message = JointState(header=HEADER, name=names, position=positions, velocity=velocities)
    assert_same(joint_state_cdr(STAMP_NS, names, positions, velocities), message)


@given(st.integers(0, 2**40), st.lists(OBJECT, max_size=3))
def test_scene_states(tick, objects):
    message = msg.SceneState(header=HEADER, tick=tick, objects=[*map(messages.to_message, objects)])
    assert_same(scene_state_cdr(STAMP_NS, tick, objects), message)


@given(st.lists(REQUEST, max_size=3))
def test_requests(arms):
    message = msg.Request(header=HEADER, arms=[*map(messages.to_message, arms)])
    assert_same(request_cdr(STAMP_NS, arms), message)


@given(st.builds(Driver, take_id=NAME, inference_s=NUMBER, cause=NAME, failed=st.booleans()))
def test_drivers(driver):
    assert_same(driver_cdr(STAMP_NS, driver), messages.to_message(driver, HEADER))
