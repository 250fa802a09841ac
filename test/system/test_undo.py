import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import robotwin
from support.bags import read_bag, stamp_ns
from support.physics import BlindBackend, Rig
from support.product import SMALL, Teleop, wait_until, wsp
from support.sockets import Client
from wsp_core.errors import WspError

BACKEND = BlindBackend("stack_blocks_two", 0)


def final_state(rig, names):
    for name in names:
        rig.do("left", name)
    return rig.do("left", "lift").after, rig.samples[-1][2]


@settings(max_examples=12)
@given(st.lists(st.sampled_from(["undo", "undo", "slice", "right", "lift", "open"]), max_size=8))
def test_any_mix_of_commands_and_undos_equals_the_commands_that_stand(actions):
    rig, standing = Rig(frame=7, backend=BACKEND), []  # It holds a block, and may drop it.
    for action in actions:
        if action == "slice":
            rig.take.catch_up(0.003)
        elif action != "undo":
            if not rig.do("left", action).refusal:
                standing.append(action)
        elif standing:
            rig.take.undo()
            standing.pop()
        else:
            with pytest.raises(WspError, match="nothing to undo"):
                rig.take.last_checkpoint()
    assert final_state(rig, []) == final_state(Rig(frame=7, backend=BACKEND), standing)
    assert "fail" not in {verdict.status for verdict in rig.verdicts}


def test_undo_is_exact_in_robotwin_too(checkout, tmp_path):
    backend = robotwin.backend(checkout, annotation_root=tmp_path)
    build = backend.build

    def blind(*arguments):
        world = build(*arguments)
        world.render = lambda camera: None
        return world

    backend.build = blind
    rig = Rig(frame=7, backend=backend)
    held = rig.do("left", "lift").after
    assert rig.do("left", "open", 4).after.arm("left").holding == ""
    rig.take.undo()
    assert rig.shown == [held]
    assert final_state(rig, []) == final_state(Rig(frame=7, backend=backend), ["lift"])


def test_the_picture_returns_and_the_bag_is_one_clean_timeline(tmp_path, episode_root):
    flags = (*SMALL, "--frame-id", 7, "--allow-scripted")
    with Teleop(tmp_path, episode_root, *flags) as teleop, Client(teleop.url) as client:
        assert "nothing to undo" in client.ask("undo", "error")["message"]
        client.do("left", "lift")
        held = client.picture
        client.do("left", "right")
        client.do("left", "open", scale=4)  # The block falls.
        client.ask("command", "error", command="fly")
        client.seen.clear()
        assert [client.undo()["undos"] for _ in range(2)] == [1, 2]
        if not any(message.get("jpeg") == held for message in client.seen):
            client.until("image", lambda image: image["jpeg"] == held)

        # Typed ahead, they keep their order.
        for kind, name in [("command", "up"), ("undo", ""), ("command", "left")]:
            client.send(kind, command=name)
        client.until("trace_update", lambda update: update["command"] == "left")
        artifact = client.ask("export_trace", "artifact")
        wait_until(lambda: teleop.get("status")["state"] == "closed", "the take to end")

    trace, bag = artifact["manifest"], teleop.bag_root / artifact["take_id"]
    assert (trace["commands"], trace["undos"], artifact["valid"]) == (["lift", "left"], 3, True)
    assert trace["refused_commands"] == [] and artifact["dataset_row"]["metadata"]["undos"] == 3
    topics = read_bag(bag)
    assert [m.number for m in topics["/wsp/verdicts"]] == [1, 2] and not topics["/wsp/undos"]
    stamps = [stamp_ns(m) for m in topics["/joint_states"]]
    assert stamps == list(range(stamps[0], stamps[-1] + 1, 20_000_000))
    assert min(m.objects[0].pose.position.z for m in topics["/wsp/scene_state"][10:]) > 0.77
    end = json.loads(topics["/wsp/take"][-1].end_json)
    assert end["sent"] == {topic: len(topics[f"/{topic}"]) for topic in end["sent"]}
    assert wsp("replay", bag, "--json").json["identical"]
    assert [path.name for path in Path(bag).parent.iterdir()] == [bag.name]
