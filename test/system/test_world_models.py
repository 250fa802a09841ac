"""A world model's predictions in the console, beside the take, and scored."""

import json
import os
import signal
import sys
from fractions import Fraction
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from support import model_worker
from support.commands import wsp
from support.page import Console
from support.product import EPISODE, SMALL, Running, Teleop, fetch, suspended, wait_until
from support.sockets import Client
from wsp import open as open_take
from wsp_data.media.video import read_video, write_video

FLAGS = {"ctrl-world": "--task3-ctrlworld-endpoint", "lingbot-va": "--task3-lingbot-endpoint"}
HAS_REAL = {"WORLDSIMPROBE_SOURCE", "LEROBOT_PYTHON"} <= os.environ.keys()
needs_real = pytest.mark.skipif(
    not HAS_REAL, reason="it needs WORLDSIMPROBE_SOURCE, and torch and imageio in LEROBOT_PYTHON"
)


@pytest.fixture(
    scope="module",
    params=[("ctrl-world", False), *(pytest.param((m, True), marks=needs_real) for m in FLAGS)],
    ids=["stand-in", "real ctrl-world", "real lingbot-va"],
)
def served(request, tmp_path_factory, episode_root):
    model, is_real = request.param
    python = os.environ["LEROBOT_PYTHON"] if is_real else sys.executable
    checkout = [os.environ["WORLDSIMPROBE_SOURCE"]] if is_real else []
    with Running([python, "-I", model_worker.__file__, model, *checkout]) as worker:
        flags = (FLAGS[model], f"http://127.0.0.1:{worker.expect('port (.+)')[1]}/", *SMALL)
        with Teleop(tmp_path_factory.mktemp("models"), episode_root, *flags) as teleop:
            yield model, worker, teleop


def numbers_in(video):
    """Which of the model's frames each one is."""
    return [round((rgb.mean() - 39.5) / model_worker.LEVELS) for _, rgb in read_video(video)]


def test_a_prediction_plays_beside_the_take(served, browser, tmp_path):
    model, _, teleop = served
    states = {found["id"]: found["state"] for found in teleop.get("api/task3/models")["models"]}
    assert states == dict.fromkeys(FLAGS, "unconfigured") | {model: "ready"}
    with Console(browser, teleop.url) as console:
        page = console.page
        console.start_take()
        page.select_option("#model", model)
        for key in "qw":
            console.press(key)
        expect(page.locator("#prediction-note")).to_contain_text("to command 2.")
        video = page.locator("#prediction-video")
        wait_until(lambda: video.evaluate("(v) => v.ended && v.videoWidth === 640"), "it to play")
        page.screenshot(path=tmp_path / "console.png")
        page.select_option("#model", "")
        expect(video).to_be_hidden()


def test_it_holds_nothing_up_and_is_saved_in_step_and_scored(served):
    model, worker, teleop = served
    with Client(teleop.url) as client:
        client.start(EPISODE)
        client.do("left", "lift", model=model)
        first = client.until("model_result")
        with fetch(teleop.url + first["video_url"][1:]) as response:
            assert b"ftyp" in response.read(32) and not first["continued"]
        with suspended(psutil.Process(worker.process.pid)):
            client.do("left", "right")
            client.undo()
            client.do("left", "up", scale=2)
        client.until("model_result", lambda result: result["command_count"] == 2)
        client.do("left", "close")
        bag = Path(client.ask("finish", "ended")["bag"])
        client.send("predict", model="")
    wait_until((said := bag / f"predictions/{model}.json").is_file, "the prediction")
    take, numbers = open_take(bag).take, numbers_in(said.with_suffix(".mp4"))
    assert json.loads(said.read_text())["commands"] == 3 and numbers == sorted(numbers)
    assert len(numbers) == take.last_tick // 25 + 1
    each = model_worker.NEW_FRAMES[model]
    assert [numbers[r.after.tick // 25] for r in take.results] == [each, 2 * each, 3 * each]
    ((_, read),) = open_take(bag).review()
    *_, (name, track) = read().cameras.items()
    assert name.startswith("beside") and len(list(track.frames())) == len(numbers)
    assert wsp("score", bag, "--json").json["models"][model]["score"] < 20  # Nothing moves in it.
    write_video(said.with_suffix(".mp4"), take.frames("head_camera", 25), Fraction(10))
    assert wsp("score", bag, "--json").json["models"][model]["score"] > 90
    assert wsp("validate", bag).returncode == 0


def test_a_worker_that_has_gone_is_named_and_the_take_goes_on(served):
    model, worker, teleop = served
    worker.process.send_signal(signal.SIGTERM)
    worker.wait()
    with Client(teleop.url) as client:
        client.start(EPISODE)
        assert "unknown model" in client.ask("predict", "error", model="sora")["message"]
        client.send("command", arm="left", command="lift", model=model)
        assert "is offline" in client.until("model_status")["message"]
        assert client.do("left", "lift")["command_count"] == 2
