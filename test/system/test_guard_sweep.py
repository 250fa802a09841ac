"""Random inputs against the guards in real physics. It needs no graph, but is too slow for sim."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.physics import Rig
from wsp_core.inputs.intents import Intent


@given(st.lists(st.tuples(*[st.floats(-2, 2)] * 6), min_size=1, max_size=3))
def test_no_input_gets_past_the_limits(velocities):
    rig = Rig(mode="continuous")
    for values in velocities:
        rig.stream(0.4, Intent("left", "twist", linear_m_s=values[:3], angular_rad_s=values[3:]))
    if len(rig.samples) > 2:
        speeds = np.diff([targets for _, targets, _ in rig.samples], axis=0)[:, :6] / 0.02
        assert np.abs(speeds).max() <= 2.5001
        assert np.abs(np.diff(speeds, axis=0)).max() / 0.02 <= 25.001
    arm = rig.world.robot.arms[0]
    for _, targets, _ in rig.samples:
        assert all(
            j.lower_rad <= q <= j.upper_rad for j, q in zip(arm.joints, targets, strict=False)
        )
        assert rig.world.kinematics.forward(arm, targets[:6]).xyz_m[2] > 0.742
