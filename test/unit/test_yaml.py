"""YAML as people write it, and files that would hang or crash a plain loader."""

import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.commands import wsp
from support.product import ROOT
from wsp.settings.configuration import read_config, read_robot_config
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.shipped import shipped_config
from wsp_core.io.yaml_loader import YamlMistake, load_yaml
from wsp_core.safety.limits import Limits
from wsp_data.media.calibration import read_calibration


def chained(first, each, count):
    """Lines in which each anchor is made of the one before."""
    later = (f"a{n}: &a{n} {each.replace('*', f'*a{n - 1}')}" for n in range(1, count))
    return "\n".join([f"a0: &a0 {first}", *later])


BAD = {
    "nested aliases": (chained("[x]", f"[{'*, ' * 9}]", 12), "line 7: aliases such as *a5 repeat"),
    "nested merges": (chained("{x: 1}", f"{{<<: [{'*, ' * 9}]}}", 12), "line 7: aliases such as"),
    "long text aliased": (chained("x" * 20_000, f"[{'*, ' * 60}]", 2), "line 2: aliases such as"),
    "cyclic alias": ("a: 1\nb: &b [1, *b]", "line 2: the alias *b is inside its own anchor"),
    "cyclic merge": ("a: &a\n  <<: *a", "line 2: the alias *a is inside its own anchor"),
    "deep": ("a:\n " + "[" * 100, "line 2: it is nested over 50 levels deep"),
    "deep by aliases": (chained("x", "[*]", 99), "line 50: it is nested over 50 levels deep"),
    "impossible date": ("a: 1\nb: 2026-02-30", "line 2: '2026-02-30' is not a possible date"),
    "wrong tag": ("a: !!bool maybe", "line 1: 'maybe' is not a possible bool"),
    "python tag": ("a: !!python/name:int", "line 1: not valid YAML (could not determine"),
    "wrong escape": ('a: 1\nb: "\\U99999999"', "line 2: not valid YAML"),
    "control character": ("a: 1\nb: \0", "line 2: it has a control character"),
    "no-break space": ("a: 1\nb:\xa02\nc: 3", "line 2: a no-break space follows the colon"),
    "open quote": ('a: "x\nb: 1', "line 2: not valid YAML (while scanning a quoted scalar from"),
    "repeated key": ("limits: 1\nb: 1\nlimits: 2", "line 3: the key 'limits' is also on line 1"),
    "repeated inner key": ("a:\n  b: 1\n  'B': 2", "line 3: the key 'B' is also on line 2"),
}  # fmt: skip


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my.yaml"


@pytest.mark.parametrize(("text", "words"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_with_its_line_and_the_cause(file, text, words):
    file.write_text(text, "utf-8")
    done = wsp("teleop", "--config", file)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"{file}, {words}" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["drive", "script", "--robot"],
        ["export", "lerobot", ROOT / "bags/sample", "--out", "out", "--mapping"],
    ],
    ids=["robot", "mapping"],
)
@pytest.mark.parametrize("case", ["nested aliases", "repeated key"])
def test_other_kinds_of_file_are_refused_alike(file, command, case, monkeypatch):
    monkeypatch.chdir(file.parent)
    file.write_text(BAD[case][0])
    done = wsp(*command, file)
    assert done.returncode == 2 and f"{file}, {BAD[case][1]}" in done.stderr


def test_a_calibration_is_refused_alike(file):
    file.write_text("cam0: {}\ncam0: {}")
    with pytest.raises(WspError, match="line 2: the key 'cam0' is also on line 1"):
        read_calibration(str(file))


def test_a_key_twice_in_opencvs_own_dialect_is_refused(file):
    file.write_text("%YAML:1.0\n# OpenCV\nT: [1]\nT: [2]\n")
    with pytest.raises(WspError, match="it has T twice"):
        read_calibration(str(file))


def test_a_bags_bad_metadata_is_a_problem_with_its_line(tmp_path):
    bag = shutil.copytree(ROOT / "bags" / "sample", tmp_path / "bag")
    (bag / "metadata.yaml").write_text(BAD["impossible date"][0])
    (problem,) = wsp("inspect", bag, "--json").json["problems"]
    assert "metadata.yaml, line 2: '2026-02-30'" in problem and "wsp recover" in problem


