"""A policy in a session: what it sees, what it may do, and what happens when it fails."""

import json
from fractions import Fraction

import msgpack
import numpy as np
import pytest
from PIL import Image

import wsp
from support import commands, policies, stacking
from support.policies import PLAYED, POSES, STATE, Sway, episodes_of, provenance_of
from support.policy_servers import running, source_of, stand_in
from support.task_files import write_task
from wsp.backends import open_backend
from wsp.settings.configuration import resolve
from wsp_data.bags.rollouts import rollout_of
from wsp_data.bags.take import load_take

TASK = "stack_blocks_two"
SMALL = {"head_camera_size": "64x48", "wrist_camera_size": "32x24"}
HEAD = SMALL | {"cameras": "head_camera"}


def roll_out(folder, policy, task=TASK, seed=0, **settings):
    """The trial as its bag shows it, and its actions at 50 Hz."""
    policy = policy if ":" in policy else f"support.policies:{policy}"
    given = {"policy_max_seconds": 1, "bag_root": folder / "rollouts"} | HEAD | settings
    with wsp.Session(task, seed=seed, policy=policy, **given) as session:
        try:
            session.run_policy()
        except wsp.WspError as error:
            assert str(error) in session.pacer.driver.cause
        take = load_take(session.finish())
    return rollout_of(take), np.array([take.info.robot.to_action(t) for _, t, _ in take.samples()])


@pytest.mark.parametrize(
    ("fps", "convention"), [("10", "measured"), ("25", "next_target"), ("50/3", "measured")]
)
def test_a_policy_sees_the_rows_of_an_export(tmp_path, fps, convention):
    policies.watcher.seen.clear()
    settings = {"policy_fps": fps, "policy_convention": convention, "policy_object_poses": True}
    rollout, _ = roll_out(tmp_path, "watcher", cameras="all", policy_max_seconds=0.6, **settings)
    sampling = wsp.Sampling(fps=fps, convention=convention, object_poses=True)
    (episode,) = wsp.open(rollout.bag).episodes(sampling)
    expected = {STATE: episode.state, POSES: episode.extras[POSES][1]}
    expected = {key: rows.astype(np.float32) for key, rows in expected.items()}
    expected |= {f"observation.images.{n}": list(f()) for n, f in episode.cameras.items()}
    seen = policies.watcher.seen
    assert len(seen) == len(episode.state) == Fraction(fps) * Fraction("0.6")
    assert all(row.keys() == {*expected, "prompt"} and len(row) == 6 for row in seen)
    assert seen[0]["prompt"] == episode.instruction
    for key, rows in expected.items():
        np.testing.assert_array_equal([row[key] for row in seen], rows, strict=True, err_msg=key)


def test_a_rollout_is_an_ordinary_take_that_names_its_policy(tmp_path):
    rollout, _ = roll_out(tmp_path, "Sway")
    assert (rollout.seconds, rollout.samples, len(rollout.inference_s)) == (1, 50, 2)
    assert wsp.open(rollout.bag).replay()["identical"] and wsp.validate(rollout.bag).passed
    wsp.export(rollout.bag, tmp_path / "out")
    said = provenance_of(tmp_path / "out")
    assert (said["source_type"], said["policy"]["name"]) == ("policy_checkpoint", rollout.policy)
    assert not episodes_of(tmp_path / "out")[0]["intervention"].any()
    with pytest.raises(wsp.WspError, match="policy_checkpoint, not human"):
        wsp.export(rollout.bag, tmp_path / "task3", format="task3")


@pytest.mark.slow
@pytest.mark.parametrize("task", [TASK, "handover_block"])
def test_playing_an_experts_export_back_succeeds(tmp_path, monkeypatch, episode_root, task):
    backend = open_backend(resolve(None, {"episode_root": episode_root}))
    video = backend.reference(f"{task}__0").video
    wsp.export(video.parents[1] / "data/episode0.hdf5", tmp_path / "out", fps=10)
    monkeypatch.setenv(PLAYED, str(tmp_path / "out"))
    rollout, _ = roll_out(tmp_path, "Playback", task, policy_max_seconds=15)
    assert (rollout.solved, rollout.guards, rollout.success_s) == (True, {}, rollout.seconds)


