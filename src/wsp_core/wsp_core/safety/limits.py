"""The guards' limits, which a robot's config or `--guard-config` sets."""

from pydantic import ConfigDict, NonNegativeFloat, PositiveFloat, model_validator

from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Record


class Limits(Record):
    """The bounds on continuous motion and on guarded steps. Positions are in the world frame."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_joint_speed_rad_s: PositiveFloat = 2.5
    max_joint_accel_rad_s2: PositiveFloat = 25.0
    max_tool_speed_m_s: PositiveFloat = 0.4
    max_tool_turn_rad_s: PositiveFloat = 2.0
    max_gripper_per_s: PositiveFloat = 2.0  # Whole travels a second.
    workspace_min_m: Vec3 = (-0.7, -0.7, 0.0)
    workspace_max_m: Vec3 = (0.7, 0.5, 1.5)
    table_clearance_m: float = 0.003
    arm_clearance_m: NonNegativeFloat = 0.09  # Between the arms' centre lines.
    hand_width_m: NonNegativeFloat = 0.2  # The hand is modelled as a bar of this length,
    hand_back_m: NonNegativeFloat = 0.1  # across the centre line and this far behind the tool.

    # The arm slows, then stops, as `Guards.dexterity` falls to these values, in m/rad.
    singular_slow: PositiveFloat = 0.03
    singular_stop: NonNegativeFloat = 0.008

    # An input that jumps further than this, or falls silent for longer, holds its arm.
    max_jump_m: PositiveFloat = 0.1
    max_jump_rad: PositiveFloat = 0.5
    input_timeout_s: PositiveFloat = 0.08  # With one sample period, a hold begins within 0.1 s.
    lag_s: NonNegativeFloat = 0.1  # How far behind its targets the robot may run.

    # Hardware is disarmed when its joint states are older, or further from their targets.
    stale_state_s: PositiveFloat = 0.2
    max_tracking_error_rad: PositiveFloat = 0.2

    @model_validator(mode="after")
    def _in_order(self) -> "Limits":
        corners = zip(self.workspace_min_m, self.workspace_max_m, strict=True)
        if any(low >= high for low, high in corners):
            raise ValueError("workspace_min_m must be below workspace_max_m on each axis")
        if self.singular_stop >= self.singular_slow:
            raise ValueError("singular_stop must be below singular_slow")
        return self
