"""The limits of each check."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """What passes, in metres, radians or shares of a gripper's travel. Reports list these."""

    # Task 3's, under its names. The minima hold for a nominal step and shrink with a smaller one.
    min_screen_primary_px: float = 12.0
    max_screen_off_axis_ratio: float = 0.35
    min_abs_planar_delta: float = 0.005
    max_planar_off_axis_ratio: float = 1.25
    min_abs_z_delta: float = 0.015
    min_abs_orientation_rad: float = math.radians(1.0)
    max_orientation_off_axis_ratio: float = 2.0
    gripper_tolerance: float = 1e-4
    lock_tolerance: float = 1e-6
    joint_change_tolerance: float = 1e-6
    video_mae_threshold: float = 12.0

    # For measurements, which are never as still as targets.
    measured_lock_tolerance_rad: float = 0.01
    measured_lock_tolerance_gripper: float = 0.05
    measured_change_tolerance: float = 1e-4
    measured_gripper_tolerance: float = 0.005
    min_measured_gripper_share: float = 0.5

    # For a window of continuous motion, on top of what the robot's lag explains.
    tracking_tolerance_m: float = 0.004
    tracking_tolerance_rad: float = 0.03
    min_real_time_factor: float = 0.95

    # What a contact must do to excuse a shortfall, and how far back the tool may then slip.
    min_contact_force_n: float = 0.5
    min_dragging_force_n: float = 5.0  # Pressed this hard, friction can stall a finger.
    min_contact_torque_nm: float = 0.005
    max_blocked_retreat_share: float = 0.25

    @classmethod
    def for_screen_step(cls, screen_step_px: float) -> "Thresholds":
        """The defaults, with a move on the screen passing at 60% of a step of this size."""
        return cls(min_screen_primary_px=0.6 * min(20.0, max(2.5, screen_step_px)))