@pytest.mark.slow
@pytest.mark.parametrize("guard_steps", [False, True])
def test_playing_steps_back_succeeds_under_the_guards_that_they_had(
    tmp_path, monkeypatch, guard_steps
):
    with wsp.Session(TASK, bag_root=tmp_path, guard_steps=guard_steps, **HEAD) as session:
        stacking.stack_green_on_red(
            lambda *step: session.step("left", *step),
            lambda: session.state.arm("left").tool_pose.xyz_m,
            lambda role: next(o.pose.xyz_m for o in session.state.objects if o.role == role),
        )
        assert session.state.success
        wsp.export(session.finish(), out := tmp_path / "out")
    monkeypatch.setenv(PLAYED, str(out))
    settings = {"guard_steps": guard_steps, "policy_dataset": out, "policy_max_seconds": 30}
    assert roll_out(tmp_path, "Playback", head_camera_size="auto", **settings)[0].solved


def test_guards_slow_a_wild_policy_and_are_counted(tmp_path):
    rollout, actions = roll_out(tmp_path, "lunges")
    joint = wsp.open(rollout.bag).take.info.robot.arms[0].joints[0]
    assert np.abs(np.diff(actions[:, 0])).max() <= joint.max_speed_rad_s * 0.02 + 2e-5
    assert actions[:, 0].max() <= joint.upper_rad and rollout.guards["joint limit"] > 0
    rollout, actions = roll_out(tmp_path, "lunges", guard_steps=True)
    assert np.abs(np.diff(actions[:, 0], 2)).max() <= 25 * 0.02**2 + 1e-9
    assert rollout.guards["tool speed"] > 0


@pytest.mark.parametrize(
    ("policy", "words", "moved_s"),
    [
        ("NotFinite", "not all finite", 0.5),
        ("TooNarrow", "shape (5, 13): send rows x 14", 0.5),
        ("Raises", "RuntimeError: out of memory, in policies.py, line ", 0.5),
        ("Hangs", "not answered in 0.3 s", 0.5),
        ("in_degrees", "radians, not degrees", 0.0),
    ],
)
def test_a_fault_holds_the_arms_and_keeps_the_take(tmp_path, policy, words, moved_s):
    rollout, actions = roll_out(tmp_path, policy, policy_timeout=0.3 if policy == "Hangs" else 30)
    assert words in rollout.error and rollout.samples == moved_s * 50
    assert not np.ptp(actions[rollout.samples :], axis=0).any()
    assert np.ptp(actions[:, 0]) > moved_s / 5 - 1e-9 and wsp.validate(rollout.bag).passed
    assert wsp.open(rollout.bag).summary().source_type == "policy_checkpoint"


class Breaks(Sway):
    def __init__(self, fault):
        self._fault = fault

    def infer(self, observation):
        if self._row and isinstance(self._fault, Exception):
            raise self._fault
        return self._fault if self._row else super().infer(observation)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("Traceback:\n  somewhere\nKeyError: 'state'\n", "its server failed (KeyError: 'state')"),
        (ConnectionAbortedError(), "its server has gone"),
        (None, "not answered in 1 s"),
        (b"\xc1", "unreadable"),
        (msgpack.packb({"action": [1]}), "has action, but no actions"),
    ],
)
def test_a_servers_fault_ends_the_rollout(tmp_path, fault, words):
    with stand_in(lambda: Breaks(fault)) as address:
        rollout, _ = roll_out(tmp_path, address, policy_timeout=1 if fault is None else 30)
    assert words in rollout.error and rollout.samples == 25


