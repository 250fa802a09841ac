"""A bag holds only actions, so it replays only while the robot and the scenes stay the same."""

import shutil

import pytest

from support.commands import wsp
from support.physics import MODEL, BlindWorld, expert_actions
from support.pinned import ON_RECORDING_PROCESSOR, answer, assert_unchanged, sha256, table
from support.recorded import CONTINUOUS, CRASHED, HUMANOID, RELEASE, STEPS

TASKS = ("stack_blocks_two", "stack_blocks_three", "handover_block", "put_object_cabinet")
exact = pytest.mark.skipif(
    not ON_RECORDING_PROCESSOR, reason="the recorded data is of another kind of processor"
)


@pytest.mark.parametrize("bag", [STEPS, CONTINUOUS, HUMANOID, CRASHED], ids=lambda bag: bag.name)
def test_an_old_bag_replays_bit_for_bit(bag, tmp_path):
    whole = wsp("recover", shutil.copytree(bag, tmp_path / "bag"), "--json").json["bag"]
    found = wsp("replay", whole, "--json").json
    assert_unchanged(f"replay_{bag.name}", {"ticks": found["ticks"]})
    if ON_RECORDING_PROCESSOR:
        assert (found["identical"], found["max_error"]) == (True, 0)
    else:
        assert found["max_error"] < 1e-3


@exact
def test_an_old_release_verifies_and_plays_again():
    assert_unchanged("verify_release", answer(wsp("verify", RELEASE, "--workers", 1, "--json")))


@pytest.mark.slow
@exact
def test_the_same_request_makes_the_same_release(tmp_path):
    request = ("--task", "put_object_cabinet", "--scenes", 1, "--seed", 3, "--quotas", 1)
    done = wsp("release", *request, "--no-video", "--workers", 1, "--out", tmp_path, "--json")
    assert done.json["control_hashes"] == [path.stem for path in RELEASE.glob("controls/*")]
    assert table(tmp_path) == table(RELEASE)
    assert_unchanged("release", answer(done, tmp_path))


def test_the_generated_urdf():
    assert_unchanged("urdf", sha256(MODEL.urdf.encode()))


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_places_the_same_bodies_in_the_same_order(task):
    scenes = {}
    for seed in (0, 1, 17, 49):
        objects = BlindWorld(task, seed).sample().objects
        scenes[seed] = [[item.name, *item.pose.as_list()] for item in objects]
    assert_unchanged(f"scenes_{task}", scenes)


@exact
@pytest.mark.parametrize("task", TASKS)
def test_the_experts_rows(task):
    rows = {seed: expert_actions(task, seed) for seed in (0, 1)}
    assert_unchanged(f"expert_{task}", {seed: sha256(r.tobytes()) for seed, r in rows.items()})
