"""Makes whole the humanoid's bags that a crash left open."""

import logging
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_data.bags import folders
from wsp_data.bags.reader import Bag
from wsp_data.bags.recovery import recover

_log = logging.getLogger(__name__)


def recover_crashed(bag_root: Path) -> None:
    """One whose clock never ran goes to the bin."""
    for folder in sorted(bag_root.glob("humanoid__*")):
        try:
            bag = Bag(folder)
            if folders.latest(folder) != folder or bag.was_closed or bag.in_use():
                continue
            steps = sum(message.topic == topics.HUMANOID_STATE for message in bag.messages())
            if steps > 1:
                _log.info(f"recovered {steps - 1} steps into {recover(folder).folder}")
            else:
                folders.move_take(folder, bag_root / folders.BIN_FOLDER)
        except (WspError, OSError) as error:
            _log.warning(f"{folder.name} was not recovered: {error}")