@pytest.mark.parametrize("command", [["teleop", "--config"], ["drive"]])
def test_a_file_without_end_is_refused(command):
    done = wsp(*command, "/dev/zero")
    assert done.returncode == 2 and "/dev/zero is over the limit" in done.stderr


@pytest.mark.parametrize("name", ["010", "1.10", "no", "1e3", "12:30", "0x1F", "2026-02-28", "7"])
def test_a_name_stays_as_it_is_written(file, name):
    file.write_text(f"operator_name: {name}")
    assert read_config(file) == {"operator_name": name}


def test_numbers_are_decimal_and_may_have_an_exponent(file):
    file.write_text("frame_id: 010\nlinear_speed: 1e-3\nhttps: Yes")
    assert read_config(file) == {"frame_id": 10, "linear_speed": 0.001, "https": True}
    file.write_text("lag_s: 1e-1\nstale_state_s: 010")
    assert read_document(file, Limits, "") == Limits(lag_s=0.1, stale_state_s=10)
    assert load_yaml("[1e-3, -2.5E2, '1e3', 0, 0.5, -07, 1:30]") == [
        *(0.001, -250.0, "1e3", 0, 0.5, -7, "1:30")
    ]


def test_a_parameter_may_be_hexadecimal_or_binary(file):
    file.write_text("port: 0x2257\nframe_id: 0b101\nrate: 0x2")
    assert read_config(file) == {"port": 8791, "frame_id": 5, "rate": 2.0}


def test_a_robots_names_stay_as_they_are_written_and_its_numbers_stay_numbers(file):
    file.write_text(
        """
        name: no
        table_height_m: 0x1
        arms: {left: {joints: &arm [1, 02, 1.10, on, True], tool: {link: 7}}}
        controllers: [{type: forward_position, topic: /go, joints: *arm, preempts: yes}]
        cameras: {on: {topic: /image}}
        mock: {home: {1: 0.50, 1.10: 2}}
        tasks: {yes: 1e3}
        """
    )
    robot = read_robot_config(file)
    assert robot.joint_names == ["1", "02", "1.10", "on", "True"]
    assert (robot.name, robot.arms["left"].tool.link, [*robot.cameras]) == ("no", "7", ["on"])
    assert (robot.tasks, robot.simulated.home) == ({"yes": "1e3"}, {"1": 0.5, "1.10": 2})
    assert (robot.table_height_m, robot.controllers[0].preempts) == (1, True)


def test_a_name_that_no_topic_could_have_is_refused_in_plain_words(file):
    file.write_text("name: Bras gauché", "utf-8")
    with pytest.raises(WspError, match="name: a name has only the letters a to z, digits and _"):
        read_robot_config(file)


def test_anchors_and_merge_keys_work_and_a_merged_key_can_be_overridden():
    text = "a: &a {x: 1, y: &y [2]}\nb: &b {z: 3}\nc: {<<: [*a, *b], x: 4}\nd: *y"
    loaded = load_yaml(text)
    assert (loaded["c"], loaded["d"]) == ({"x": 4, "y": [2], "z": 3}, [2])


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_file_reads_as_it_does_in_any_other_program(path):
    assert load_yaml(path.read_text()) == yaml.safe_load(path.read_text())


def test_a_second_limits_block_does_not_lift_the_first(file):
    text = (shipped_config().parent / "robots" / "franka.yaml").read_text()
    file.write_text(f"{text}\nlimits: {{lag_s: 0.2}}\nlimits: {{lag_s: 0.3}}")
    with pytest.raises(WspError, match="the key 'limits' is also on line"):
        read_robot_config(file)


pieces = [*"[]{},?\n'\"\\#|>=", ": ", "- ", "  ", "a", "1", "0b_", "&a ", "*a ", "<<: ", "---\n"]
pieces += [f"!!{tag} " for tag in ("int", "float", "timestamp", "set", "omap", "binary", "map")]


@given(st.lists(st.sampled_from(pieces), max_size=12).map("".join), st.booleans())
def test_any_text_loads_or_is_refused_with_a_line(text, as_written):
    try:
        load_yaml(text, as_written=as_written)
    except YamlMistake as mistake:
        assert str(mistake).startswith("line ") and "\n" not in str(mistake)
