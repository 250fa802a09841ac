"""A low cabinet with one drawer, which slides out towards the robot."""

from dataclasses import dataclass

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_sim.robots.widowx import TABLE_HEIGHT_M

LONGEST_TRAVEL_M = 0.2
DRAWER_MASS_KG = 0.4

# Low enough for a wrist camera to pass over it while the fingers are on the handle.
_WIDTH_M, _DEPTH_M, _HEIGHT_M = 0.28, 0.23, 0.085
_BOARD_M = 0.008
_GAP_M = 0.003
_RIM_M = _HEIGHT_M - _BOARD_M - _GAP_M
_HALF_INSIDE_M = _WIDTH_M / 2 - 2 * _BOARD_M - _GAP_M
_BACK_M = _DEPTH_M - 2 * _BOARD_M - _GAP_M
FLOOR_M = _GAP_M + _BOARD_M  # The drawer's, above the table.

# From the middle of the front's lower edge. The drawer's frame is here, where it is gripped.
HANDLE_M = (0.0, -0.065, 0.045)

_DARK_WOOD, _PALE_WOOD, _BRASS = (0.2, 0.09, 0.035), (0.55, 0.33, 0.14), (0.85, 0.62, 0.08)

Span = tuple[float, float]


@dataclass(frozen=True)
class Panel:
    size_m: Vec3
    centre_m: Vec3
    linear_rgb: Vec3


def _board(x_m: Span, y_m: Span, z_m: Span, rgb: Vec3, origin_m: Vec3 = (0, 0, 0)) -> Panel:
    low, high = zip(*map(sorted, (x_m, y_m, z_m)), strict=True)
    middle_m = rotations.scaled(rotations.add(low, high), 0.5)
    return Panel(rotations.subtract(high, low), rotations.subtract(middle_m, origin_m), rgb)


def carcass_boards() -> list[Panel]:
    half_m, under_top_m = _WIDTH_M / 2, _HEIGHT_M - _BOARD_M
    spans = [
        ((-half_m, half_m), (0, _DEPTH_M), (under_top_m, _HEIGHT_M)),
        ((_BOARD_M - half_m, half_m - _BOARD_M), (_DEPTH_M - _BOARD_M, _DEPTH_M), (0, under_top_m)),
        *(
            ((side * half_m, side * (half_m - _BOARD_M)), (0, _DEPTH_M), (0, under_top_m))
            for side in (-1, 1)
        ),
    ]
    return [_board(*span, _DARK_WOOD) for span in spans]


def drawer_boards() -> list[Panel]:
    inside_m, half_m = _HALF_INSIDE_M, _HALF_INSIDE_M + _BOARD_M
    walls_m = (_GAP_M, _RIM_M)
    wood = [
        ((-inside_m, inside_m), (0, _BACK_M), (_GAP_M, FLOOR_M)),
        ((-half_m, half_m), (-_BOARD_M, 0), walls_m),
        ((-half_m, half_m), (_BACK_M, _BACK_M + _BOARD_M), walls_m),
        *(((side * inside_m, side * half_m), (0, _BACK_M), walls_m) for side in (-1, 1)),
    ]
    _, y_m, z_m = HANDLE_M
    # A stem to pinch, and a knob that keeps the fingers from slipping off its end.
    brass = [
        ((-0.01, 0.01), (y_m - 0.022, -_BOARD_M), (z_m - 0.012, z_m + 0.012)),
        ((-0.018, 0.018), (y_m - 0.03, y_m - 0.022), (z_m - 0.012, z_m + 0.012)),
    ]
    return [
        *(_board(*span, _PALE_WOOD, HANDLE_M) for span in wood),
        *(_board(*span, _BRASS, HANDLE_M) for span in brass),
    ]


@dataclass(frozen=True)
class Cabinet:
    xy_m: tuple[float, float]  # The middle of its front.

    @property
    def pose(self) -> Pose:
        return Pose(xyz_m=(*self.xy_m, TABLE_HEIGHT_M))


def rests_in_drawer(drawer: Pose, centre_m: Vec3, height_m: float) -> bool:
    x_m, y_m, z_m = rotations.add(drawer.to_local(centre_m), HANDLE_M)
    on_floor = abs(z_m - FLOOR_M - height_m / 2) < 0.004
    return abs(x_m) < _HALF_INSIDE_M and 0 < y_m < _BACK_M and on_floor
