"""The audit of takes that a browser recorded in the flat console."""

import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.page import Console
from support.product import SMALL, Teleop, wait_until

# The browser's clock is an hour ahead, which the page must find out for itself.
WRONG_CLOCK = (
    "Object.defineProperty(performance, 'timeOrigin', {value: performance.timeOrigin + 36e5})"
)


def record(browser, folder, episode_root, *flags):
    with (
        Teleop(folder, episode_root, *SMALL, *flags) as teleop,
        Console(browser, teleop.url) as console,
    ):
        console.page.add_init_script(WRONG_CLOCK)
        console.page.reload()
        console.wait_until_live()
        expect(console.page.locator("#chip-control")).to_be_hidden()
        for key in "wsadwsad":
            console.press(key)
        expect(console.page.locator("#chip-delay")).to_contain_text("Delay")
        # However late the inputs are, a reset that came first must not undo a stop.
        console.page.evaluate(
            "['reset-stop', 'stop'].forEach((id) => document.getElementById(id).click())"
        )
        console.page.click("#finish")
        console.wait_for("ended", lambda ended: ended["bag"])
        wait_until(lambda: teleop.get("status")["safety"]["stopped"], "the stop")
        return Path(console.latest["ended"]["bag"])


@pytest.fixture(scope="module")
def takes(browser, tmp_path_factory, episode_root):
    faults = ("--inject-path", "both", "--inject-delay-ms", 150, "--inject-jitter-ms", 4)
    return [
        record(browser, tmp_path_factory.mktemp("flat"), episode_root, *f) for f in ((), faults)
    ]


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    """Under the 300 ms that are injected, and far over what a busy machine adds."""
    path = tmp_path_factory.mktemp("audit") / "audit.yaml"
    path.write_text("max_delay_ms: 290")
    return ("--audit-config", path)


def test_injected_delay_is_measured_on_each_path_whatever_the_browsers_clock(
    takes, lenient, tmp_path
):
    done = wsp("audit", *takes, *lenient, "--json", "--plot", tmp_path / "delay.png")
    plain, delayed = done.json["episodes"]
    assert (plain["label"], plain["reasons"], plain["not_applicable"]) == (
        "clean",
        [],
        ["tracking"],
    )
    assert (done.returncode, delayed["label"]) == (1, "interface-risk")
    assert delayed["injected"] == "150 ms of delay, 4 ms of jitter on video and input"
    for stage in ("capture_to_receipt", "input_to_arrival"):
        assert (
            -20
            < plain["stages"][stage]["median_ms"]
            < 145
            < delayed["stages"][stage]["median_ms"]
            < 300
        )
    assert plain["clock_offset_ms"] == pytest.approx(-36e5, abs=plain["clock_uncertainty_ms"] + 50)
    assert np.asarray(Image.open(tmp_path / "delay.png").convert("L")).std() > 10

    found = read_bag(takes[1])  # The same figure, by another reader.
    inputs_s = [
        t.commanded_unix_s - t.sampled_unix_s - t.queued_s for t in found["/wsp/input_timings"]
    ]
    assert len(inputs_s) == 8
    assert delayed["stages"]["input"]["median_ms"] == pytest.approx(
        np.median(inputs_s) * 1000, abs=0.1
    )


def test_labels_travel_into_exports_which_can_keep_only_clean_takes(takes, lenient, tmp_path):
    flags = (*takes, *lenient, "--json", "--out")
    both = wsp("export", "task3", "--allow-scripted", *flags, tmp_path / "all").json["takes"]
    rows = [json.loads((Path(take) / "dataset_row.json").read_text()) for take in both]
    assert [row["metadata"]["interface_label"] for row in rows] == ["clean", "interface-risk"]
    done = wsp("export", "task3", "--allow-scripted", "--clean-only", *flags, tmp_path / "clean")
    assert done.returncode == 0 and [Path(take).name for take in done.json["takes"]] == [
        takes[0].name
    ]
    done = wsp("export", "lerobot", "--clean-only", *flags, tmp_path / "lerobot")
    assert done.json["episodes"] == 1 and "delay of" in done.json["skipped"][0]["message"]


def unseen_between(first, last):
    """As if the screen had frozen for those of the pictures that it showed."""
    positions = count()  # Not the reports': the first may have only skipped ones.

    def edit(topic, _position, message):
        frames = message.frames if topic == "/wsp/link" else ()
        if any(frame.fate == "shown" for frame in frames) and first <= next(positions) < last:
            for frame in frames:
                frame.fate, frame.displayed_unix_s = "skipped", 0.0
                frame.captured_unix_s -= 1.0 * (last < 99)
        return message

    return edit


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (unseen_between(1, 5), "dropped frames are over 3"),
        (unseen_between(1, 99), "no picture was shown"),
        (lambda topic, n, m: None if topic == "/wsp/link" else m, "dropped_frames is missing"),
        (lambda topic, n, m: None if topic == "/wsp/input_timings" else m, "delay_ms is missing"),
        (lambda topic, n, m: None if topic == "/wsp/link" and n > 1 else m, "no picture was shown"),
    ],
)
def test_a_take_that_lacks_its_timings_is_not_clean(takes, lenient, tmp_path, edit, reason):
    done = wsp("audit", rewrite_bag(takes[0], tmp_path / "bag", edit), *lenient, "--json")
    assert done.returncode == 1 and reason in " ".join(done.json["episodes"][0]["reasons"])


def test_lost_pictures_are_found_by_their_gaps(browser, tmp_path, episode_root):
    bag = record(browser, tmp_path, episode_root, "--inject-loss", 0.3)
    (audit,) = wsp("audit", bag, "--json").json["episodes"]
    found = read_bag(bag)
    fates = [frame.fate for report in found["/wsp/link"] for frame in report.frames]
    share = fates.count("dropped") / len(found["/head_camera/image_raw/compressed"])
    assert 0.15 < share < 0.45 and audit["dropped_frames"] >= fates.count("dropped")
    assert any("dropped frames" in reason for reason in audit["reasons"])
