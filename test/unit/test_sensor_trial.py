"""The planter and the trial behind the published rates, on the bags in test/data."""

import numpy as np
import pytest

from support.bags import read_bag, stamp_ns
from support.faults import Fault, Noise, SoundTake
from support.recorded import STEPS
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.records import Pose

HEAD, LEFT = (f"/{name}_camera/image_raw/compressed" for name in ("head", "left"))


@pytest.fixture(scope="module")
def sound():
    return SoundTake(STEPS)


def changed_topics(sound, planted):
    pairs = list(zip(sound.stored, planted.stored(), strict=True))
    assert all(old[:2] == new[:2] for old, new in pairs)
    return {old[0].name for old, new in pairs if old[2] != new[2]}


@pytest.mark.parametrize(
    ("fault", "sources"),
    [
        (Fault("frozen", ("head_camera",), 0.3, 0.6), [0, 1, 2, 3, 3, 3, 3, 7, 8, 9, 10, 11, 12]),
        (Fault("shifted", ("head_camera",), size=0.2), [2, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
        (Fault("shifted", ("head_camera",), 0.8, size=-0.2), [*range(8), 10, 11, 12, 11, 10]),
    ],
)
def test_a_camera_shows_other_frames_under_its_own_stamps(sound, tmp_path, fault, sources):
    planted = sound.plant(fault)
    old, new = (read_bag(bag)[HEAD] for bag in (STEPS, planted.write(tmp_path / "bag")))
    assert [bytes(image.data) for image in new] == [bytes(old[at].data) for at in sources]
    assert list(map(stamp_ns, new)) == list(map(stamp_ns, old))
    assert changed_topics(sound, planted) == {HEAD}


def test_a_wrong_joint_is_alone_or_agrees_with_all_that_follows_from_it(sound, tmp_path):
    span = ("offset", ("left_joint_1",), 0.2, 0.7, 0.3)
    assert changed_topics(sound, sound.plant(Fault(*span))) == {"/joint_states"}

    planted = sound.plant(Fault(*span, derived=True), Noise())
    assert planted.differs_s == 0.52 and "/wsp/verdicts" not in changed_topics(sound, planted)
    found = read_bag(planted.write(tmp_path / "bag"))
    tree = TransformTree(found["/robot_description"][0].data)
    for state, tool in zip(found["/joint_states"][::5], found["/wsp/left/tool_pose"], strict=True):
        links = tree.fixed() + tree.moving(dict(zip(state.name, state.position, strict=True)))
        expected_m = chain_to("left_tool", links).xyz_m
        assert np.allclose(Pose.model_validate(tool.pose).xyz_m, expected_m, atol=1e-5)


@pytest.mark.parametrize(("after_fault", "pictures"), [(False, 1), (True, 13)])
def test_only_noise_after_a_freeze_tells_its_pictures_apart(sound, after_fault, pictures):
    planted = sound.plant(Fault("frozen", ("left_camera",)), Noise(after_fault=after_fault))
    images = [message.decode() for message in planted.bag().messages(LEFT[1:])]
    assert len({bytes(image.data) for image in images}) == pictures