def test_a_server_that_says_it_has_another_rate_moves_nothing(tmp_path):
    with stand_in(Sway, {"fps": 30}) as address:
        rollout, actions = roll_out(tmp_path, address)
    assert "has 30 fps, not 10" in rollout.error and not np.ptp(actions, axis=0).any()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"policy_fps": 25}, "has 10 fps, not 25"),
        ({"embodiment": "panda"}, "is of widowx_ai_pair, not panda"),
        ({"head_camera_size": "96x64"}, "head_camera at 64x48, but here it is 96x64"),
        ({"policy_convention": "next_target"}, "has the convention measured"),
        ({"policy_layout": "droid"}, "needs arms of 7 joints"),
        ({"names": True}, "shoulder_pan.pos.* in action, but here it is left_joint_0"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_before_a_take_opens(tmp_path, settings, words):
    wsp.export(roll_out(tmp_path, "Sway", policy_max_seconds=0.2)[0].bag, out := tmp_path / "out")
    if settings.pop("names", False):
        info = json.loads((out / "meta/info.json").read_text())
        info["features"]["action"]["names"][0] = "shoulder_pan.pos"
        (out / "meta/info.json").write_text(json.dumps(info))
    with pytest.raises(wsp.WspError, match=words):
        wsp.Session(TASK, policy="caller", policy_dataset=out, bag_root=tmp_path / "b", **settings)
    assert not list(tmp_path.glob("b/*"))


class Fixed:
    """Gives the same actions each time, and keeps what it was shown."""

    def __init__(self, actions):
        self.actions, self.seen = actions, []

    def reset(self):
        pass

    def infer(self, observation):
        self.seen.append(observation)
        return self.actions(observation)


def test_the_aloha_layout(tmp_path):
    policy = Fixed(lambda seen: np.tile(seen["state"], (50, 1)))
    with stand_in(lambda: policy) as address:
        roll_out(tmp_path, address, cameras="all", policy_layout="aloha")
    seen, _ = policy.seen
    assert seen.keys() == {"state", "images", "prompt"}
    assert list(seen["images"]) == ["cam_high", "cam_left_wrist", "cam_right_wrist"]
    head = seen["images"]["cam_high"]
    assert (head.shape, head.dtype, seen["state"].shape) == ((3, 224, 224), np.uint8, (14,))
    assert head.any(axis=(0, 2)).tolist() == [False] * 28 + [True] * 168 + [False] * 28


def test_the_droid_layout_has_velocities_and_a_gripper_that_shuts_at_1(tmp_path):
    policy = Fixed(lambda _: np.tile([5, -0.3, 0, 0, 0, 0, 0, 0.6], (15, 1)))
    settings = {"embodiment": "panda", "cameras": "all", "policy_layout": "droid"}
    with stand_in(lambda: policy) as address:
        _, actions = roll_out(tmp_path, address, **settings)
    assert actions[-1, :2] - actions[0, :2] == pytest.approx([1, -0.3], abs=0.02)
    first, second = policy.seen
    assert actions[-1, 7] == 0 and second["observation/gripper_position"][0] > 0.9
    assert first["observation/joint_position"].shape == (7,)
    for camera in ("exterior_image_1", "wrist_image"):
        assert first[f"observation/{camera}_left"].shape == (224, 224, 3)


def _lifts(seen):
    """In XPolicyLab's layout: the left arm by its tool's pose, and the right by its joints."""
    step = {key: value for key, value in seen["state"].items() if key != "left_arm_joint_state"}
    step["right_arm_joint_state"] = step["right_arm_joint_state"] + np.eye(6)[0] * 0.1
    return [
        step | {"left_ee_pose": step["left_ee_pose"] + np.eye(7)[2] * 0.002 * n}
        for n in range(1, 11)
    ]


def _check_lifted(rollout, seen):
    (first, *_, last), error = wsp.open(rollout.bag).take.results, rollout.error
    (left, right), (lifted, turned) = first.before.arms, last.after.arms
    assert not error and lifted.tool_pose.xyz_m[2] - left.tool_pose.xyz_m[2] > 0.018
    assert turned.joint_targets_rad[0] - right.joint_targets_rad[0] == pytest.approx(0.1, abs=1e-3)
    assert seen["vision"]["cam_head"]["color"].shape == (48, 64, 3)
    assert (seen["additional_info"], len(seen["state"])) == ({"frequency": 10}, 6)


def test_the_xpolicylab_layout(tmp_path, monkeypatch):
    monkeypatch.setattr(policies, "lifts", policy := Fixed(_lifts), raising=False)
    _check_lifted(roll_out(tmp_path, "lifts", policy_layout="xpolicylab")[0], policy.seen[0])


def test_against_xpolicylabs_own_server(tmp_path):
    with source_of("XPOLICYLAB_SOURCE", "."):
        from client_server.ws.model_server import PolicyServer, PolicyServerConfig

    def serve_on(port):
        return PolicyServer(policy, PolicyServerConfig("127.0.0.1", port)).serve_forever()

    policy = Fixed(_lifts)
    with running(serve_on) as port:
        _check_lifted(roll_out(tmp_path, f"xpolicylab://127.0.0.1:{port}")[0], policy.seen[0])
        assert (
            "speaks first"
            in roll_out(tmp_path, f"ws://127.0.0.1:{port}", policy_timeout=1)[0].error
        )
        policy.actions = lambda _: 1 / 0
        rollout, _ = roll_out(tmp_path, f"xpolicylab://127.0.0.1:{port}")
    assert "infer_failed: division by zero" in rollout.error


def test_against_openpis_own_server(tmp_path):
    with source_of("OPENPI_SOURCE", "src", "packages/openpi-client/src"):
        from openpi.serving.websocket_policy_server import WebsocketPolicyServer
        from openpi_client.image_tools import resize_with_pad

    policy = Fixed(lambda seen: {"actions": np.tile(seen["state"] + 0.01, (50, 1))})
    with running(lambda port: WebsocketPolicyServer(policy, "127.0.0.1", port).run()) as port:
        address, settings = f"ws://127.0.0.1:{port}", {"policy_layout": "aloha", "policy_fps": 10}
        rollout, actions = roll_out(tmp_path, address, **settings)
        assert "KeyError: 'state'" in roll_out(tmp_path, address)[0].error
        assert "use ws://" in roll_out(tmp_path, f"xpolicylab://127.0.0.1:{port}")[0].error
    assert not rollout.error and actions[-1] - actions[0] == pytest.approx([0.01] * 14, abs=2e-3)
    frame = next(wsp.open(rollout.bag).take.frames("head_camera", 25))
    theirs = resize_with_pad(frame, 224, 224, Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(policy.seen[0]["images"]["cam_high"], theirs.transpose(2, 0, 1))


def test_an_evaluation_goes_on_only_with_the_same_task_file_and_limits(tmp_path, caplog):
    def evaluate(*changes, **settings):
        task, given = write_task(tmp_path, *changes), HEAD | {"policy_max_seconds": 0.1} | settings
        return wsp.evaluate("support.policies:Sway", task, tmp_path / "out", episodes=1, **given)

    evaluate()
    assert [rollout.seed for rollout in evaluate(seed=1).rollouts] == [1]
    assert "earlier run" not in caplog.text
    evaluate()
    assert "1 of the 1 scenes are kept from an earlier run" in caplog.text
    with pytest.raises(wsp.WspError, match="before the task's file or meshes changed"):
        evaluate("radius_m: 0.05", "radius_m: 0.08")
    (limits := tmp_path / "limits.yaml").write_text("table_clearance_m: 0.031")
    with pytest.raises(wsp.WspError, match=r"has the limit table_clearance_m .*, not 0\.031"):
        evaluate(guard_config=limits)
    assert len(list(tmp_path.glob("out/two_blocks__*"))) == 2
    (tmp_path / "out").rename(tmp_path / "before")
    evaluate("height_m: 0.01", "height_m: 0.02")
    compared = commands.wsp("report", tmp_path / "before", tmp_path / "out", "--workers", 1)
    assert compared.returncode == 2 and "different versions of the task" in compared.stderr


def test_a_module_that_exits_as_it_is_imported_is_named(tmp_path, monkeypatch):
    (tmp_path / "leaves.py").write_text("import sys\nsys.exit(0)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(wsp.WspError, match=r"SystemExit: 0, in leaves\.py, line 2"):
        wsp.evaluate("leaves:policy", TASK, tmp_path / "out", episodes=1, **HEAD)
