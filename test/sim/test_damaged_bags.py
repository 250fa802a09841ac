"""Recovering a bag that was cut off, or that was being rewritten."""

import random
import shutil
from pathlib import Path

import pytest

from support.bags import read_bag
from support.commands import wsp
from support.product import (
    ROOT,
    digest,
)
from support.writers import writers
from wsp.recording.bag_writers import choose_writer
from wsp.workflows.checking import validate
from wsp_core.errors import WspError
from wsp_data.bags import folders
from wsp_data.bags.reader import Bag
from wsp_data.bags.recovery import recover

SAMPLE = ROOT / "bags" / "sample"


@pytest.mark.slow
@writers
def test_a_bag_cut_off_anywhere_gives_every_command_that_was_flushed(tmp_path, writer):
    source, live = Bag(SAMPLE), tmp_path / "live"
    messages, writing = list(source.messages())[:-1], choose_writer(writer)[1](live)
    for topic in source.topics.values():
        writing.add_topic(topic)
    file, sizes, results = Bag(live).files[0], [], {}
    # In order of time, so that a verdict is the last of its command.
    for message in sorted(messages, key=lambda m: (m.stamp_ns, m.topic == "wsp/verdicts")):
        writing.write(f"/{message.topic}", message.stamp_ns, message.cdr)
        if message.topic == "wsp/verdicts":
            writing.flush()
            sizes.append(file.stat().st_size)
    offsets = [0, 7, sizes[2] - 1, sizes[2], *random.Random(writer).sample(range(sizes[-1]), 8)]
    for offset in offsets:
        crashed = shutil.copytree(live, tmp_path / str(offset))
        (crashed / file.name).write_bytes(file.read_bytes()[:offset])
        flushed = sum(size <= offset for size in sizes)
        try:
            results[offset] = recover(crashed)
        except WspError as error:
            assert flushed == 0 and "nothing to recover" in str(error)
            continue
        assert flushed <= results[offset].commands <= flushed + 1  # Its index may be all it lacks.
        assert len(read_bag(results[offset].folder)["/wsp/verdicts"]) == results[offset].commands
        assert validate(results[offset].folder).failures == []
    writing.abandon()
    assert len(results) >= 8


def test_recover_leaves_a_whole_bag_and_mends_a_closed_one_that_was_cut(tmp_path):
    whole = wsp("recover", shutil.copytree(SAMPLE, tmp_path / "bag"), "--json").json
    assert (whole["bag"], whole["was_whole"]) == (str(tmp_path / "bag"), True)
    (file,) = (tmp_path / "bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    (tmp_path / "bag" / "review.json").write_text('{"label": "bad"}')
    cut = wsp("recover", tmp_path / "bag", "--json").json
    assert "bad" in Path(cut["bag"], "review.json").read_text()
    assert 0 < cut["commands"] < whole["commands"]
    assert wsp("replay", cut["bag"], "--json").json["identical"]


def test_a_crash_while_a_bag_is_rewritten_is_rolled_back(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / ".previous-bag")
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag" / "bag_0.mcap").write_bytes(b"half")
    assert recover(tmp_path / "bag").was_whole
    assert digest(tmp_path / "bag") == digest(SAMPLE)
    with pytest.raises(OSError), folders.replacing(tmp_path / "bag"):
        raise OSError("no space")
    assert digest(tmp_path / "bag") == digest(SAMPLE)
