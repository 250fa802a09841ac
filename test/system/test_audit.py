"""The audit of takes that a browser recorded in the flat console.

Load adds delay without limit. So a live timing is held only to a lower bound or to another
measurement, and a label is judged on a copy of the take that has known timings.
"""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.page import Console
from support.product import HALF_SIZE, Teleop, wait_until

# The browser's clock is an hour ahead, which the page must find out for itself.
WRONG_CLOCK = (
    "Object.defineProperty(performance, 'timeOrigin', {value: performance.timeOrigin + 36e5})"
)
DRIFT_MS = 20  # Between the page's steady clock and the time of day.


@dataclass
class Recorded:
    bag: Path
    presses_unix_s: list[tuple[float, float]]  # Before each key, and after its row was shown.


def record(browser, folder, episode_root, *flags, least_dropped=0):
    with (
        Teleop(folder, episode_root, *HALF_SIZE, *flags) as teleop,
        Console(browser, "about:blank") as console,
    ):
        console.page.add_init_script(WRONG_CLOCK)
        console.page.goto(teleop.url)
        console.wait_until_live()
        expect(console.page.locator("#chip-control")).to_be_hidden()
        console.latest.pop("pong", None)
        console.wait_for("pong", bool)  # A key has no time until the page knows the clock.
        presses_unix_s = []
        for key in "wsadwsad":
            before_unix_s = time.time()
            console.press(key)
            presses_unix_s.append((before_unix_s, time.time()))
        expect(console.page.locator("#chip-delay")).to_contain_text("Delay")
        console.wait_for("link", lambda link: link["dropped"] >= least_dropped)
        # However late the inputs are, a reset that came first must not undo a stop.
        console.page.evaluate(
            "['reset-stop', 'stop'].forEach((id) => document.getElementById(id).click())"
        )
        console.page.click("#finish")
        console.wait_for("ended", lambda ended: ended["bag"])
        wait_until(lambda: teleop.get("status")["safety"]["stopped"], "the stop")
        return Recorded(Path(console.latest["ended"]["bag"]), presses_unix_s)


@pytest.fixture(scope="module")
def delayed(browser, tmp_path_factory, episode_root):
    faults = ("--inject-path", "both", "--inject-delay-ms", 150, "--inject-jitter-ms", 4)
    return record(browser, tmp_path_factory.mktemp("delayed"), episode_root, *faults)


@pytest.fixture(scope="module")
def lossy(browser, tmp_path_factory, episode_root):
    folder = tmp_path_factory.mktemp("lossy")
    return record(browser, folder, episode_root, "--inject-loss", 0.3, least_dropped=6)


def with_known_timings(bag, folder, unseen=(), without=""):
    """A copy in which inputs took 10 ms, and all but the `unseen` pictures 30 ms."""
    pictures = len(read_bag(bag)["/head_camera/image_raw/compressed"])

    def picture(model, number):
        captured_s, seen = 1000 + number / 10, number not in unseen
        return replace(
            model,
            sequence=number,
            tick=25 * number,
            fate="shown" if seen else "skipped",
            captured_unix_s=captured_s,
            received_unix_s=seen * (captured_s + 0.02),
            displayed_unix_s=seen * (captured_s + 0.03),
        )

    def edit(topic, position, message):
        if topic == without or (topic == "/wsp/link" and position):
            return None
        if topic == "/wsp/link":
            message.frames = [picture(message.frames[0], n) for n in range(1, pictures)]
        if topic == "/wsp/input_timings":
            message.arrived_unix_s, message.queued_s = message.sampled_unix_s + 0.004, 0.0
            message.commanded_unix_s = message.sampled_unix_s + 0.01
        return message

    return rewrite_bag(bag, folder / bag.name, edit)


def audit_of(bag, *flags):
    done = wsp("audit", bag, *flags, "--json")
    (audit,) = done.json["episodes"]
    assert done.returncode == (audit["label"] != "clean")
    return audit


