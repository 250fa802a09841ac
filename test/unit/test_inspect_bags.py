"""`wsp inspect` on bags that rosbag2 and rosbags wrote."""

import shutil

import pytest
import zstandard
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from support.bags import read_bag
from support.commands import wsp
from support.product import ROOT, digest, shared
from wsp_data.bags.recovery import recover
from wsp_data.bags.summary import summarise_bag

COUNTS = {"wbag": 6074, "talker": 20, "cdr_test": 7}


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_rosbag2s_own_bags_whole_compressed_and_without_metadata(storage, name, tmp_path):
    folder = shutil.copytree(shared(f"rosbag2/{storage}/{name}"), tmp_path / "bag é")
    before, summary = digest(folder), summarise_bag(folder)
    assert (summary["messages"], summary["storage"], summary["problems"]) == (
        COUNTS[name],
        storage,
        [],
    )
    assert digest(folder) == before

    (folder / "metadata.yaml").unlink()
    for path in list(folder.iterdir()):
        path.with_name(f"{path.name}.zstd").write_bytes(zstandard.compress(path.read_bytes()))
        path.unlink()
    bare = summarise_bag(folder)
    assert bare["topics"] == summary["topics"]
    assert bare["problems"] == ["metadata.yaml is missing: run wsp recover"]
    assert summarise_bag(recover(folder).folder)["topics"] == summary["topics"]


def test_an_empty_bag():
    done = wsp("inspect", shared("rosbag2/empty_bag"), "--json")
    assert (done.returncode, done.json["messages"], done.json["duration_s"]) == (0, 0, 0)


@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag_is_counted_and_its_messages_come_out_plain(tmp_path, mode):
    store = get_typestore(Stores.ROS2_JAZZY)
    writer = Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin.SQLITE3)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        topic = writer.add_connection("/words", "std_msgs/msg/String", typestore=store)
        for n in range(3):
            message = store.types[topic.msgtype](f"word {n}")
            writer.write(topic, n * 10**9, store.serialize_cdr(message, topic.msgtype))
    summary = summarise_bag(tmp_path / "bag")
    assert (summary["messages"], summary["duration_s"], summary["problems"]) == (3, 2, [])
    (tmp_path / "bag" / "metadata.yaml").unlink()
    assert read_bag(recover(tmp_path / "bag").folder)["/words"][2].data == "word 2"


def test_counts_are_as_found_when_a_file_is_missing_or_cut(tmp_path):
    folder = shutil.copytree(shared("rosbag2/mcap/wbag"), tmp_path / "bag")
    (folder / "wbag_1.mcap").unlink()
    (folder / "wbag_2.mcap").write_bytes((folder / "wbag_2.mcap").read_bytes()[:300])
    done = wsp("inspect", folder, "--json")
    assert done.returncode == 1 and 2000 < done.json["messages"] < 5000
    assert "wbag_2.mcap is cut short" in done.json["problems"][0]
    assert "wbag_1.mcap is listed" in done.json["problems"][1]


def test_a_take_is_summarised():
    summary = summarise_bag(ROOT / "bags" / "sample")
    assert (summary["success"], summary["source_type"], summary["problems"]) == (
        True,
        "scripted",
        [],
    )
