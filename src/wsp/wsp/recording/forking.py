"""Copies the start of a policy's take into a new one, which an operator can go on with."""

import time
from pathlib import Path

from wsp.recording import messages
from wsp.recording.arm_recorder import ArmRecorder
from wsp.recording.interfaces import message_class
from wsp.recording.serializing import exact_cdr, from_cdr
from wsp.settings.logs import only_warnings
from wsp.settings.models import Settings
from wsp_core import topics
from wsp_core.assets import take_from_bag
from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.policies.records import Fork
from wsp_core.streams import VERDICTS, session_streams
from wsp_core.takes import new_take_id
from wsp_data.bags.take import Rewind, load_take

_NAME_THEIR_TAKE = (topics.RESULTS, topics.VERDICTS, topics.DRIVERS)
_WHOLE_BAG = 2**62  # A position past any message's.


def fork_take(bag: Path, seconds: float, settings: Settings) -> Path:
    """An interrupted take in the bag folder, with all up to the last window that ended by then.

    It has at least the first window. The original stays as it is. Raises `WspError`.
    """
    take = load_take(bag)
    if problems := take.problems() or ([] if take.results else ["nothing moved in it"]):
        raise WspError(f"{bag.name} cannot be rewound, as {problems[0]}: start a new take")
    ended = [result for result in take.results if result.after.tick <= round(seconds * TICK_HZ)]
    last, now_ns = (ended or take.results[:1])[-1], time.time_ns()
    take.rewind(Rewind(_WHOLE_BAG, last.after.tick, last.number))
    info = take.info.model_copy(
        update={
            "take_id": new_take_id(take.info.episode.episode_id, now_ns),
            "started_unix_s": now_ns / 1e9,
            "fork": Fork(take_id=take.info.take_id, tick=last.after.tick),
        }
    )
    take_from_bag(info.assets, bag)
    streams = [*session_streams(info), VERDICTS]
    kinds = {stream.topic: stream.type for stream in streams}
    urdf = next(take.messages(topics.ROBOT_DESCRIPTION)).decode().data
    recorder = ArmRecorder(settings)
    recorder.open(messages.take_message(info, None, info.start_stamp_ns), urdf, streams)
    for message in take.messages(*kinds):
        cdr = message.cdr
        if message.topic in _NAME_THEIR_TAKE:
            renamed = from_cdr(cdr, message_class(kinds[message.topic]))
            renamed.take_id = info.take_id
            if message.topic == topics.RESULTS:
                renamed.command.take_id = info.take_id
            cdr = exact_cdr(renamed)
        recorder.store(message.topic, cdr)
    with only_warnings("wsp.recording"):  # Nothing was interrupted that the operator knows of.
        recorder.interrupt(f"it was rewound from {take.info.take_id}")
    _, folder = recorder.close("interrupted", {}, "")
    if folder is None or recorder.status.error:
        raise WspError(recorder.status.error or f"{bag.name} is empty: start a new take")
    return folder
