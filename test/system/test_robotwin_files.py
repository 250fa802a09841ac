"""A RoboTwin checkout's episodes, annotations and settings, whole and broken."""

import json
import shutil

import av
import h5py
import numpy as np
import pytest

from support import commands, robotwin
from support.physics import Rig
from support.product import EPISODE, shared, wsp
from wsp.settings.configuration import resolve
from wsp.workflows.doctor.robotwin import check_checkout
from wsp_core.errors import WspError
from wsp_data.episodes.hdf5 import open_episode

DATA = "data/stack_blocks_two/pair_clean"


@pytest.fixture
def root(checkout, tmp_path):
    return shutil.copytree(checkout, tmp_path / "RoboTwin é")


def first_frame(video):
    with av.open(str(video)) as container:
        return next(container.decode(video=0)).to_ndarray(format="rgb24")


def reddish(rgb):
    return (rgb[..., 0] > 140) & (rgb[..., 1:].max(axis=2) < 90)


def test_a_missing_annotation_is_generated_in_the_contracts_format(root):
    backend = robotwin.backend(root)
    path, created = backend.annotate(backend.reference(EPISODE))
    assert (path, created) == (str(root / "annotations" / f"{EPISODE}.json"), True)
    document = json.loads((root / path).read_text())
    with h5py.File(root / DATA / "data/episode0.hdf5") as file:
        rows = file["joint_action/vector"][:].astype(np.float32).tolist()
    assert document == {
        "format_version": 1,
        "episode_id": EPISODE,
        "task": "stack_blocks_two",
        "source_episode_index": 0,
        "texts": [robotwin.INSTRUCTION],
        "videos": [
            {"camera": "head_camera", "video_path": str(root / DATA / "video/episode0.mp4")}
        ],
        **dict.fromkeys(("robotwin_action", "action.joint_position", "action"), rows),
    }
    assert backend.annotate(backend.reference(EPISODE)) == (path, False)
    assert [item.name for item in (root / "annotations").iterdir()] == [f"{EPISODE}.json"]


def test_an_existing_annotation_chooses_the_scene_the_words_and_the_rows(root):
    backend = robotwin.backend(root)
    row = backend.reference(EPISODE).actions[5].tolist()
    document = {"task": "sort_beads", "source_episode_index": 0, "texts": ["Mine."]}
    document |= {"robotwin_action": [], "action": [row]}
    robotwin.write(root / "annotations" / f"{EPISODE}.json", json.dumps(document))
    rig = Rig(backend=backend)
    assert (rig.info.episode.episode_id, rig.info.episode.instruction) == (EPISODE, "Mine.")
    assert rig.now.action == pytest.approx(row)
    # No table names these objects, and this task cannot judge itself.
    assert [item.role for item in rig.now.objects] == ["beads1", "beads2"]
    assert rig.now.objects[0].pose.xyz_m[1] == pytest.approx(
        np.random.RandomState(robotwin.SEED).uniform(0.1, 0.2), abs=1e-4
    )
    assert rig.now.outcome is None


def test_files_saved_on_windows_give_the_same_episode(root):
    backend = robotwin.backend(root)
    clean = backend.reference(EPISODE)
    backend.annotate(clean)
    for path in (*root.rglob("*.yml"), *root.rglob("seed.txt"), *(root / DATA).rglob("*.json")):
        text = path.read_text().replace("save_path", "Save_Path").replace('"seen"', '"Seen"')
        path.write_text(f"\n{text}\n\n", "utf-8-sig", newline="\r\n")
    for path in (root / "annotations").iterdir():
        path.write_text(path.read_text(), "utf-16", newline="\r\n")
    for folder in ("annotations", "none"):
        backend = robotwin.backend(root, "Pair_Clean", annotation_root=root / folder)
        source = backend.reference(EPISODE.upper())
        assert source.episode == clean.episode
        np.testing.assert_array_equal(source.actions, clean.actions)


