"""The checks behind `wsp doctor`."""

from wsp.settings.models import Settings
from wsp.workflows.doctor import machine, robotwin
from wsp.workflows.doctor.check import Check


def check_all(settings: Settings) -> list[Check]:
    """Checks this machine, and the RoboTwin checkout if the settings name one."""
    checks = [Check.of(name, check, settings) for name, check in machine.CHECKS.items()]
    if settings.robotwin_root:
        return [*checks, *robotwin.check_checkout(settings)]
    return [*checks, Check("robotwin", True, "not used: --robotwin-root would name a checkout")]
