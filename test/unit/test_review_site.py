"""What `wsp view --publish` writes, which is also what the review page is served."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq

from support import folders
from support.bags import rewrite_bag
from support.commands import wsp
from support.product import shared
from support.recorded import CRASHED, HUMANOID, ROBOT, STEPS
from wsp.workflows.review_episodes import review_contents
from wsp_data.review.site import Site


def published(path, out, status=0):
    done = wsp("view", path, "--publish", out, "--json")
    assert done.returncode == status, done.stderr
    count = done.json["episodes"]
    episodes = [json.loads((out / f"episodes/{n}/episode.json").read_text()) for n in range(count)]
    return done.json, episodes


def test_a_site_has_the_finished_takes_and_says_what_it_leaves_out(tmp_path):
    root = tmp_path / "bags"
    wsp("label", folders.copy(ROBOT, root), "unsure", "--note", "slow")
    wsp("label", folders.copy(STEPS, root), "bad")
    folders.copy(STEPS, root / ".discarded", "binned")
    folders.foreign(root)
    with folders.being_recorded(folders.copy(CRASHED, root)):
        done, (episode,) = published(root, tmp_path / "site")
    assert sorted(note.partition(": ")[2] for note in done["skipped"]) == [
        *("it holds no take of wsp's", "it is labelled bad", "it is still being recorded")
    ]
    facts = {"Status": "passed", "Origin": "mock", "Label": "unsure", "Note": "slow"}
    assert facts.items() < episode["facts"].items()
    (title,) = json.loads((tmp_path / "site/index.json").read_text())["episodes"]
    assert title.endswith("passed · mock · unsure · slow")
    assert wsp("verify", tmp_path / "site").returncode == 0
    refusal = wsp("view", root / "steps", "--publish", tmp_path / "other")
    assert refusal.returncode == 2 and "it is labelled bad" in refusal.stderr


def test_publishing_again_takes_a_bad_take_out_and_keeps_the_owners_files(tmp_path):
    root, site = tmp_path / "bags", tmp_path / "site"
    _, bag = folders.copy(ROBOT, root), folders.copy(CRASHED, root)
    _, episodes = published(root, site)
    assert {episode["facts"]["Status"] for episode in episodes} == {"passed", "interrupted"}
    (site / "CNAME").write_text("mine")
    wsp("label", bag, "bad")
    assert published(root, site)[0]["episodes"] == 1 and not (site / "episodes/1").exists()
    assert (site / "CNAME").read_text() == "mine" and wsp("verify", site).returncode == 0
    assert "is not empty" in wsp("view", root, "--publish", root).stderr


def test_an_episode_that_cannot_be_read_spoils_no_other(tmp_path):
    (folders.copy(ROBOT, tmp_path / "bags").parent / "episode0.hdf5").write_text("junk")
    done, (episode,) = published(tmp_path / "bags", tmp_path / "site", status=1)
    assert done["problems"][0].startswith("episode0 is left out") and episode["cameras"]


def test_a_failed_take_has_its_reason(tmp_path):
    bag = folders.altered(tmp_path, "gap", drop="/joint_states")
    _, (episode,) = published(bag, tmp_path / "site")
    assert episode["facts"]["Status"] == "failed"
    assert episode["reasons"] == ["/joint_states is off its grid: 60 messages for 61"]


def test_a_humanoids_take_shows_its_operator_its_action_delay_and_its_interruption(tmp_path):
    def edit(topic, _position, message):
        if topic == "/wsp/humanoid/take":
            info = json.loads(message.info_json)
            info["conditions"]["action_delay_s"] = 0.12
            message.info_json = json.dumps(info)
            if message.end_json:
                ending = {
                    "operator_name": "Ada",
                    "state": "interrupted",
                    "cause": "wsp was stopped",
                }
                message.end_json = json.dumps(json.loads(message.end_json) | ending)
        return message

    _, (episode,) = published(rewrite_bag(HUMANOID, tmp_path / "bag", edit), tmp_path / "site")
    facts = {"Operator": "Ada", "Action delay": "0.12 s", "Status": "interrupted"}
    assert facts.items() < episode["facts"].items()
    assert episode["reasons"] == ["it was interrupted: wsp was stopped"]


def test_large_integers_and_text_reach_the_page_and_a_spreadsheet_as_they_are(tmp_path):
    stamps = [1_790_000_000_000_000_001, 1_790_000_000_000_000_002]
    columns = {"episode_index": [0, 0], "stamp_ns": stamps, "said": ["=1+1", "<b>"], "x": [-1, 2]}
    for name in ("data", "meta"):
        (tmp_path / name).mkdir()
    pq.write_table(pa.table(columns), tmp_path / "data/0.parquet")
    info = {"codebase_version": "v2.1", "fps": 10, "features": {"said": {"dtype": "string"}}}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    _, (episode,) = published(tmp_path, site := tmp_path / "site")
    rows = json.loads((site / "episodes/0/rows-0.json").read_text())
    assert (rows["stamp_ns"], rows["said"]) == (list(map(str, stamps)), columns["said"])
    assert episode["texts"] == ["said"]
    first = next(csv.DictReader((site / "episodes/0/data.csv").read_text().splitlines()))
    assert (first["stamp_ns"], first["said"], first["x"]) == (str(stamps[0]), "'=1+1", "-1")


def test_every_channel_of_a_robotwin_episode_is_on_the_page(tmp_path):
    folder = shared("robotwin/data/stack_blocks_two/demo_clean")
    site = Site(tmp_path, "", review_contents(folder, None, None).episodes, [])
    episode = json.loads(site.file("episodes/0/episode.json").read_text())
    plotted = {name for plot in episode["plots"] for name in plot["channels"].values()}
    header = next(csv.reader(site.file("episodes/0/data.csv").read_text().splitlines()))
    assert any("endpose" in name for name in plotted)
    assert {name for name in header if not name.startswith(("row", "media_time"))} == plotted
