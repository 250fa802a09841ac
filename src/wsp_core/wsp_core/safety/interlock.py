"""Whether anything may move: the latched emergency stop, and arming for hardware."""

from wsp_core.errors import WspError, unknown_name

STOPPED = "emergency stop"
DISARMED = "disarmed"


class Interlock:
    def __init__(self, *, is_hardware: bool = False) -> None:
        self.is_hardware = is_hardware
        self.stopped = False
        self.armed = not is_hardware
        self.cause = ""
        # By arm: the sources that must be let go of first, and why. It outlasts a take.
        self.barred: dict[str, dict[str, str]] = {}

    @property
    def blocker(self) -> str:
        return STOPPED if self.stopped else "" if self.armed else DISARMED

    def refusal(self) -> str:
        if self.stopped:
            return "the emergency stop is latched: reset it first"
        because = f" ({self.cause})" if self.cause else ""
        return "" if self.armed else f"the robot is disarmed{because}: arm it first"

    def disarm(self, cause: str) -> None:
        if self.is_hardware and self.armed:
            self.armed, self.cause = False, cause

    def arm(self) -> None:
        if self.stopped:
            raise WspError(self.refusal())
        self.armed, self.cause = True, ""

    def act(self, action: str) -> None:
        if action == "stop":
            self.stopped = True
            self.disarm(STOPPED)
        elif action == "reset":
            self.stopped = False
        elif action == "arm":
            self.arm()
        elif action == "disarm":
            self.disarm("")
        else:
            raise WspError(unknown_name("action", action, ("stop", "reset", "arm", "disarm")))
