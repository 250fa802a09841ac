"""The review page in Chromium: the figures beside a frame are that frame's."""

import base64
import csv
import io
import json
import re
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from support import datasets
from support.bags import read_bag
from support.commands import wsp
from support.product import ROOT, Running, command_line, fetch, shared, wait_until

SAMPLE = ROOT / "bags" / "sample"


@contextmanager
def opened(browser, command, pattern=r"page is at (\S+)"):
    with (
        Running(command) as server,
        browser.new_context(viewport={"width": 1366, "height": 700}) as context,
    ):
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.expect(pattern)[1])
        expect(page.locator("#row")).to_have_text("0")
        yield page
        assert errors == []


def viewing(browser, path):
    return opened(browser, command_line("view", path, "--port", 0))


def picture(page):
    address = page.locator("#video").evaluate(
        """async (video) => {
          // A frame can be presented before the seek ends, and a canvas gets nothing until then.
          if (video.seeking) await new Promise((done) => video.addEventListener("seeked", done));
          const canvas = document.createElement("canvas");
          [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
          canvas.getContext("2d").drawImage(video, 0, 0);
          return canvas.toDataURL();
        }"""
    )
    data = np.frombuffer(base64.b64decode(address.partition(",")[2]), np.uint8)
    return cv2.imdecode(data, 1)[..., ::-1].copy()


def go_to(page, row):
    page.fill("#seek", str(row))
    expect(page.locator("#row")).to_have_text(str(row))


def nearest(page, candidates):
    shown = picture(page)
    return int(np.argmax([cv2.PSNR(shown, candidate) for candidate in candidates]))


def values(page, name):
    outputs = page.locator(f'figure[data-name="{name}"] output')
    expect(outputs.first).not_to_have_text("\u2013")
    return [float(text) for text in outputs.all_inner_texts()]


