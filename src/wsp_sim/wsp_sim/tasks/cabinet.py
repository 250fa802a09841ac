"""A low cabinet with one drawer, which slides out towards the robot."""

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.scene import TABLE_HEIGHT_M, Cabinet, CabinetPanel, Xy
from wsp_sim.tasks.colours import BRASS, DARK_WOOD, PALE_WOOD

# Low enough for a wrist camera to pass over it while the fingers are on the handle.
_WIDTH_M, _DEPTH_M, _HEIGHT_M = 0.28, 0.23, 0.085
_PANEL_M = 0.008
_GAP_M = 0.003
_RIM_M = _HEIGHT_M - _PANEL_M - _GAP_M
_HALF_INSIDE_M = _WIDTH_M / 2 - 2 * _PANEL_M - _GAP_M
_BACK_M = _DEPTH_M - 2 * _PANEL_M - _GAP_M
FLOOR_M = _GAP_M + _PANEL_M  # The drawer's, above the table.

# From the middle of the front's lower edge. The drawer's frame is here, where it is gripped.
HANDLE_M = (0.0, -0.065, 0.045)


def low_cabinet(xy_m: Xy) -> Cabinet:
    """Shut, on the table, with the middle of its front at `xy_m`."""
    return Cabinet(
        pose=Pose(xyz_m=(*xy_m, TABLE_HEIGHT_M)),
        carcass=_carcass(),
        drawer=_drawer(),
        handle_m=HANDLE_M,
        travel_m=0.2,
        drawer_mass_kg=0.4,
    )


def rests_in_drawer(drawer: Pose, centre_m: Vec3, height_m: float) -> bool:
    """Whether a body of this height, with its centre at this world point, is on the floor of it."""
    x_m, y_m, z_m = rotations.add(drawer.to_local(centre_m), HANDLE_M)
    on_floor = abs(z_m - FLOOR_M - height_m / 2) < 0.004
    return abs(x_m) < _HALF_INSIDE_M and 0 < y_m < _BACK_M and on_floor


def _panel(spans_m: tuple[Xy, Xy, Xy], rgb: Vec3, origin_m: Vec3 = (0, 0, 0)) -> CabinetPanel:
    """`spans_m` holds its two ends along each axis of the cabinet."""
    low, high = zip(*map(sorted, spans_m), strict=True)
    centre_m = rotations.subtract(rotations.scaled(rotations.add(low, high), 0.5), origin_m)
    return CabinetPanel(size_m=rotations.subtract(high, low), centre_m=centre_m, linear_rgb=rgb)


def _carcass() -> tuple[CabinetPanel, ...]:
    half_m, under_top_m = _WIDTH_M / 2, _HEIGHT_M - _PANEL_M
    inner_m, walls_m = half_m - _PANEL_M, (0, under_top_m)
    wood = [
        ((-half_m, half_m), (0, _DEPTH_M), (under_top_m, _HEIGHT_M)),
        ((-inner_m, inner_m), (_DEPTH_M - _PANEL_M, _DEPTH_M), walls_m),
        *(((side * half_m, side * inner_m), (0, _DEPTH_M), walls_m) for side in (-1, 1)),
    ]
    return tuple(_panel(spans_m, DARK_WOOD) for spans_m in wood)


def _drawer() -> tuple[CabinetPanel, ...]:
    inside_m, half_m = _HALF_INSIDE_M, _HALF_INSIDE_M + _PANEL_M
    walls_m = (_GAP_M, _RIM_M)
    wood = [
        ((-inside_m, inside_m), (0, _BACK_M), (_GAP_M, FLOOR_M)),
        ((-half_m, half_m), (-_PANEL_M, 0), walls_m),
        ((-half_m, half_m), (_BACK_M, _BACK_M + _PANEL_M), walls_m),
        *(((side * inside_m, side * half_m), (0, _BACK_M), walls_m) for side in (-1, 1)),
    ]
    _, y_m, z_m = HANDLE_M
    # A stem to pinch, and a knob that keeps the fingers from slipping off its end.
    brass = [
        ((-0.01, 0.01), (y_m - 0.022, -_PANEL_M), (z_m - 0.012, z_m + 0.012)),
        ((-0.018, 0.018), (y_m - 0.03, y_m - 0.022), (z_m - 0.012, z_m + 0.012)),
    ]
    return (
        *(_panel(spans_m, PALE_WOOD, HANDLE_M) for spans_m in wood),
        *(_panel(spans_m, BRASS, HANDLE_M) for spans_m in brass),
    )
