"""`wsp` as a program of its own."""

import subprocess
import sys

import pytest

from support import commands
from support.product import wsp


def test_help_loads_nothing_heavy():
    code = "import sys, wsp.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "rclpy", "sapien", "pydantic", "av", "aiohttp"} & set(loaded)


def test_the_program_exits_2_with_one_line_for_wrong_usage(tmp_path):
    done = wsp("teleop", "--port", "99999", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "wsp: port cannot be 99999: use 0 to 65535\n"


def test_doctor_passes_here_and_names_what_is_wrong(tmp_path):
    (tmp_path / "file").touch()
    done = wsp("doctor", "--port", 0, "--bag-root", tmp_path / "file" / "bags", "--json")
    assert done.returncode == 1
    assert [check["name"] for check in done.json["checks"] if not check["ok"]] == ["disk"]
    assert "--bag-root" in done.json["problems"][0]


def test_a_sourced_ros_is_not_mixed_with_the_wheels(tmp_path):
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    (index / "rclpy").touch()
    done = wsp("teleop", env={"AMENT_PREFIX_PATH": str(tmp_path)}, cwd=tmp_path)
    assert done.returncode == 2
    assert f"the one in {tmp_path} is sourced" in done.stderr


def test_bench_gives_each_ratio_beside_its_parts():
    names = ["key_to_frame"]  # It has both the graph and the bare loop.
    results = wsp("bench", *names, "--quick", "--json").json["results"]
    assert [result["name"] for result in results] == names
    assert all(r["ratio"] == pytest.approx(r["product"] / r["baseline"]) for r in results)
    assert "use one of" in commands.wsp("bench", "speed").stderr
