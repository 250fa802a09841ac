"""Finding a real robot's config, and the mistakes in one."""

import pytest
import yaml

from wsp.settings.configuration import find_config, resolve, robot_choice
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.shipped import shipped_config
from wsp_core.robot_config import RobotConfig
from wsp_sim.robots import configured


def write_config(folder, edit=lambda config: None):
    config = yaml.safe_load(find_config("robots", "ur5e").read_text())
    config["urdf"] = str(find_config("robots", "ur5e").parent / config["mock"]["urdf"])
    edit(config)
    (path := folder / "fake.yaml").write_text(yaml.safe_dump(config))
    return path


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            lambda c: c.update(camera=c.pop("cameras")),
            "camera is not a setting: did you mean cameras",
        ),
        (lambda c: c["limits"].update(lag_s=-1), "limits.lag_s: .* and it is -1"),
        (
            lambda c: c["controllers"][0].update(joints=c["arms"]["left"]["joints"][1:]),
            "shoulder_pan_joint is in 0 controllers",
        ),
        (
            lambda c: c["controllers"][0].update(type="pid"),
            "'joint_trajectory', 'forward_position'",
        ),
        (lambda c: c["arms"]["left"]["tool"].update(link="tool"), "did you mean tool0"),
        (
            lambda c: c["arms"]["left"]["joints"].reverse(),
            "list shoulder_pan_joint, shoulder_lift",
        ),
        (lambda c: c.update(parts=[{"urdf": c["urdf"]}]), "urdf and parts both describe"),
        (lambda c: c.update(parts=[{"urdf": c.pop("urdf")}] * 2), "give each part a prefix"),
        (lambda c: c.update(urdf="none.urdf"), "cannot read .*none.urdf"),
        (lambda c: c.update(urdf="fake.yaml"), "not valid XML"),
    ],
)
def test_a_mistake_in_a_config_is_named(tmp_path, edit, words):
    path = write_config(tmp_path, edit)
    with pytest.raises(WspError, match=words):
        config = read_document(path, RobotConfig, "")
        configured.describe(
            config, configured.framed_urdf(config, configured.whole_urdf(config, path, str)), ()
        )


def test_a_config_is_found_by_name_or_path_with_or_without_the_mock(tmp_path):
    path = write_config(tmp_path)
    assert robot_choice("mock") == (shipped_config().with_name("mock.yaml"), True)
    assert robot_choice("UR5e.yaml") == (find_config("robots", "ur5e"), False)
    assert robot_choice(resolve(str(path), {"robot": "mock"}).robot) == (path, True)
    with pytest.raises(WspError, match="franka, panda"):
        robot_choice("ur6")
