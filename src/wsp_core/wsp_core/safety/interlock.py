"""Whether anything may move: the latched emergency stop, and arming for hardware."""

import time

from wsp_core.errors import WspError, unknown_name
from wsp_core.safety.rest import RestGate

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
        # The blocker each time that one began. Whoever was too busy to see it finds it here.
        self.halts: list[str] = []
        self.rest = RestGate()  # Here, because a bar outlasts a take. For the take's thread only.
        self._afresh_unix_s = 0.0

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
            if not self.stopped:
                self.halts.append(DISARMED)

    def arm(self) -> None:
        """Let the robot move. Raises `WspError` while the emergency stop is latched."""
        if self.stopped:
            raise WspError(self.refusal())
        if not self.armed:
            self.start_afresh()
        self.armed, self.cause = True, ""

    def start_afresh(self) -> None:
        """Void whatever has arrived so far and is still waiting to be acted on."""
        self._afresh_unix_s = time.time()

    def is_stale(self, arrived_unix_s: float) -> bool:
        """Whether a message arrived before the last reset, arming or new take."""
        # If the wall clock has been set back, it says nothing of the order.
        return arrived_unix_s < self._afresh_unix_s <= time.time()

    def act(self, action: str) -> None:
        """Do `stop`, `reset`, `arm` or `disarm`, or raise `WspError`. A reset does not arm."""
        if action == "stop":
            if not self.stopped:
                self.stopped = True
                self.halts.append(STOPPED)
            self.disarm(STOPPED)
        elif action == "reset":
            if self.stopped:
                self.start_afresh()
            self.stopped = False
        elif action == "arm":
            self.arm()
        elif action == "disarm":
            self.disarm("")
        else:
            raise WspError(unknown_name("action", action, ("stop", "reset", "arm", "disarm")))
