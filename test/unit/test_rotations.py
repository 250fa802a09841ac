import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from wsp_core.geometry import rotations

vectors = st.tuples(*[st.floats(-1.7, 1.7)] * 3)


def wxyz(rotation):
    return np.roll(rotation.as_quat(), 1)  # Jazzy's SciPy has no `scalar_first`.


@given(vectors, vectors, vectors)
def test_products_and_rotated_vectors_agree_with_scipy(a, b, v):
    q = rotations.multiply(rotations.from_rotation_vector(a), rotations.from_rotation_vector(b))
    expected = (Rotation.from_rotvec(a) * Rotation.from_rotvec(b)).apply(v)
    np.testing.assert_allclose(rotations.rotate(q, v), expected, atol=1e-12)


@given(vectors, vectors, st.sampled_from([1, -1]))
def test_the_turn_between_two_orientations_ignores_their_sign(start, turn, sign):
    before = Rotation.from_rotvec(start)
    after = wxyz(Rotation.from_rotvec(turn) * before) * sign
    found = rotations.turn_between(wxyz(before), after)
    np.testing.assert_allclose(found, turn, atol=1e-9)


@given(
    st.floats(-3, 3),
    st.floats(-1.5, 1.5) | st.sampled_from([np.pi / 2, -np.pi / 2]),
    st.floats(-3, 3),
)
def test_roll_pitch_yaw_rebuilds_the_rotation_even_at_gimbal_lock(roll, pitch, yaw):
    original = Rotation.from_euler("xyz", [roll, pitch, yaw])
    angles = rotations.to_roll_pitch_yaw(wxyz(original))
    assert (Rotation.from_euler("xyz", angles) * original.inv()).magnitude() < 1e-7
