"""Bag folders made of the recorded takes, some of them changed."""

import fcntl
import json
import shutil
from contextlib import contextmanager

from support.bags import rewrite_bag
from support.recorded import HUMANOID, STEPS


def copy(bag, root, name=None):
    return shutil.copytree(bag, root / (name or bag.name))


def altered(root, name, *, success=False, operator="", drop=None, **info):
    """The recorded steps under another id. `drop` names a topic that loses a message."""

    def edit(topic, position, message):
        if topic == "/wsp/take":
            message.info_json = json.dumps(json.loads(message.info_json) | {"take_id": name} | info)
            message.end_json = message.end_json.replace('"Zoë"', '""')
        elif topic == "/wsp/command_results":
            message.after.success = success
            message.command.operator_name = operator
        return None if topic == drop and position == 10 else message

    root.mkdir(exist_ok=True)
    return rewrite_bag(STEPS, root / name, edit)


def foreign(root, name="foreign"):
    return rewrite_bag(HUMANOID, root / name, lambda t, _, m: m if t == "/joint_states" else None)


@contextmanager
def being_recorded(bag):
    """Holds the lock that a recorder holds, on a bag that has no closing message."""
    with next(bag.glob("*.mcap")).open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield bag
