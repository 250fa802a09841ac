"""Exporting and reviewing depth, a webcam's colours, bad frames and takes that lost time."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import wsp as library
from support import datasets, images
from support.bags import rewrite_bag
from support.commands import wsp
from support.datasets import stored_depths_mm
from support.product import ROOT
from support.recorded import CONTINUOUS, ROBOT
from support.takes import label, write_take
from wsp_core.io.files import cache_folder
from wsp_data.export.evidence import compare_video
from wsp_data.export.writers import WRITERS

EYE = "observation.images.eye"
FRAMES = "/head_camera/image_raw/compressed"
DEPTHS_MM = np.random.default_rng(0).integers(0, 12000, (3, 24, 34), np.uint16)
DEPTHS_MM[:, 0, :4] = [0, 500, 4100, 65535]


def export(*sources, out, status=0):
    (mapping := out.parent / "mapping.yaml").write_text(images.MAPPING)
    flags = ("--mapping", mapping, "--fps", 10, "--workers", 1, "--out", out, "--json")
    done = wsp("export", "lerobot", *sources, *flags)
    assert done.returncode == status, done.stdout + done.stderr
    return done.json


def meta(root, name):
    return json.loads((root / "meta" / name).read_text())


def messages(notes):
    return [note["message"] for note in notes]


def depth_bag(folder, depths_mm=DEPTHS_MM, encode=images.compressed_depth):
    return images.write_camera_bag(folder, [encode(depth_mm) for depth_mm in depths_mm])


def robot_bag(folder, image, only_at=None):
    """The recorded robot's take, with this in place of its frames, or of one."""

    def edit(topic, position, message):
        if topic == FRAMES and only_at in (None, position):
            message.format, message.data = image.format, np.frombuffer(image.data, np.uint8)
        return message

    return rewrite_bag(ROBOT, folder, edit)


@pytest.mark.parametrize("encode", [images.raw_depth, images.compressed_depth])
def test_depth_is_exported_as_depth(tmp_path, encode):
    done = export(depth_bag(tmp_path / "bag", encode=encode), out=(out := tmp_path / "out"))
    assert (done["frames"], done["warnings"]) == (3, [])
    found_mm = stored_depths_mm(out, EYE)
    assert (np.abs(found_mm - DEPTHS_MM) <= 1 + 0.0006 * DEPTHS_MM).all()
    assert found_mm[0, 0, 0] == 0
    assert meta(out, "info.json")["features"][EYE]["shape"] == [24, 34, 1]
    stats = meta(out, "stats.json")[EYE]
    assert (stats["min"], stats["max"]) == ([[[0]]], [[[65535]]])
    assert stats["mean"][0][0] == pytest.approx([found_mm.mean()])
    verified = wsp("verify", out, "--json").json
    assert (verified["problems"], verified["without_source"], verified["frames"]) == ([], [], 3)
    assert wsp("inspect", out, "--json").json["problems"] == []
    assert wsp("view", out, "--publish", tmp_path / "site").returncode == 0

    moved_mm = DEPTHS_MM.copy()
    moved_mm[1, 0, 1] += 3
    video = out / f"videos/{EYE}/chunk-000/file-000.mp4"
    problems, _ = compare_video(video, 3, 10, (34, 24), list(moved_mm), is_depth=True)
    assert problems == ["differs from its source at frame 1"]


def test_a_robots_depth_is_depth_where_it_can_be_and_is_called_grey_elsewhere(tmp_path):
    bag = robot_bag(tmp_path / "bag", images.compressed_depth(np.full((16, 16), 2000, np.uint16)))
    export(bag, out=tmp_path / "out")
    found_mm = stored_depths_mm(tmp_path / "out", "observation.images.head_camera")
    assert np.abs(found_mm - 2000).max() <= 2
    (episode,) = library.open(bag).episodes(library.Sampling())
    assert next(episode.depths["head_camera"]())[0, 0] == 2000
    assert next(episode.cameras["head_camera"]())[0, 0].tolist() == [125] * 3

    flags = ("--out", tmp_path / "task3", "--allow-scripted", "--workers", 1, "--json")
    warning, _mock = messages(wsp("export", "task3", bag, *flags).json["warnings"])
    assert "head_camera is depth, which Task 3's video shows as 8-bit grey" in warning
    assert warning in next(tmp_path.glob("task3/*/teleoperation_trace.json")).read_text()
    assert wsp("view", bag, "--publish", tmp_path / "site").returncode == 0
    facts = json.loads((tmp_path / "site/episodes/0/episode.json").read_text())["facts"]
    assert facts["head_camera"] == "depth, shown black at 0 and white from 4.08 m"


