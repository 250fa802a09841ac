"""The offset between two arms, whose trajectories are `arm_ticks` long.

`delta` is how much later the second arm starts than the first. `u` is the same as a share of its
range: at 0 the second arm ends as the first starts, and at 1 it starts as the first ends.
"""

from collections.abc import Sequence


def delta_of(u: float, arm_ticks: Sequence[int]) -> float:
    """The offset at `u` in ticks, not yet rounded."""
    return u * sum(arm_ticks) - arm_ticks[1]


def u_of(delta_ticks: int, arm_ticks: Sequence[int]) -> float:
    """The inverse of `delta_of`."""
    return (delta_ticks + arm_ticks[1]) / sum(arm_ticks)


def bin_of(delta_ticks: int, arm_ticks: Sequence[int], bins: int) -> int:
    """Which of `bins` equal ranges of `u` an offset lies in. The last one includes u = 1."""
    # In integers, so that no rounding crosses an edge.
    return min(bins - 1, (delta_ticks + arm_ticks[1]) * bins // sum(arm_ticks))


def start_ticks(delta_ticks: int) -> tuple[int, int]:
    """When each arm starts, the earlier one at tick 0."""
    return max(0, -delta_ticks), max(0, delta_ticks)
