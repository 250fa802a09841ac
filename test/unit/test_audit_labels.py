"""The audit of tables, and of links whose timings are known."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.commands import wsp
from support.product import ROOT, shared
from support.recorded import CONTINUOUS, STEPS
from wsp.settings.configuration import audit_thresholds
from wsp_core.errors import WspError
from wsp_core.inputs.operator_link import FrameTiming, InputTiming, LinkReport
from wsp_data.audit.labels import AuditThresholds, judge
from wsp_data.audit.tables import read_table
from wsp_data.audit.takes import LinkLog, grasp_attempts, metrics_of
from wsp_data.bags.take import load_take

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


@pytest.mark.parametrize(
    "row",
    [
        *("Average,71,0.5,0.98", "TOTAL:,142,2,1.96", "Mean (n=2),71,1,0.98", "Median,71,1,0.98"),
        *("Std. dev.,12.7,1.4,0.01", "Grand Total,142,2,", "vr Average,71,1,1", "p95,79,2,0.99"),
        *("Mean ± SD,71 ± 13,1 ± 1,", "Mittelwert,71,1,0.98", ",Average,1,0.98"),
    ],
)
def test_a_row_that_sums_up_the_others_is_left_out_and_named(tmp_path, row):
    names = ["total_recall", "mean2", "Max 1"]
    lines = [",".join(KEYS), *(f"{name},62,0,0.99" for name in names), row]
    (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
    done = wsp("audit", tmp_path / "t.csv", "--json")
    assert [episode["id"] for episode in done.json["episodes"]] == names
    assert "line 5" in done.stderr and "left out" in done.stderr


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Delay (s),Dropped frames (count),Tracking (%)", "0.1205,2,91"),
        ("latency_us,Dropped (#),tracking_pct", "120500,2,91%"),
        ("Latency [µs],# dropped frames,% tracking", "120500,2,91"),
        ("Delay in seconds,dropped,Tracking confidence (0-100)", "120.5 ms,2,91"),
        ("Delay (msec),dropped,Tracking (0-1)", "120.5,2,0.91"),
        ("delay_ms,dropped,Tracking (%)", "0.1205 s,2,0.91"),
        ("delay_s,delay_ms,Dropped (%),Dropped,tracking", "0.12,120.5,7,2,0.91"),
    ],
)
def test_a_unit_in_a_header_applies_to_its_column(tmp_path, header, cells):
    (tmp_path / "t.csv").write_text(f"id,{header}\na,{cells}", "utf-8")
    (found,) = labels(tmp_path / "t.csv")
    assert [found[key] for key in KEYS] == ["a", 120.5, 2, 0.91]


def test_one_percent_among_percentages_is_not_taken_for_all(tmp_path):
    (tmp_path / "t.csv").write_text("id,delay_ms,dropped,Tracking (%)\na,5,0,1\nb,5,0,99")
    assert [episode["tracking"] for episode in labels(tmp_path / "t.csv")] == [0.01, 0.99]


def test_a_share_of_dropped_frames_is_not_taken_for_a_count(tmp_path):
    (tmp_path / "t.csv").write_text("id,delay_ms,Dropped frames (%),tracking\na,5,2,1")
    with pytest.raises(WspError, match="line 2: dropped_frames cannot be in %: give a count"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("case", "second"),
    [("average_row", ("clean", 0.97)), ("percent_in_header", ("interface-risk", 0.91))],
)
def test_other_peoples_spreadsheets_have_two_episodes(case, second):
    episodes = wsp("audit", shared(f"cases/{case}/audit.csv"), "--json").json["episodes"]
    assert [(e["label"], e["tracking"]) for e in episodes] == [("clean", 0.99), second]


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


@pytest.fixture(scope="module")
def take():
    """It lasts 1.2 s, in the flat console."""
    return load_take(STEPS)


def link(fates=("shown",) * 13, inputs=((100.0, 100.015, 100.02),), lost_inputs=0):
    """A picture every 0.1 s, which takes 30 ms to arrive and 10 ms more to be shown."""
    frames = []
    for number, fate in enumerate(fates):
        at_s = 100 + number / 10
        times = {"received_unix_s": at_s + 0.03, "displayed_unix_s": at_s + 0.04}
        frame = FrameTiming(sequence=number, tick=25 * number, fate=fate, captured_unix_s=at_s)
        frames.append(frame.model_copy(update=times) if fate == "shown" else frame)
    report = LinkReport(take_id="t", view="flat", lost_inputs=lost_inputs, frames=frames)
    timings = [
        (0, InputTiming(sampled_unix_s=a, arrived_unix_s=b, commanded_unix_s=c))
        for a, b, c in inputs
    ]
    return LinkLog([report], timings)


def audit(take, log):
    return judge(metrics_of(take, log, AuditThresholds()), AuditThresholds())


def test_a_links_delay_is_that_of_its_video_plus_that_of_its_input(take):
    found = audit(take, link())
    assert (found["label"], found["delay_ms"], found["dropped_frames"]) == ("clean", 60, 0)
    assert {name: stage["median_ms"] for name, stage in found["stages"].items()} == {
        "capture_to_receipt": 30,
        "receipt_to_display": 10,
        "video": 40,
        "input_to_arrival": 15,
        "arrival_to_command": 5,
        "input": 20,
        "input_to_display": 140,
    }


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (link(["shown"] * 8 + ["dropped"] * 4 + ["shown"]), "4 dropped frames are over 3"),
        (link(["shown"] * 2), "no picture was shown for 1.1 s"),
        (link(inputs=[(100.0, 100.06, 100.07)]), "delay of 110 ms is over 100"),
        (link(inputs=[]), "delay_ms is missing"),
        (link(lost_inputs=1), "1 of 2 inputs were lost"),
        (link(inputs=[(100, 100, 100), (0, 100, 100)]), "1 inputs have no time of their own"),
        (
            link(inputs=[(101, 100, 100)]),
            "inputs are stamped in the future: synchronise the clocks",
        ),
    ],
)
def test_each_fault_of_a_link_is_a_reason_by_itself(take, log, reason):
    found = audit(take, log)
    assert (found["label"], found["reasons"]) == ("interface-risk", [reason])


def test_a_script_has_no_link_to_fault():
    found = audit(load_take(CONTINUOUS), LinkLog())
    assert (found["label"], found["interface"], found["delay_ms"]) == ("clean", "script", None)