def test_another_writer_is_offered_depth_with_a_warning(tmp_path, monkeypatch):
    class Writer:
        def __init__(self, out):
            self.add, self.finish = added.append, lambda: None

    added = []
    monkeypatch.setitem(WRITERS._built_in, "mine", SimpleNamespace(load=lambda: Writer))
    bag = robot_bag(tmp_path / "bag", images.compressed_depth(DEPTHS_MM[0]))
    warning, _mock = library.export(bag, tmp_path / "out", format="mine").warnings
    assert "8-bit grey unless the mine writer reads EpisodeData.depths" in warning.message
    assert next(added[0].depths["head_camera"]()).tolist() == DEPTHS_MM[0].tolist()


def test_the_older_format_leaves_depth_out_and_says_so_for_each_episode(tmp_path):
    out, flags = tmp_path / "out", ("--format", "v2.1", "--cameras", "eye")
    for number in range(2):
        done = export(depth_bag(tmp_path / f"bag{number}", DEPTHS_MM[number:]), *flags, out=out)
        (warning,) = messages(done["warnings"])
        assert "eye is left out, as it is depth" in warning
        assert meta(out, f"wsp/episode_{number:06d}.json")["provenance"]["warnings"] == [warning]
    assert EYE not in meta(out, "info.json")["features"] and not (out / "videos").exists()
    assert wsp("verify", out).returncode == 0


def test_a_dataset_that_was_begun_with_grey_depth_goes_on_so_with_a_warning(tmp_path):
    grey = images.raw("mono8", [[125] * 16] * 16, 16)
    export(images.write_camera_bag(tmp_path / "grey", [grey]), out=(out := tmp_path / "out"))
    bag = depth_bag(tmp_path / "bag", [np.full((16, 16), 2000, np.uint16)])
    assert "depth cameras" in export(bag, out=out, status=2)["errors"][0]["message"]

    evidence = meta(out, "wsp/export.json")
    del evidence["plan"]["depth_as_grey"]  # As the first release wrote it.
    (out / "meta/wsp/export.json").write_text(json.dumps(evidence))
    warning = messages(export(bag, out=out)["warnings"])[0]
    assert "this dataset was begun with it as 8-bit grey" in warning
    _, rgb = datasets.frames(out / f"videos/{EYE}/chunk-000/file-000.mp4")
    assert rgb[8, 8] == pytest.approx([125] * 3, abs=2)
    assert wsp("verify", out).returncode == 0


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (images.raw("mono8", [[0] * 18] * 16, 18), "eye changes size"),
        (images.raw_depth(np.ones((16, 16))), "mixes colour and depth"),
    ],
)
def test_a_bad_frame_in_a_webcams_bag_fails_only_that_bag(tmp_path, bad, words):
    red = images.raw("yuv422_yuy2", [[81, 90, 81, 240] * 8] * 16, 16)
    bags = [images.write_camera_bag(tmp_path / n, [red, f]) for n, f in (("a", bad), ("b", red))]
    done = export(*bags, out=tmp_path / "out", status=2)
    (error,) = done["errors"]
    assert (done["added"], error["source"]) == (1, str(bags[0])) and words in error["message"]
    found = datasets.frames(tmp_path / f"out/videos/{EYE}/chunk-000/file-000.mp4")
    assert np.abs(np.subtract(found, [255, 0, 0])).max() <= 4 and len(found) == 2


@pytest.mark.parametrize(
    "image", [images.raw("mono8", [[0]], 1), images.raw_depth(np.ones((8, 8)))]
)
def test_frames_too_small_for_video_are_refused(tmp_path, image):
    done = export(images.write_camera_bag(tmp_path / "bag", [image]), out=tmp_path / "o", status=2)
    assert "too small for video" in done["errors"][0]["message"]


