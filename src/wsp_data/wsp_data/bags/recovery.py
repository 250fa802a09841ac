"""Makes an interrupted bag whole, as a copy beside it."""

import logging
import shutil
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.files import locked, sync, writable_folder
from wsp_core.takes import TakeEnd
from wsp_data.bags import folders
from wsp_data.bags.catalogue import TAKE_TOPICS
from wsp_data.bags.cdr import take_end_cdr
from wsp_data.bags.reader import Bag, first_topic, is_bag, was_closed
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.bags.writer import BagWriter, McapBagWriter

_log = logging.getLogger(__name__)


_DYING_S = 3.0  # A recorder that was just killed keeps its lock for a moment.


@dataclass(frozen=True)
class Recovered:
    """The whole bag: a new copy, or the one given if that `was_whole`."""

    folder: Path
    commands: int  # Of arms. 0 for any other bag.
    steps: int  # A humanoid's control steps. 0 for any other bag.
    was_whole: bool

    @property
    def contents(self) -> str:
        """What it holds, in words."""
        return f"{self.steps} steps" if self.steps else f"{self.commands} commands"


def write_clean(take: RecordedTake, end: TakeEnd, writer: BagWriter) -> None:
    """Writes a take without what was undone, and closes it. Lost messages stay counted."""
    for name, topic in take.bag.topics.items():
        if name != f"/{topics.UNDOS}":
            writer.add_topic(topic)
    stored: Counter[str] = Counter()
    for message in take.messages():
        if message.topic != topics.TAKE or not stored[topics.TAKE]:
            writer.write(f"/{message.topic}", message.stamp_ns, message.cdr)
            stored[message.topic] += 1
    sent = {topic: stored[topic] + end.lost.get(topic, 0) for topic in end.sent}
    end = end.model_copy(update={"sent": sent, "stored": dict(stored), "tally": take.tally})
    last_ns = take.info.stamp_ns(take.last_tick)
    closing = take_end_cdr(last_ns, take.info.take_id, take.info_json, end)
    writer.write(f"/{topics.TAKE}", last_ns, closing)
    writer.close()


def recover(path: Path, out: Path | None = None) -> Recovered:
    """Copies what is intact of any bag to `out`, or beside it, unless it is whole already.

    Raises `WspError` if it is still being recorded, or has no whole message.
    """
    folder = (path.parent if path.is_file() else path).resolve()
    folders.roll_back(folder)
    bag = Bag(folder if out else folders.latest(folder))
    patience_s = time.monotonic() + _DYING_S
    while bag.in_use() and time.monotonic() < patience_s:
        time.sleep(0.02)
    if bag.in_use():
        raise WspError(f"{bag.folder} is still being recorded: finish the take first")
    first = next(bag.messages(), None)
    if first is None and (bag.damage or not bag.was_closed):
        raise WspError(f"{bag.folder} has no whole message: there is nothing to recover")

    take = load_take(bag.folder) if first and first.topic == topics.TAKE else None
    if take is None:
        # This pass also finds the bag's topics, and any damage.
        states = sum(message.topic == topics.HUMANOID_STATE for message in bag.messages())
        commands, steps, whole = 0, max(0, states - 1), not bag.damage
    else:
        commands, steps = take.tally.commands, 0
        whole = take.end is not None and not take.rewinds and not take.bag.damage
    if whole and bag.was_closed:
        return Recovered(bag.folder, commands, steps, was_whole=True)

    target = out or folders.recovered_name(bag.folder)
    partial = writable_folder(target.parent, "--out") / f".partial-{target.name}"
    with locked(bag.folder):
        if out and out.exists():
            raise WspError(f"{out} already exists: choose another --out")
        if not target.exists():  # Another wsp may have got there first.
            _write_copy(bag, take, partial, target)
    return Recovered(target, commands, steps, was_whole=False)


def _write_copy(bag: Bag, take: RecordedTake | None, partial: Path, target: Path) -> None:
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir()
        writer = McapBagWriter(partial / target.name)
        if take is not None:
            write_clean(take, take.end or _ending_of(take), writer)
        else:
            for topic in bag.topics.values():
                writer.add_topic(topic)
            for message in bag.messages():
                writer.write(message.described.name, message.stamp_ns, message.cdr)
            writer.close()
        folders.carry_over(bag.folder, partial / target.name)
        folders.note_original(bag.folder, partial / target.name)
        (partial / target.name).rename(target)
        sync(target.parent)
    except OSError as error:
        raise WspError(f"cannot write {target} ({error}): free some space, or use --out") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _ending_of(take: RecordedTake) -> TakeEnd:
    return TakeEnd(
        state="interrupted",
        ended_unix_s=take.results[-1].received_unix_s if take.results else take.info.started_unix_s,
        tally=take.tally,
        failed=sum(verdict.status == "fail" for verdict in take.verdicts),
        sent={},
        stored={},
        undos=take.undos,
        cause=take.bag.damage or "the recorder stopped",
    )


def recover_all(bag_root: Path) -> None:
    """Recovers the takes of every kind that a crash left open. Empty ones go to the bin.

    Other people's bags are left alone, and a failure is logged and not raised.
    """
    folders.roll_back_all(bag_root)
    for name in sorted(folders.bag_names(bag_root)):
        try:
            if was_closed(folder := bag_root / name) or not is_bag(folder):
                continue
            if Bag(folder).in_use() or first_topic(folder) not in TAKE_TOPICS:
                continue
            recovered = recover(folder)
            if recovered.commands or recovered.steps:
                _log.info(f"recovered {recovered.contents} into {recovered.folder}")
            else:
                folders.move_take(recovered.folder, bag_root / folders.BIN_FOLDER)
        except (WspError, OSError) as error:
            _log.warning(f"{name} was not recovered: {error}")
