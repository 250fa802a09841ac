"""A lab's own source and writer, each with only the members that its protocol requires."""

import json

import pytest

from support import datasets, plugins
from support.commands import wsp
from support.recorded import CONTINUOUS, STEPS
from support.takes import discard, label, write_take
from wsp.workflows import api
from wsp_core.errors import WspError
from wsp_data.export.writers import WRITERS
from wsp_data.sources import registry

CODE = '''
import json
from fractions import Fraction

import numpy as np

from support.datasets import numbered
from wsp_core.errors import WspError
from wsp_data.sources.episode_data import EpisodeData
from wsp_data.sources.protocols import Summary


class Counts:
    """A file with each episode's first number. It claims a name that wsp knows too."""

    def __init__(self, path):
        self.path = path

    @classmethod
    def matches(cls, path):
        return path.name.endswith(".lab.hdf5") or (path / "metadata.yaml").exists()

    def summary(self):
        return Summary(self.path.name, "counts", success=True)

    def episodes(self, sampling):
        with self.path.open() as file:
            for first in file.read().split():
                if not first.isdigit():
                    raise WspError(f"{first} is no number")
                rows = int(first) + np.arange(3.0)[:, None]

                def frames(rows=rows):
                    assert not file.closed
                    return (numbered(int(number)) for number in rows[:, 0])

                yield EpisodeData(
                    "Count.", None, Fraction(10), rows, rows + 1, ["n"], ["n"], {"eye": frames}
                )


class Lines:
    def __init__(self, out):
        self.path, self.lines = out / "lines.json", []

    def add(self, episode):
        frames = {name: len(list(frames())) for name, frames in episode.cameras.items()}
        self.lines.append([episode.provenance["source_id"], len(episode.action), frames])

    def finish(self):
        self.path.write_text(json.dumps(self.lines))
'''


@pytest.fixture(autouse=True)
def installed(tmp_path_factory, monkeypatch):
    groups = {
        "wsp.sources": {"counts": "lab_formats:Counts", "broken": "lab_formats:Absent"},
        "wsp.writers": {"lines": "lab_formats:Lines"},
    }
    monkeypatch.syspath_prepend(
        plugins.install(tmp_path_factory.mktemp("site"), "lab_formats", CODE, groups)
    )
    forget()
    yield
    forget()


def forget():
    registry._load.cache_clear()
    for found in (registry.SOURCES, WRITERS):
        vars(found).pop("_installed", None)


@pytest.fixture
def counts(tmp_path):
    (path := tmp_path / "a.lab.hdf5").write_text("100 200")
    return path


def test_it_is_asked_before_general_formats_but_after_wsps_own(counts):
    assert (registry.kind_of(counts), registry.kind_of(STEPS)) == ("counts", "arm_bag")


def test_commands_use_what_it_has_and_refuse_the_rest(counts):
    done = wsp("inspect", counts, "--json")
    assert (done.returncode, done.json["kind"], done.json["success"]) == (0, "counts", True)
    assert done.stderr.count("the source broken cannot be loaded") == 1
    with pytest.raises(WspError, match="of the kind counts: use wsp inspect, export lerobot"):
        api.validate(counts)


def test_each_of_its_episodes_is_exported_once_and_verified(counts, tmp_path):
    result = api.export(tmp_path, out := tmp_path / "out")
    assert (result.added, result.episodes, result.frames) == (2, 2, 6)
    assert datasets.table(out)["action"] == [101, 102, 103, 201, 202, 203]
    again = api.export(tmp_path, out)
    assert (again.added, again.episodes, len(again.skipped)) == (0, 2, 1)
    verified = wsp("verify", out, "--json").json
    assert (verified["problems"], verified["without_source"], verified["frames"]) == ([], [], 6)
    counts.write_text("100 300")
    (problem,) = wsp("verify", out, "--json").json["problems"]
    assert "file-000.mp4 from frame 3 differs from its source" in problem


def test_a_source_that_ignores_the_rate_is_refused(counts, tmp_path):
    with pytest.raises(WspError, match="it has 10 fps, not 25"):
        api.export(counts, tmp_path / "out", fps=25)


def test_its_writer_gets_no_bad_or_discarded_take_and_cannot_rewrite(tmp_path):
    bad, binned, good = (write_take(tmp_path / "takes", number) for number in range(3))
    label(bad, "bad")
    api.export([bad, discard(binned), good], tmp_path / "out", format="lines")
    assert [row[0] for row in json.loads((tmp_path / "out/lines.json").read_text())] == [good.name]
    with pytest.raises(WspError, match="the lines writer cannot rewrite"):
        api.export(good, tmp_path / "out", format="lines", rewrite=True)


def test_its_writer_gets_every_good_episode_and_is_finished_after_an_error(counts, tmp_path):
    counts.write_text("100 x")
    with pytest.raises(WspError, match=r"a\.lab\.hdf5: x is no number"):
        api.export([counts, CONTINUOUS], tmp_path / "out", format="lines")
    ours, take = json.loads((tmp_path / "out/lines.json").read_text())
    assert ours == ["a.lab.hdf5", 3, {"eye": 3}]
    assert take[0] == api.open(CONTINUOUS).summary().id and take[2] == {"head_camera": take[1]}