@pytest.mark.parametrize("newer", [False, True])
def test_without_a_video_one_is_made_in_true_colours(tmp_path, monkeypatch, newer):
    root = robotwin.build_checkout(tmp_path / "twin", newer=newer)
    shutil.rmtree(root / DATA / "video", ignore_errors=True)
    backend = robotwin.backend(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    source = backend.reference(EPISODE)
    assert reddish(first_frame(source.video))[24, 32]
    assert source.episode.video_fps == pytest.approx(50 / 3)


def test_listing_opens_no_episode_file(root, monkeypatch):
    for index in range(2, 3000):
        (root / DATA / f"data/episode{index}.hdf5").touch()
    backend = robotwin.backend(root)
    monkeypatch.setattr(h5py, "File", None)
    listed = {task.task: [e.index for e in task.episodes] for task in backend.tasks(details=False)}
    assert listed == {"sort_beads": [0], "stack_blocks_two": list(range(3000))}


def test_robotwins_own_episode_is_listed_annotated_and_in_true_colours(root):
    folder = shared("robotwin/data/stack_blocks_two/demo_clean")
    shutil.copytree(folder, root / "data/stack_blocks_two/demo_clean")
    shutil.copy(root / "task_config/pair_clean.yml", root / "task_config/demo_clean.yml")
    backend = robotwin.backend(root, "demo_clean")
    ((episode,),) = [task.episodes for task in backend.tasks(details=True)]
    assert (episode.details.rows, episode.details.video_fps) == (275, 30)
    source = backend.reference(EPISODE)
    annotation = json.loads((root / backend.annotate(source)[0]).read_text())
    instructions = json.loads((folder / "instructions/episode0.json").read_text())
    assert annotation["texts"] == instructions["seen"][:1]
    assert np.shape(annotation["action"]) == (275, 14)

    with open_episode(folder / "data/episode0.hdf5") as file:
        stored, shown = (
            reddish(next(file.frames("head_camera"))),
            reddish(first_frame(source.video)),
        )
    assert (stored & shown).sum() > 0.8 * shown.sum() > 100

    summary = commands.wsp("inspect", folder / "data/episode0.hdf5", "--json").json
    assert (summary["frames"], summary["repeated_rows"], summary["problems"]) == (275, 44, [])


def test_inspect_names_a_video_of_another_length(root):
    shutil.copy(
        root / "data/stack_blocks_two/seven_clean/video/episode0.mp4", root / DATA / "video"
    )
    done = commands.wsp("inspect", root / DATA / "data/episode0.hdf5")
    assert done.returncode == 1
    assert "the video has 31 frames for 149 rows" in done.stdout


def truncate(root):
    path = root / DATA / "data/episode0.hdf5"
    path.write_bytes(path.read_bytes()[:5000])


def remove(relative):
    return lambda root: (root / relative).unlink()


def narrow(root):
    robotwin.write_episode(root / DATA, 0, np.zeros((5, 12)))


BROKEN = {
    "root": (remove("envs/_base_task.py"), "give a RoboTwin checkout"),
    "config": (remove("task_config/pair_clean.yml"), "unknown task config 'pair_clean'"),
    "model": (remove("assets/embodiments/pair/robot.urdf"), "download RoboTwin's assets"),
    "objects": (remove("assets/objects/layouts.json"), "download RoboTwin's assets"),
    "seeds": (remove(f"{DATA}/seed.txt"), "seed.txt is missing"),
    "unstable": (lambda root: robotwin.write(root / DATA / "seed.txt", "13 7"), "seed unstable"),
    "truncated": (truncate, "truncated or damaged"),
    "columns": (narrow, "has 12 action columns, but the embodiment has 14"),
    "folder": (lambda root: (root / "annotations").touch(), "--annotation-root"),
    "library": (
        lambda root: robotwin.write(root / "envs/_base_task.py", "import torch_of_theirs"),
        "--robotwin-python",
    ),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_fault_gets_one_clear_line_and_the_doctor_finds_it_in_advance(root, fault):
    spoil, words = BROKEN[fault]
    spoil(root)
    with pytest.raises(WspError, match=words) as error:
        Rig(backend=robotwin.backend(root))
    assert "\n" not in str(error.value)

    values = {"robotwin_root": root, "task_config": "pair_clean", "episode_id": EPISODE}
    values["annotation_root"] = root / "annotations"
    first = next(check for check in check_checkout(resolve(None, values)) if not check.ok)
    assert words in first.detail


def test_the_doctor_passes_a_sound_checkout_and_changes_nothing_in_it(root):
    before = sorted(root.rglob("*"))
    flags = ("--robotwin-root", root, "--task-config", "seven_clean", "--port", 0)
    done = wsp("doctor", *flags, cwd=root)
    assert done.returncode == 0, done.stdout
    assert "3 can be read" in done.stdout and "runs on seven+seven" in done.stdout
    assert sorted(root.rglob("*")) == before


def test_the_configs_save_freq_sets_the_rate_of_exports_and_of_the_replay(root):
    config, episode = root / "task_config/pair_clean.yml", root / DATA / "data/episode0.hdf5"
    assert "assumed to be 50/3 a second" in commands.wsp("inspect", episode, "--json").json["note"]
    config.write_text(f"{config.read_text()}save_freq: 5\n")
    found = commands.wsp("inspect", episode, "--json").json
    assert found["nominal_fps"] == 50 and "note" not in found
    done = commands.wsp("export", "lerobot", episode, "--out", root / "out", "--json").json
    info = json.loads((root / "out/meta/info.json").read_text())
    assert (info["fps"], info["total_frames"], done["warnings"]) == (50, found["frames"] - 1, [])
    default = resolve(None, {}).prefix_replay_steps_per_action
    rig = Rig(backend=robotwin.backend(root), prefix_replay_steps_per_action=default)
    assert rig.info.settings.prefix_replay_steps_per_action == 5

    config.write_text(config.read_text().replace("save_freq: 5", "save_freq: 0"))
    assert "save_freq cannot be 0" in commands.wsp("inspect", episode).stderr


def test_a_gpu_that_crashes_on_ray_tracing_gets_shadows(root, monkeypatch, caplog):
    monkeypatch.setattr("wsp.backends.robotwin.is_software", lambda device: False)
    with (root / "envs/__init__.py").open("a") as file:
        file.write("import os\nsapien.render.set_camera_shader_dir = lambda name: os.abort()\n")
    assert robotwin.backend(root, render_preset="auto").renderer.startswith("raster (shadows)")
    assert "a ray-traced test frame failed" in caplog.text and "SIGABRT" in caplog.text
