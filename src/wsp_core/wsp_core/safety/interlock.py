"""Whether anything may move: the latched emergency stop, and arming for hardware."""

from wsp_core.errors import WspError, unknown_name

STOPPED = "emergency stop"
DISARMED = "disarmed"


class Interlock:
    """The emergency stop and the arming switch. Hardware starts disarmed; a simulator never is."""

    def __init__(self, *, is_hardware: bool = False) -> None:
        self.is_hardware = is_hardware
        self.stopped = False
        self.armed = not is_hardware
        self.cause = ""  # Why the robot was disarmed, unless the operator asked for it.
        # By subject, one sentence that the operator is shown for as long as it is here.
        self.notices: dict[str, str] = {}
        # By arm: each input source that must be released before it may drive again, and why.
        # It is kept here because it must outlast a take.
        self.barred: dict[str, dict[str, str]] = {}

    @property
    def blocker(self) -> str:
        """`STOPPED` or `DISARMED` while nothing may move, and otherwise empty."""
        return STOPPED if self.stopped else "" if self.armed else DISARMED

    def refusal(self) -> str:
        """What to tell an operator whose command is blocked, or empty if it may run."""
        if self.stopped:
            return "the emergency stop is latched: reset it first"
        because = f" ({self.cause})" if self.cause else ""
        return "" if self.armed else f"the robot is disarmed{because}: arm it first"

    def disarm(self, cause: str) -> None:
        """Disarm hardware. If it is disarmed already, the first cause is kept."""
        if self.is_hardware and self.armed:
            self.armed, self.cause = False, cause

    def arm(self) -> None:
        """Let the robot move. Raises `WspError` while the emergency stop is latched."""
        if self.stopped:
            raise WspError(self.refusal())
        self.armed, self.cause = True, ""

    def act(self, action: str) -> None:
        """Do `stop`, `reset`, `arm` or `disarm`, or raise `WspError`. A reset does not arm."""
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
