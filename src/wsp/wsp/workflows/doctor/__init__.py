"""The checks behind `wsp doctor`."""

from wsp.backends import Values
from wsp.workflows.doctor import machine, robotwin
from wsp.workflows.doctor.check import Check


def check_all(values: Values) -> list[Check]:
    checks = [Check.of(name, check, values) for name, check in machine.CHECKS.items()]
    if values["robotwin_root"]:
        return [*checks, *robotwin.check_checkout(values)]
    return [*checks, Check("robotwin", True, "not used: --robotwin-root would name a checkout")]
