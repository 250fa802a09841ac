"""WorldSimProbe's entry point, flags, routes and messages, over a RoboTwin checkout."""

import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from playwright.sync_api import expect

from support import robotwin
from support.page import Console
from support.product import EPISODE, ROOT, Teleop, fetch
from support.sockets import Client

SCRIPT = [sys.executable, str(ROOT / "scripts" / "run_task3_operator.py")]


@pytest.fixture(scope="module")
def teleop(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("task3")
    flags = ("--task-config", "pair_clean", "--allow-scripted", "--cameras", "head_camera")
    flags += ("--hold-frames", 3, "--fps", 10, "--public-demo")
    env = {"ROBOTWIN_ROOT": str(checkout), "WORLDSIMPROBE_TASK3_ANNOTATION_ROOT": str(folder / "a")}
    with Teleop(folder, folder, *flags, env=env, program=SCRIPT) as running:
        yield running


def exchange(client, kind, **fields):
    """The replies up to the status that says ready, with repeats merged."""
    client.seen.clear()
    client.send(kind, **fields)
    client.until("status", lambda status: status["state"] == "ready")
    return [key for key, _ in groupby(m.get("state") or m["type"] for m in client.seen)]


def post(teleop, route, body=b""):
    with fetch(Request(teleop.url + route, body, method="POST")) as response:
        return json.load(response)


def test_a_whole_take_in_the_contracts_messages(teleop):
    with Client(teleop.url) as client:
        assert (client.first["state"], client.first["server"]) == ("idle", "task3_operator")
        assert len(client.first["supported_commands"]) == 14
        start = {"task": "stack_blocks_two", "episode": 0, "frame_id": 7, "client_session_id": "s"}
        assert exchange(client, "start_session", **start) == ["initializing", "image", "ready"]
        ready = client.seen[-1]
        assert (ready["episode_id"], ready["client_session_id"]) == (EPISODE, "s")
        assert ready["annotation_created"] and Path(ready["annotation"]).is_file()
        assert (ready["reference_fps"], ready["reference_start_time_sec"]) == (30, 0.7)
        assert (ready["frames"], ready["telemetry"]["raw_action_index"]) == (1, 21)

        order = ["running", "image", "trace_update", "ready"]
        assert exchange(client, "command", command="LIFT", active_arm="left", model="x") == order
        running, *images, update, ready = client.seen
        assert running["active_command"] == "left lift"
        assert (update["step"], update["direction_ok"], update["primary_px"]) == (1, True, None)
        assert update["z_delta"] == pytest.approx(0.02, abs=0.002)
        assert len(images) == update["server_timing"]["frame_count"] == ready["frames"] - 1
        assert all(image["jpeg"].startswith(b"\xff\xd8") for image in images)

        client.send("keydown", code="KeyP", key="p")  # Unbound, so it has no reply.
        assert exchange(client, "keydown", key="W", arm="right") == order
        assert client.seen[-2]["input_event"]["source"] == "keyboard"
        assert "left, right" in client.ask("command", "error", command="up", arm="rigth")["message"]

        evaluated = client.ask("evaluate_trace", "eval_result")
        assert evaluated["trace_contract_pass"] == 1
        assert evaluated["result"]["order"]["observed_commands"] == ["lift", "up"]
        assert teleop.get("status")["take_state"] == "recording"
        artifact = client.ask("export_trace", "artifact", finalize_video=True)

    for key in ("trace", "sample", "video", "raw_video", "first_frame"):
        with fetch(f"{teleop.url}artifact?path={artifact[key]}") as response:
            assert response.read() == Path(artifact[key]).read_bytes()
    trace = artifact["manifest"]
    assert (trace["backend"], trace["seed"], trace["frame_id"]) == ("robotwin", robotwin.SEED, 7)
    assert trace["renderer"].startswith(("raster", "ray tracing"))
    assert artifact["dataset_row"]["instruction"] == robotwin.INSTRUCTION
    assert (
        post(teleop, "api/export-trace", b'{"finalize_video": true}')["trace"] == artifact["trace"]
    )
    assert post(teleop, "api/evaluate-trace")["summary"]["trace_contract_pass"] == 1


def test_flags_with_no_meaning_get_a_line_each(teleop):
    notices = [line.split()[1] for line in teleop.output.splitlines() if "is ignored" in line]
    assert notices == ["--hold-frames", "--public-demo"]


def test_scenes_and_the_reference_video(teleop, checkout):
    scenes = teleop.get("api/scenes")
    assert (scenes["robotwin_root"], scenes["down_sample"]) == (str(checkout), 3)
    assert [task["task"] for task in scenes["tasks"]] == ["sort_beads", "stack_blocks_two"]
    episode = scenes["tasks"][1]["episodes"][0]
    assert (episode["action_count"], episode["instruction"]) == (149, robotwin.INSTRUCTION)
    address = teleop.url + episode["reference_video_url"][1:]
    with fetch(Request(address, headers={"Range": "bytes=4-11"})) as response:
        part = Path(episode["reference_video_path"]).read_bytes()[4:12]
        assert (response.status, response.read()) == (206, part)
    with pytest.raises(HTTPError, match="403"):
        fetch(teleop.url + "reference-video?task=../task_config&episode=0")
    with pytest.raises(HTTPError, match="400"):
        post(teleop, "api/export-trace", b"[")


def test_a_bad_start_never_closes_the_take(teleop):
    bad = [
        ({"episode_id": "stack_blocks_two__000001"}, "unstable"),
        ({"episode_id": "stack_blocks_two__000002"}, "use one from 0 to 1"),
        ({"task": "sort_beans"}, "did you mean sort_beads"),
        ({"frame_id": 50}, "use 0 to 49"),
    ]
    with Client(teleop.url) as client:
        take_id = client.start(EPISODE)["take_id"]
        for fields, words in bad:
            assert words in client.ask("start_session", "error", **fields)["message"]
            assert client.do("left", "lift", scale=0.25)["take_id"] == take_id


def test_the_page_plays_the_original_at_the_robots_speed(teleop, browser):
    with Console(browser, teleop.url) as console:
        console.start_take()
        expect(console.page.locator("#instruction")).to_have_text(robotwin.INSTRUCTION)
        assert console.press("q") == ("left · lift", "pass")
        rate = console.page.locator("#original").evaluate("video => video.playbackRate")
        assert rate == pytest.approx(50 / 3 / 30)


@pytest.mark.parametrize(
    ("flags", "words"), [((), "ROBOTWIN_ROOT"), (("--robotwin-root", "none"), "does not exist")]
)
def test_the_script_needs_a_root(flags, words, tmp_path):
    line = [*SCRIPT, "--port", "0", *flags]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, timeout=90)
    assert done.returncode == 2
    assert words in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
