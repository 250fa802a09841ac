"""Exit codes, and mistakes in flags and config files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.commands import wsp
from support.product import ROOT, shared
from wsp.settings.configuration import read_config, resolve
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fly"], "invalid choice"),
        (["teleop", "--port", "99999"], "use 0 to 65535"),
        (["teleop", "--frame-id", "-1"], "frame_id cannot be -1"),
        (["teleop", "--runtime-execution-mode", "forced"], "physical_drive_target, force_qpos"),
        (["teleop", "--head-camera-size", "321x240"], "even numbers"),
        (["teleop", "--config", "none.yaml"], "cannot read none.yaml"),
        (["drive", "none.txt"], "cannot read none.txt"),
        (["validate", "none.json"], "none.json does not exist"),
        (["validate", ROOT / "LICENSE"], "not a bag"),
        (["validate", ROOT / "docs"], "not a bag"),
        (["export", "task3", ROOT / "docs", "--out", "out"], "not a bag"),
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = wsp(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_validate_exits_by_its_verdict():
    bad = wsp("validate", shared("traces/bad_pose_nan.json"), "--json")
    assert (bad.returncode, bad.json["failures"][0]["check"]) == (1, "non_finite")
    assert wsp("validate", shared("traces/ok_gripper.json")).returncode == 0
    assert "holds no take" in wsp("validate", shared("rosbag2/mcap/talker")).stderr


def test_the_sample_bag_is_a_valid_scripted_success():
    report = wsp("validate", ROOT / "bags" / "sample", "--json").json
    assert (report["summary"]["trace_contract_pass"], report["source_type"]) == (1, "scripted")


def test_the_shipped_config_states_every_default():
    defaults = {name: parameter.default for name, parameter in PARAMETERS.items()}
    assert read_config(ROOT / "config" / "teleop.yaml") == defaults


def test_flags_override_a_config_saved_on_windows(tmp_path):
    text = "simulator:\r\n  ros__parameters:\r\n    Rotate_Deg: 4\r\n    planar_step: 0.03\r\n"
    (tmp_path / "my.yaml").write_text(text, "utf-8-sig")
    values = resolve(str(tmp_path / "my.yaml"), {"planar_step": "0.01"})
    assert (values.rotate_deg, values.planar_step, values.port) == (4.0, 0.01, 8791)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("prot: 1", "did you mean port"),
        ("port: 1.5", "whole number"),
        ("a: [", "line 1"),
        ("- 1", "mapping"),
    ],
)
def test_a_mistake_in_a_config_is_named(tmp_path, text, words):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(WspError, match=words):
        read_config(tmp_path / "my.yaml")


@given(
    st.sampled_from(list(PARAMETERS.values())),
    st.text() | st.floats() | st.integers() | st.booleans(),
)
def test_a_parameter_takes_its_own_type_or_names_itself(parameter, raw):
    try:
        assert type(parameter.check(raw)) is type(parameter.default)
    except WspError as error:
        assert parameter.name in str(error)
