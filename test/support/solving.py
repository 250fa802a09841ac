"""An operator who solves the shipped task files with step commands, watching the scene."""

from wsp_core.scene import TABLE_HEIGHT_M

# For x, y and z: the commands down and up each, and the size of a step.
_AXES = (("left", "right", 0.06), ("down", "up", 0.06), ("delift", "lift", 0.02))


class Operator:
    """`step(arm, command, scale)` returns a command's refusal. `look` gives telemetry."""

    def __init__(self, step, look, arm="left"):
        self._step, self._look, self.arm = step, look, arm
        self.script = []

    @classmethod
    def of(cls, session, arm="left"):
        return cls(lambda *step: session.step(*step).refusal, lambda: session.state, arm)

    @property
    def state(self):
        return self._look().arm(self.arm)

    def at(self, role):
        return next(item.pose.xyz_m for item in self._look().objects if item.role == role)

    def do(self, command, scale):
        self.script.append(step := (self.arm, command, round(scale, 2)))
        assert not (refusal := self._step(*step)), (step, refusal)

    def _along(self, axis, goal_m):
        down, up, step_m = _AXES[axis]
        left = (goal_m - self.state.tool_pose.xyz_m[axis]) / step_m
        while abs(left) >= 0.05:
            self.do(up if left > 0 else down, scale := min(4, abs(left)))
            left -= scale if left > 0 else -scale

    def over(self, x_m, y_m, *_):
        """It goes out before across, and across before in, to stay clear of a small arm's base."""
        for axis in (1, 0) if y_m > self.state.tool_pose.xyz_m[1] else (0, 1):
            self._along(axis, (x_m, y_m)[axis])

    def height(self, above_table_m):
        self._along(2, TABLE_HEIGHT_M + above_table_m)

    def grip(self, opening):
        while abs(change := (opening - self.state.gripper_target) / 0.2) >= 0.05:
            self.do("open" if change > 0 else "close", min(4, abs(change)))

    def move(self, role, to_m, *, low_m, high_m, drop_m, opening=0.8):
        """Heights are the tool's, above the table."""
        self.grip(opening)
        self.over(*self.at(role))
        self.height(low_m)
        self.grip(0.0)
        self.height(high_m)
        assert self.state.holding == next(o.name for o in self._look().objects if o.role == role)
        held_m, tool_m = self.at(role), self.state.tool_pose.xyz_m
        self.over(*(to_m[n] + tool_m[n] - held_m[n] for n in range(2)))
        self.height(drop_m)
        self.grip(opening)
        self.height(high_m)


def cup_on_saucer(operator, opening):
    heights = {"low_m": 0.028, "high_m": 0.09, "drop_m": 0.037}
    operator.move("cup", operator.at("saucer"), opening=opening, **heights)


def fruit_in_bowl(operator, opening):
    for role, aside_m in (("mandarin", 0.018), ("plum", -0.018)):
        x_m, y_m, _ = operator.at("bowl")
        heights = {"low_m": 0.02, "high_m": 0.1, "drop_m": 0.055}
        operator.move(role, (x_m, y_m + aside_m), opening=opening, **heights)
    for _ in range(8):  # They roll for a while, and time passes only with commands.
        if not operator._look().success:
            operator.do("lift", 0.25)
            operator.do("delift", 0.25)


def pack_the_box(operator, opening):
    x_m, y_m, _ = operator.at("chest")
    heights = {"low_m": 0.02, "high_m": 0.1, "drop_m": 0.05}
    operator.move("block", (x_m - 0.03, y_m), opening=opening, **heights)
    operator.grip(0.0)
    operator.over(x_m - 0.1, y_m)
    operator.height(0.21)
    operator.over(x_m + 0.15, y_m)  # Over the lid, to tip it from behind.
    operator.height(0.15)
    operator.over(x_m, y_m)
    operator.do("lift", 1)
    operator.do("delift", 0.5)


SOLUTIONS = {task.__name__: task for task in (cup_on_saucer, fruit_in_bowl, pack_the_box)}
