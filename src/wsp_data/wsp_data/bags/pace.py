"""Whether a real robot's take kept up with real time.

A take's clock counts samples. When the computer is too busy to take one, the robot and its scene
go on, so the recording plays faster than they moved. The bag says how much time each command lost
but not when, so the true times cannot be rebuilt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from wsp_core.clock import TICK_S
from wsp_core.records import CommandResult
from wsp_core.validation.thresholds import Thresholds

_MOST_LOST_S = 1.0
_MOST_LOST_SHARE = 0.1
_UNNOTICED_S = 0.1  # A frame at 10 fps.


@dataclass(frozen=True)
class Pace:
    """How long a take's commands lasted by its own clock, and how much longer they really took."""

    take_s: float
    lost_s: float
    most_lost_s: float  # In one command, or one window of continuous motion.

    @classmethod
    def of(cls, results: Sequence[CommandResult]) -> "Pace":
        """A result with no real duration, such as an older take's step, counts as on time."""
        spans_s = [(result.after.tick - result.before.tick) * TICK_S for result in results]
        lost_s = [max(0.0, r.wall_s - span_s) for r, span_s in zip(results, spans_s, strict=True)]
        return cls(sum(spans_s), sum(lost_s), max(lost_s, default=0.0))

    @property
    def is_behind(self) -> bool:
        """Whether it lost enough time to be worth a warning."""
        is_slow = self.take_s < Thresholds().min_real_time_factor * (self.take_s + self.lost_s)
        return is_slow or self.most_lost_s > _UNNOTICED_S

    @property
    def is_too_far_behind(self) -> bool:
        """Whether it lost so much that it is no record of how the robot moved."""
        allowed_s = max(_MOST_LOST_S, _MOST_LOST_SHARE * (self.take_s + self.lost_s))
        return self.lost_s > allowed_s or self.most_lost_s > _MOST_LOST_S

    def describe(self) -> str:
        """A sentence about the time that was lost."""
        return (
            f"the take fell behind real time, so {self.take_s + self.lost_s:.1f} s of the robot's "
            f"motion play in {self.take_s:.1f} s: record with less load, or smaller cameras"
        )
