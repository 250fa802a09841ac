"""When a gripper is told to close and to open."""

import math
from collections.abc import Iterable

_FALL, _RISE = 0.25, 0.15  # Of a gripper's target, as shares of its travel.


def gripper_events(openings: Iterable[float]) -> list[int]:
    """The rows of one gripper's closings and openings, which alternate, a closing first.

    Its targets run from 0 (closed) to 1 (open).
    """
    rows, closing, extreme = [], False, -math.inf
    for row, opening in enumerate(openings):
        extreme = min(extreme, opening) if closing else max(extreme, opening)
        if abs(opening - extreme) >= (_RISE if closing else _FALL):
            closing, extreme = not closing, opening
            rows.append(row)
    return rows