def test_seeking_in_a_take_is_frame_exact(browser):
    topics = read_bag(SAMPLE)
    jpegs = [
        cv2.imdecode(m.data, 1)[..., ::-1].copy()
        for m in topics["/head_camera/image_raw/compressed"]
    ]
    # Two frames into a full step along the table, no two frames are alike.
    moves = [m for m in topics["/wsp/command_results"] if m.step == 0.06]
    with viewing(browser, SAMPLE) as page:
        for move in (moves[-1], moves[0]):
            go_to(page, row := move.before.tick // 25 + 2)
            assert nearest(page, jpegs) == row
            arm = topics["/wsp/telemetry"][row].arms[0]
            expected = [arm.joint_positions_rad[1], arm.joint_targets_rad[1]]
            assert values(page, "left_joint_1") == pytest.approx(expected, abs=1e-5)
            expect(page.locator("#mark")).to_contain_text(f"left {move.command.name}")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#row")).to_have_text(str(row - 1))
        assert nearest(page, jpegs) == row - 1
        expect(page.locator("#marks .warning")).to_have_count(1)
        expect(page.locator("#marks > *")).to_have_count(len(topics["/wsp/commands"]))


def test_seeking_in_the_public_episode_is_frame_exact(browser):
    root = shared("lerobot/v21_starvla")
    rows = datasets.table(root)
    with viewing(browser, root) as page:
        expect(page.locator("#notes")).to_contain_text("video.base_view_2 is missing")
        page.get_by_text("ego view").click()
        expect(page.locator("#curtain")).to_be_hidden()
        pictures = datasets.frames(root / "videos/chunk-000/video.ego_view/episode_000002.mp4")
        for row in (301, 77):
            go_to(page, row)
            assert nearest(page, pictures[row - 3 : row + 4]) == 3
            expected = [rows["state.joints"][row][1], rows["action.joints"][row][1]]
            assert values(page, "joints[1]") == pytest.approx(expected, abs=1e-5)


def test_a_published_r1pro_shaped_episode_on_a_plain_file_server(browser, tmp_path):
    root = datasets.write_r1pro_shaped(tmp_path / "generated")
    assert wsp("view", root, "--publish", tmp_path / "site").returncode == 0
    assert wsp("verify", tmp_path / "site").returncode == 0
    videos = json.loads((tmp_path / "site/evidence.json").read_text())["episodes"][0]["videos"]
    assert [video["frames"] for video in videos.values()] == [1956] * 3
    server = [
        sys.executable,
        "-u",
        "-m",
        "http.server",
        "-b",
        "127.0.0.1",
        "-d",
        str(tmp_path / "site"),
        "0",
    ]
    with opened(browser, server, r"\((http\S+)\)") as page:
        for row in (1955, 500, 1234):
            go_to(page, row)
            assert datasets.number_in(picture(page)) == row
            assert values(page, "left arm J1") == pytest.approx([row + 0.03, row + 0.07])
            assert values(page, "right arm J1") == pytest.approx([row + 0.28, row + 0.15])
        page.get_by_text("left wrist").click()
        wait_until(lambda: page.locator("#video").evaluate("v => v.videoWidth") == 48, "the wrist")
        expect(page.locator("#curtain")).to_be_hidden()
        wait_until(lambda: datasets.number_in(picture(page)) == 2000 + 1234, "the same row")
        expect(page.locator("#facts")).to_contain_text("Successnot recorded")
        expect(page.locator("#notes")).to_contain_text(
            "Unsynchronised: skill_annotation, frames 0 to 1200: pick up <radio>"
        )
        expect(page.locator("#marks > *")).to_have_count(1)  # The termination flag alone.
        with fetch(
            page.url.partition("#")[0] + page.get_attribute("#download", "href")
        ) as response:
            table = list(csv.DictReader(io.TextIOWrapper(response)))
    assert len(table) == 1956 and len(table[0]) == 2 + 3 + 61 + 23 + 21 + 5
    assert float(table[30]["media_time_s.observation.images.rgb.head"]) == 1


def test_episodes_that_share_a_video_file_each_get_their_own_frames(browser, tmp_path):
    datasets.write_video(tmp_path / "videos/cam/0-0.mp4", map(datasets.numbered, range(95)), 10)
    info = {"codebase_version": "v3.0", "fps": 10, "features": {"cam": {"dtype": "video"}}}
    lengths, place = (40, 33, 25), {"chunk_index": [0] * 3, "file_index": [0] * 3}
    rows = {
        "episode_index": np.repeat([3, 4, 5], lengths),
        "timestamp": np.concatenate([np.arange(length) / 10 for length in lengths]),
        "count": np.arange(98) + 1234570,
        "stamp_ns": np.arange(98) + 1_790_000_000_000_000_000,
        "said": [f"<b>{n}</b>" for n in range(98)],
    }
    place["from_timestamp"] = [0, 4, 7.3]
    listed = {"episode_index": [3, 4, 5], **{f"videos/cam/{k}": v for k, v in place.items()}}
    for name, columns in {"data/0.parquet": rows, "meta/episodes/0.parquet": listed}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / name)
    info["video_path"] = "videos/{video_key}/{chunk_index}-{file_index}.mp4"
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    with viewing(browser, tmp_path) as page:
        for episode, row, frame in ((0, 39, 39), (1, 0, 40), (1, 32, 72), (2, 11, 84)):
            page.evaluate(f"location.hash = 'episode={episode}&row={row}'")
            for name in ("count", "stamp_ns", "said"):
                shown = page.locator(f'figure[data-name="{name}"] output')
                expect(shown).to_have_text(str(rows[name][frame]))
            assert datasets.number_in(picture(page)) == frame
        expect(page.locator("footer")).to_contain_text("Row time 1.100 s · Media time 8.400 s")
        go_to(page, 23)
        expect(page.locator("#curtain")).to_have_text("This row has no frame.")


def test_an_episode_with_no_video_plays_its_rows(browser):
    with viewing(browser, shared("lerobot/v30_reachy2")) as page:
        page.click("#play")
        expect(page.locator("#row")).to_have_text(re.compile(r"\d\d+"))


@pytest.mark.parametrize(
    "relative",
    ["robotwin/data/stack_blocks_two/demo_clean", "lerobot/v30_reachy2", "reference_take"],
)
def test_other_public_files_are_published(tmp_path, relative):
    done = wsp("view", shared(relative), "--publish", tmp_path / "site", "--json")
    assert (done.returncode, done.json["episodes"]) == (0, 3 if "v30" in relative else 1)
    episode = json.loads((tmp_path / "site/episodes/0/episode.json").read_text())
    assert episode["facts"]["Success"] == "not recorded" and episode["instruction"]
