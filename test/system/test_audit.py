"""The link's audit: tables, the fate of pictures, and takes in the flat console."""

import io
import json
import struct
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import expect

from support.bags import read_bag, rewrite_bag
from support.page import Console
from support.product import ROOT, SMALL, Teleop, wait_until, wsp
from wsp.settings.configuration import audit_thresholds
from wsp_console.protocol import Shown
from wsp_console.video.stream import VideoStream, View
from wsp_core.errors import WspError
from wsp_data.audit.labels import AuditThresholds, judge
from wsp_data.audit.tables import read_table
from wsp_data.audit.takes import grasp_attempts

ROWS = [("é1", 72, 1, 0.98), ("007", 180.5, 9, 0.81), ("edge", 100, 3, 0.95)]
KEYS = ("id", "delay_ms", "dropped_frames", "tracking")
OBJECTS = [dict(zip(KEYS, row, strict=True)) for row in ROWS]


def labels(path):
    return [judge(metrics, AuditThresholds()) for metrics in read_table(path)]


@pytest.mark.parametrize(
    "data",
    [
        "\n\n".join(map(json.dumps, OBJECTS)).encode(),
        json.dumps(OBJECTS, indent=2).encode("utf-16"),
        "ID,Delay (ms),Dropped frames,Tracking,\r\né1,72,1,98%,\r\n"
        "007,180.5 ms,9.0,81 %,\r\n,,,,\r\nedge,100,3,95%,".encode("utf-8-sig"),
        "sep=;\nid;tracking;delay_ms;dropped_frames\né1;0,98;72;1\n007;0,81;180,5;9\nedge;0,95;100;3".encode(
            "cp1252"
        ),
        "id\tdelay_ms\tdropped_frames\ttracking\né1\t72\t1\t.98\n007\t180.5\t9\t.81\nedge\t1e2\t3\t.95".encode(
            "utf-16"
        ),
    ],
    ids=["lines", "array", "excel", "european", "tabs"],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, data):
    (tmp_path / "table").write_bytes(data)
    found = labels(tmp_path / "table")
    assert [tuple(episode[key] for key in KEYS) for episode in found] == ROWS
    assert [(e["label"], len(e["reasons"])) for e in found] == [
        ("clean", 0),
        ("interface-risk", 3),
        ("clean", 0),
    ]


def test_what_is_missing_is_never_clean_and_the_summary_compares_interfaces(tmp_path):
    (tmp_path / "t.csv").write_text(
        "id,delay_ms,dropped_frames,tracking,interface,task,success,grasp_attempts\n"
        "a,50,0,,keyboard,stack,yes,3\nb,50,0,n/a,keyboard,stack,no,2\n"
        "c,50,0,N/A,vr,stack,TRUE,1\nd,n/a,0,1,vr,stack,1,1\ne,50,NaN,1,vr,stack,,\n"
    )
    done = wsp("audit", tmp_path / "t.csv", "--json")
    missing = [
        [],
        [],
        ["tracking is missing"],
        ["delay_ms is missing"],
        ["dropped_frames is missing"],
    ]
    assert done.returncode == 1 and [e["reasons"] for e in done.json["episodes"]] == missing
    compared = [
        (r["interface"], r["clean"], r["success_rate"], r["grasp_attempts"])
        for r in done.json["summary"]
    ]
    assert compared == [("keyboard", 2, 0.5, 2.5), ("vr", 0, 1, 1)]
    assert audit_thresholds(str(ROOT / "config" / "audit.yaml")) == AuditThresholds()


@pytest.mark.parametrize(
    "row",
    ["a,-5,0,1", "a,fast,0,1", "a,5,0.5,1", "a,5,0,98", ",5,0,1", "a,5,0,0,98", 'a,"1,200",0,1'],
)
def test_a_wrong_row_is_refused_with_its_line(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"{','.join(KEYS)}\nok,1,1,1\n{row}\n")
    with pytest.raises(WspError, match="line 3"):
        read_table(tmp_path / "t.csv")


@given(
    st.text('{}[]":,;\n -.%e019anid_', max_size=40), st.sampled_from(["", ",".join(KEYS) + "\n"])
)
def test_no_text_is_clean_without_its_numbers(tmp_path_factory, text, header):
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_text(header + text)
    try:
        found = labels(path)
    except WspError:
        return
    assert all(e["reasons"] or (e["delay_ms"] <= 100 and e["tracking"] >= 0.95) for e in found)


def test_a_grasp_is_a_closing_after_an_opening():
    assert grasp_attempts([0.8, 0.7, 0.8, 0.6, 0.4, 0.45, 0.2, 0.6, 0.8, 0.5, 0.5]) == 2


class Wire:
    """A feed over a link that takes its time, at 25 pictures a second."""

    def __init__(self):
        noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
        stream = io.BytesIO()
        Image.fromarray(noise).resize((320, 240)).save(stream, "JPEG", quality=90)
        self.jpeg, self.now_s, self.free_s, self.sequence = stream.getvalue(), 1.0, 0.0, 0
        self.feed, self.on_the_way = VideoStream(self._send, adapts=True), []

    def _send(self, data):
        header = json.loads(data[8 : 8 + struct.unpack_from("<I", data, 4)[0]])
        self.free_s = max(self.free_s, self.now_s) + len(data) / self.bytes_per_s
        self.on_the_way.append((self.free_s + self.latency_s, header["sequence"]))

    def run(self, seconds, bytes_per_s, latency_s, lost=()):
        """Returns the fates of its last two seconds."""
        self.bytes_per_s, self.latency_s = bytes_per_s, latency_s
        for step in range(seconds * 200):
            self.now_s += 0.005
            while self.on_the_way and self.on_the_way[0][0] + latency_s <= self.now_s:
                at_s, sequence = self.on_the_way.pop(0)
                times = {"received_ms": at_s * 1000, "displayed_ms": at_s * 1000}
                shown = Shown(
                    sequence=sequence, offset_ms=0, uncertainty_ms=latency_s * 1000, **times
                )
                self.feed.confirm(shown, self.now_s)
            self.sequence += step % 8 == 0
            if step % 8 == 0 and self.sequence not in lost:
                self.feed.offer(
                    View("t", self.sequence, 0, self.now_s, [], [], [self.jpeg]), self.now_s
                )
        return [timing for _, timing in self.feed.fates[-50:]]


def test_the_feed_shows_the_newest_picture_and_fits_it_to_the_link():
    wire = Wire()
    far = wire.run(4, 1e8, 0.1, lost=(70, 71))
    assert [f.sequence for f in far if f.fate != "shown"] == [70, 71] and not any(
        f.level for f in far
    )
    thin = wire.run(10, len(wire.jpeg) * 5, 0.002)  # Room for five of its pictures a second.
    shown = [f for f in thin if f.fate == "shown"]
    assert len(shown) > 30 and min(f.level for f in shown) > 0
    assert max(f.displayed_unix_s - f.captured_unix_s for f in shown) < 0.15
    assert not any(f.level for f in wire.run(10, 1e8, 0.002))
    fates = [timing.fate for _, timing in wire.feed.fates]
    assert fates.count("dropped") == 2 and fates.count("skipped") > 0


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