def test_a_bad_frame_in_a_take_fails_only_that_take(tmp_path):
    bad = robot_bag(tmp_path / "takes/a", images.packed("jpeg", b"\xff\xd8"), only_at=0)
    (tmp_path / "takes/b").symlink_to(CONTINUOUS)
    words = "frame 0 of head_camera does not decode"
    for name, flags in (("lerobot", ("--include-invalid",)), ("task3", ("--allow-scripted",))):
        out = ("--out", tmp_path / name, "--workers", 1, "--json")
        done = wsp("export", name, bad, CONTINUOUS, *flags, *out)
        assert (done.returncode, len(done.json["errors"])) == (2, 1)
        assert words in done.json["errors"][0]["message"]
        assert wsp("verify", tmp_path / name, "--json").json["videos"] == 1

    done = wsp("view", tmp_path / "takes", "--publish", site := tmp_path / "site", "--json")
    (problem,) = done.json["problems"]
    assert done.returncode == 1 and words in problem
    pages = [json.loads((site / f"episodes/{n}/episode.json").read_text()) for n in range(2)]
    failed, whole = sorted(pages, key=lambda page: len(page["cameras"]))
    assert failed["cameras"] == [] and words in failed["problems"][0] and failed["plots"]
    assert len(whole["cameras"]) == 1 and wsp("verify", site).returncode == 0


def slowed(source, folder, lost_s):
    """The take, with each command having lasted this much longer in real time."""

    def edit(topic, position, message):
        if topic == "/wsp/command_results":
            message.wall_s = (message.after.tick - message.before.tick) / 250 + lost_s
        return message

    return rewrite_bag(source, folder, edit)


def test_a_robots_take_far_behind_real_time_is_invalid_and_every_export_says_why(tmp_path):
    bag, words = slowed(ROBOT, tmp_path / "bag", 0.9), "the take fell behind real time"
    report = wsp("validate", bag, "--json")
    assert report.returncode == 1 and words in report.json["failures"][0]["message"]
    assert words in export(bag, out=tmp_path / "out", status=1)["skipped"][0]["message"]

    warning, _mock = messages(export(bag, "--include-invalid", out=tmp_path / "out")["warnings"])
    provenance = meta(tmp_path / "out", "wsp/episode_000000.json")["provenance"]
    assert words in warning and (provenance["valid"], provenance["warnings"]) == (False, [warning])

    flags = ("--out", tmp_path / "task3", "--allow-scripted", "--workers", 1, "--json")
    assert warning in messages(wsp("export", "task3", bag, *flags).json["warnings"])
    assert (tmp_path / "task3/references.jsonl").read_text() == ""


def test_a_little_lost_time_is_a_warning_and_a_simulator_loses_none(tmp_path):
    warning, _mock = messages(
        export(slowed(ROBOT, tmp_path / "a", 0.2), out=tmp_path / "o")["warnings"]
    )
    provenance = meta(tmp_path / "o", "wsp/episode_000000.json")["provenance"]
    assert "behind real time" in warning
    assert (provenance["valid"], provenance["warnings"]) == (True, [warning])
    assert export(slowed(CONTINUOUS, tmp_path / "b", 5), out=tmp_path / "p")["warnings"] == []


def test_frames_that_were_drawn_again_come_with_no_path(tmp_path):
    bag, out = write_take(tmp_path / "takes", 0), tmp_path / "out"
    flags = ("--size", "64x48", "--masks", "--workers", 1)
    assert wsp("render", bag, *flags, "--out", out / "render").returncode == 0
    assert wsp("export", "task3", bag, *flags, "--allow-scripted", "--out", out).returncode == 0
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        for place in (tmp_path.name, str(ROOT), str(cache_folder())):
            assert place.encode() not in path.read_bytes(), path
    label(bag, "bad")
    wsp("export", "task3", bag, "--out", out)
    assert sorted(path.name for path in out.iterdir()) == ["references.jsonl", "render"]
