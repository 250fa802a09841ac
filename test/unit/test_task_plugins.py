"""Finding a lab's tasks by entry point, sound or faulty."""

import pytest

from support.lab import FAULTY_TASK_POINTS, TASK_POINTS, lab_installed
from wsp.backends import open_backend
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_sim.tasks import find_scripted_task, find_task, scene_of


@pytest.fixture(autouse=True)
def _lab(tmp_path):
    with lab_installed(tmp_path, TASK_POINTS | FAULTY_TASK_POINTS):
        yield


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("absent", "the task absent cannot be loaded from lab:Absent"),
        ("mute", "the task mute has no label"),
        ("misnamed", "the task misnamed calls itself push_cube"),
        ("flat", "the task flat has no scene 3 .*greater than 0"),
        ("push_cub", "did you mean push_cube"),
    ],
)
def test_a_fault_in_a_task_gets_one_line(name, words):
    with pytest.raises(WspError, match=words) as error:
        scene_of(find_task(name), 3)
    assert "\n" not in str(error.value)


def test_a_task_with_no_script_has_no_scripted_episodes():
    with pytest.raises(WspError, match="push_cube has no scripted expert"):
        find_scripted_task("push_cube")


def test_plug_ins_are_listed_after_the_built_in_tasks_and_broken_ones_are_left_out():
    listings = open_backend(Settings(), pictures=False).tasks(details=False)
    assert [listing.task for listing in listings][6:] == [
        *("pack_the_box", "far", "flat", "push_cube")
    ]
    assert listings[0].episodes[7].video_path.endswith("video/episode7.mp4")
    assert {episode.video_path for episode in listings[-1].episodes} == {""}
