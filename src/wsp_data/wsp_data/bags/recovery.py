"""Makes an interrupted bag whole, as a copy beside it."""

import logging
import shutil
import time
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.files import locked, sync, writable_folder
from wsp_core.takes import TakeEnd
from wsp_data.bags import folders
from wsp_data.bags.cdr import take_end_cdr
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.bags.writer import BagWriter, McapBagWriter

_log = logging.getLogger(__name__)


_DYING_S = 3.0  # A recorder that was just killed keeps its lock for a moment.


@dataclass(frozen=True)
class Recovered:
    folder: Path
    commands: int  # 0 for a bag that holds no take.
    was_whole: bool


def write_clean(take: RecordedTake, end: TakeEnd, writer: BagWriter) -> None:
    """The messages that stand, then the ending. What was lost stays counted."""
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
    """A bag that is whole is left as it is, and one that was recovered is not recovered twice."""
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
        deque(bag.messages(), maxlen=0)  # Finds its topics, and any damage.
        whole = not bag.damage
    else:
        whole = take.end is not None and not take.cuts and not take.bag.damage
    commands = take.tally.commands if take else 0
    if whole and bag.was_closed:
        return Recovered(bag.folder, commands, was_whole=True)

    target = out or folders.recovered_name(bag.folder)
    partial = writable_folder(target.parent, "--out") / f".partial-{target.name}"
    with locked(bag.folder):
        if out and out.exists():
            raise WspError(f"{out} already exists: choose another --out")
        if not target.exists():  # Another wsp may have got there first.
            _write_copy(bag, take, partial, target)
    return Recovered(target, commands, was_whole=False)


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
        if (review := bag.folder / folders.REVIEW_FILE).is_file():
            shutil.copy(review, partial / target.name)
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
    """The takes that a crash left open. Other people's bags are left alone."""
    folders.roll_back_all(bag_root)
    for folder in sorted(bag_root.glob("[!.]*")):
        try:
            if not folder.is_dir() or not is_bag(folder) or folders.latest(folder) != folder:
                continue
            bag = Bag(folder)
            if bag.was_closed or bag.in_use():
                continue
            if (first := next(bag.messages(), None)) is None or first.topic != topics.TAKE:
                continue
            recovered = recover(folder)
            if recovered.commands:
                _log.info(f"recovered {recovered.commands} commands into {recovered.folder}")
            else:
                folders.move_take(recovered.folder, bag_root / folders.BIN_FOLDER)
        except (WspError, OSError) as error:
            _log.warning(f"{folder.name} was not recovered: {error}")
