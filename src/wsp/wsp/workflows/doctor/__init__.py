"""The checks behind `wsp doctor`."""

from wsp.settings.configuration import robot_choice
from wsp.settings.models import Settings
from wsp.workflows.doctor import machine, robotwin
from wsp.workflows.doctor.check import Check

_ONLY_TO_SIMULATE = ("vulkan", "robot")


def check_all(settings: Settings) -> list[Check]:
    """Checks this machine, and the RoboTwin checkout if the settings name one."""
    is_real = bool(settings.robot) and not robot_choice(settings.robot)[1]
    names = [name for name in machine.CHECKS if not (is_real and name in _ONLY_TO_SIMULATE)]
    checks = [Check.of(name, machine.CHECKS[name], settings) for name in names]
    if is_real:
        return checks
    if settings.robotwin_root:
        return [*checks, *robotwin.check_checkout(settings)]
    return [*checks, Check("robotwin", True, "not used: --robotwin-root would name a checkout")]
