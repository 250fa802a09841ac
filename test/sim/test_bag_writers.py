"""One contract for both writers."""

import shutil

import pytest
import yaml
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from wsp_msgs import msg

from support.bags import read_bag
from support.writers import WRITERS
from wsp.recording import messages
from wsp.recording.bag_writers import choose_writer
from wsp.recording.interfaces import bag_topic
from wsp_core.records import ObjectState, Pose
from wsp_core.streams import StreamSpec
from wsp_data.bags.reader import Bag

QUARTER_TURN = Pose(xyz_m=(1, 2, 3), quat_wxyz=(0.5**0.5, 0, 0, 0.5**0.5))
START_NS = 1_800_000_000 * 10**9


@pytest.fixture(params=WRITERS)
def writer(request, tmp_path):
    name, make = choose_writer(request.param)
    assert name == request.param
    writer = make(tmp_path / "take")
    writer.add_topic(bag_topic(StreamSpec("wsp/take", "wsp_msgs/msg/Take", latched=True)))
    writer.add_topic(bag_topic(StreamSpec("wsp/scene_state", "wsp_msgs/msg/SceneState")))
    writer.add_topic(bag_topic(StreamSpec("wsp/verdicts", "wsp_msgs/msg/Verdict")))
    writer.write("/wsp/take", START_NS, serialize_message(msg.Take(take_id="é")))
    still = {"linear_velocity_m_s": (0, 0, 0), "angular_velocity_rad_s": (0, 0, 0)}
    # With a last array that is empty, rclpy's serialize_message would add four stray bytes.
    state = ObjectState(role="a", name="b", pose=QUARTER_TURN, joint_positions=[0.5], **still)
    item = messages.to_message(state)
    for tick in range(0, 50, 5):
        cdr = serialize_message(msg.SceneState(tick=tick, objects=[item]))
        writer.write("/wsp/scene_state", START_NS + tick * 4_000_000, cdr)
    return writer


def test_a_closed_bag_is_a_self_contained_rosbag2(writer, tmp_path):
    writer.close()
    folder = tmp_path / "take"
    assert sorted(path.name for path in folder.iterdir()) == ["metadata.yaml", "take_0.mcap"]

    found = read_bag(folder)
    assert [message.tick for message in found["/wsp/scene_state"]] == list(range(0, 50, 5))
    q = found["/wsp/scene_state"][0].objects[0].pose.orientation
    assert (q.x, q.y, q.z, q.w) == pytest.approx((0, 0, 0.707, 0.707), abs=1e-3)

    info = yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (info["version"], info["storage_identifier"], info["message_count"]) == (9, "mcap", 11)
    assert info["starting_time"]["nanoseconds_since_epoch"] == START_NS
    assert info["duration"]["nanoseconds"] == 180_000_000
    listed = {
        t["topic_metadata"]["name"]: t["topic_metadata"] for t in info["topics_with_message_count"]
    }
    durability = {name: t["offered_qos_profiles"][0]["durability"] for name, t in listed.items()}
    assert durability == {
        "/wsp/take": "transient_local",
        "/wsp/scene_state": "volatile",
        "/wsp/verdicts": "volatile",
    }
    with AnyReader([folder]) as reader:
        scene = listed["/wsp/scene_state"]
        assert scene["type_description_hash"] == reader.typestore.hash_rihs01(scene["type"])

    assert Bag(folder).last("wsp/take").take_id == "é"
    ours = ObjectState.model_validate(Bag(folder).last("wsp/scene_state").objects[0])
    assert ours.pose.as_list() == pytest.approx([1, 2, 3, 0.707, 0, 0, 0.707], abs=1e-3)


def test_what_was_flushed_is_readable_without_closing(writer, tmp_path):
    writer.flush()
    crashed = Bag(shutil.copytree(tmp_path / "take", tmp_path / "copy"))
    assert len(list(crashed.messages())) == 11
    assert (Bag(tmp_path / "take").in_use(), crashed.in_use()) == (True, False)
    writer.close()
    assert not Bag(tmp_path / "take").in_use()
