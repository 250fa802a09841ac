"""The guide to a task of one's own, followed word for word in the console."""

import glob
import json
import re
import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from support.page import Console
from support.product import ROOT, Running, command_line, wsp
from support.task_files import GUIDE, yaml_in


def keys_for(column):
    rows = re.findall(r"^\| [A-Z][a-z]+ .*\| (.*) \| (.*) \|$", GUIDE.read_text(), re.MULTILINE)
    return [key.lower().replace("⇧", "Shift+") for row in rows[1:] for key in row[column].split()]


@pytest.mark.parametrize(("robot", "column", "columns"), [("panda", 0, 8), ("so101", 1, 6)])
def test_the_guide_leads_from_an_obj_file_to_a_dataset(
    browser, tmp_path, monkeypatch, robot, column, columns
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").symlink_to(ROOT / "config")
    blocks = re.findall(r"```bash\n(.*?)```", GUIDE.read_text().replace("panda", robot), re.DOTALL)
    subprocess.run(["bash", "-ec", blocks[0]], check=True)
    (task := tmp_path / "my_task/cup_on_plate.yaml").write_text(yaml_in(GUIDE))
    check, teleop, export, verify = (
        shlex.split(line)[1:] for line in "".join(blocks[1:]).splitlines()
    )
    assert "no problems" in wsp(*check).stdout

    with Running(command_line(*teleop, "--port", 0)) as running:
        with Console(browser, running.expect(r"console is at (\S+)")[1]) as console:
            page = console.page
            console.wait_until_live()
            expect(page.locator("#goal")).to_contain_text("The cup is on top of the plate.")
            for key in keys_for(column):
                assert console.press(key)[1] in ("pass", "warning"), key
            expect(page.locator("#chip-success")).to_contain_text("Task succeeded")

            task.write_text(task.read_text().replace("Put the cup", "Set <b>it</b>"))
            page.fill("#seed", "4321")
            page.press("#seed", "Tab")
            console.start_take()
            expect(page.locator("#live-note")).to_contain_text("cup_on_plate__004321")
            expect(page.locator("#goal-instruction")).to_have_text("Set <b>it</b> on the plate.")
            expect(page.locator("#earlier option").nth(1)).to_contain_text("✓ scene 0")
            page.select_option("#earlier", index=1)
            expect(page.locator("#original-curtain")).to_be_hidden()
            page.click("#play")
            expect(page.locator("#scrub-frame")).to_have_text(re.compile(r"^[1-9]"))
            expect(page.locator("#goal")).to_be_hidden()
        assert running.interrupt() == 0

    export = [found for word in export for found in (glob.glob(word) if "*" in word else [word])]  # noqa: PTH207
    assert wsp(*export).returncode == 0 and wsp(*verify).returncode == 0
    info = json.loads((tmp_path / "outputs/cup_on_plate/meta/info.json").read_text())
    assert (info["robot_type"], info["total_episodes"]) == (robot, 1)
    assert info["features"]["action"]["shape"] == [columns]
    assert "observation.images.left_camera" in info["features"]
