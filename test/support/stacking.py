"""Stacks a block the way an operator does: full steps, then quarter steps, by the figures."""

_STEPS_M = (0.06, 0.06, 0.02)
_NAMES = (("left", "right"), ("down", "up"), ("delift", "lift"))
TABLE_M = 0.74


def steps_along(axis, distance_m):
    """Pairs of command and scale that cover a distance to within an eighth of a step."""
    quarters = round(abs(distance_m) / (_STEPS_M[axis] / 4))
    name = _NAMES[axis][distance_m > 0]
    return [(name, 1.0)] * (quarters // 4) + [(name, 0.25)] * (quarters % 4)


def stack_green_on_red(do, tool_xyz, object_xyz):
    """`do(name, scale)` runs a command. The other two read positions in metres."""

    def go(axis, distance_m):
        for step in steps_along(axis, distance_m):
            do(*step)

    do("open", 1.0)
    for axis in (0, 1):
        go(axis, object_xyz("block2")[axis] - tool_xyz()[axis])
    go(2, TABLE_M + 0.02 - tool_xyz()[2])
    for _ in range(3):
        do("close", 1.0)
    go(2, 0.08)
    for axis in (0, 1):
        go(axis, object_xyz("block1")[axis] - object_xyz("block2")[axis])
    go(2, object_xyz("block1")[2] + 0.05 - object_xyz("block2")[2])
    for _ in range(3):
        do("open", 1.0)
    go(2, 0.04)