def test_injected_delay_is_measured_on_each_path_whatever_the_browsers_clock(delayed, tmp_path):
    audit = audit_of(delayed.bag, "--plot", tmp_path / "delay.png")
    assert audit["label"] == "interface-risk" and "delay of" in audit["reasons"][0]
    assert audit["injected"] == "150 ms of delay, 4 ms of jitter on video and input"
    assert np.asarray(Image.open(tmp_path / "delay.png").convert("L")).std() > 10

    found = read_bag(delayed.bag)
    slack_ms = DRIFT_MS + 1000 * max(report.clock_uncertainty_s for report in found["/wsp/link"])
    assert audit["clock_offset_ms"] == pytest.approx(-36e5, abs=slack_ms + 50)
    for stage in ("capture_to_receipt", "input_to_arrival"):
        assert audit["stages"][stage]["median_ms"] > 150 - slack_ms

    moved = [frame for report in found["/wsp/link"] for frame in report.frames if frame.tick]
    assert len(moved) > 8 and all(frame.captured_unix_s for frame in moved)

    timings = found["/wsp/input_timings"]
    for timing, (before_s, after_s) in zip(timings, delayed.presses_unix_s, strict=True):
        assert before_s < timing.arrived_unix_s - 0.15 < timing.commanded_unix_s < after_s
    # The same figure, by another reader.
    inputs_ms = [1000 * (t.commanded_unix_s - t.sampled_unix_s - t.queued_s) for t in timings]
    assert audit["stages"]["input"]["median_ms"] == pytest.approx(np.median(inputs_ms), abs=0.1)
    since_press_ms = [
        1000 * (timing.sampled_unix_s - before_s)
        for timing, (before_s, _) in zip(timings, delayed.presses_unix_s, strict=True)
    ]
    assert np.median(since_press_ms) > -slack_ms  # Or the delay would be measured too long.


def test_a_live_take_is_clean_up_to_its_own_figures(lossy, tmp_path):
    def audit_with(**limits):
        (tmp_path / "audit.yaml").write_text(json.dumps({"max_gap_s": 60, **limits}))
        return audit_of(lossy.bag, "--audit-config", tmp_path / "audit.yaml")

    delay_ms = audit_with()["delay_ms"]
    within = audit_with(max_delay_ms=delay_ms, max_dropped_frames=99)
    assert (within["label"], within["not_applicable"]) == ("clean", ["tracking"])
    (reason,) = audit_with(max_delay_ms=delay_ms - 1, max_dropped_frames=99)["reasons"]
    assert reason.startswith(f"delay of {delay_ms:g} ms")


def test_lost_pictures_are_found_by_their_gaps(lossy):
    audit = audit_of(lossy.bag)
    fates = [frame.fate for report in read_bag(lossy.bag)["/wsp/link"] for frame in report.frames]
    assert 0.15 < fates.count("dropped") / len(fates) < 0.45
    assert audit["dropped_frames"] >= fates.count("dropped")
    assert any("dropped frames" in reason for reason in audit["reasons"])


def test_known_timings_give_their_figures_and_a_clean_label(lossy, tmp_path):
    audit = audit_of(with_known_timings(lossy.bag, tmp_path))
    assert (audit["reasons"], audit["delay_ms"], audit["dropped_frames"]) == ([], 40, 0)
    stages = ("capture_to_receipt", "receipt_to_display", "input_to_arrival", "arrival_to_command")
    assert [audit["stages"][name]["median_ms"] for name in stages] == [20, 10, 4, 6]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"unseen": range(2, 9)}, "dropped frames are over 3"),
        ({"unseen": range(2, 999)}, "no picture was shown"),
        ({"without": "/wsp/link"}, "dropped_frames is missing"),
        ({"without": "/wsp/input_timings"}, "delay_ms is missing"),
    ],
)
def test_a_take_that_lacks_its_timings_is_not_clean(lossy, tmp_path, fault, reason):
    audit = audit_of(with_known_timings(lossy.bag, tmp_path, **fault))
    assert reason in " ".join(audit["reasons"])


def test_a_take_whose_reports_end_early_is_not_clean(lossy, tmp_path):
    def edit(topic, _position, message):
        if topic == "/wsp/link":
            message.frames = message.frames[:3]
        return message

    cut = rewrite_bag(with_known_timings(lossy.bag, tmp_path), tmp_path / "cut", edit)
    assert "no picture was shown" in " ".join(audit_of(cut)["reasons"])


def test_labels_travel_into_exports_which_can_keep_only_clean_takes(lossy, delayed, tmp_path):
    clean = with_known_timings(lossy.bag, tmp_path)
    flags = (clean, delayed.bag, "--workers", 1, "--json", "--out")
    both = wsp("export", "task3", "--allow-scripted", *flags, tmp_path / "all").json["takes"]
    rows = {Path(t).name: json.loads(Path(t, "dataset_row.json").read_text()) for t in both}
    labels = {name: row["metadata"]["interface_label"] for name, row in rows.items()}
    assert labels == {clean.name: "clean", delayed.bag.name: "interface-risk"}
    done = wsp("export", "task3", "--allow-scripted", "--clean-only", *flags, tmp_path / "clean")
    assert done.returncode == 0 and [Path(take).name for take in done.json["takes"]] == [clean.name]
    done = wsp("export", "lerobot", "--clean-only", *flags, tmp_path / "lerobot")
    assert done.json["episodes"] == 1 and "delay of" in done.json["skipped"][0]["message"]
