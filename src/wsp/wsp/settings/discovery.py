"""How far ROS discovery reaches.

Anyone who discovers the graph can arm the robot, and every shell that has sourced ROS exports
`SUBNET`. So wsp's own setting decides, and the inherited variable does not.
"""

import logging
import os
from collections.abc import Mapping

from wsp.settings.models import Settings

_log = logging.getLogger(__name__)

RANGE_VARIABLE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def limit_discovery(settings: Settings) -> None:
    """Sets the range of this process and its children, and logs it. Call it before ROS starts."""
    _log.info(describe_discovery(settings.discovery_range, os.environ, "--discovery-range "))
    os.environ[RANGE_VARIABLE] = settings.discovery_range


def describe_discovery(chosen: str, inherited: Mapping[str, str], option: str) -> str:
    """The line for start-up. `option` is what a user types before a range to choose it."""
    line = f"ROS discovery range: {chosen}"
    if chosen != "LOCALHOST":
        if inherited.get("ROS_LOCALHOST_ONLY") == "1":
            return f"{line}, but ROS_LOCALHOST_ONLY keeps it to this computer: unset that"
        return f"{line}, so other computers can see these nodes and command the robot"
    if peers := inherited.get("ROS_STATIC_PEERS"):
        line += f" (this computer, and {peers} from ROS_STATIC_PEERS)"
    else:
        line += " (this computer only)"
    if (exported := inherited.get(RANGE_VARIABLE)) in ("SUBNET", "SYSTEM_DEFAULT"):
        line += (
            f". The shell's {RANGE_VARIABLE}={exported} is not used: "
            f"for a robot on another computer, pass {option}{exported}"
        )
    return line
