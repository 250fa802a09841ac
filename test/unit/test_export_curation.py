"""A curator's decision and a take's status reach every export, which holds no local path."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest

from support import datasets, images
from support.commands import wsp
from support.recorded import CONTINUOUS, CRASHED, HUMANOID, ROBOT, STEPS
from support.takes import discard, label, rows_of, watched, write_take
from wsp.workflows import api
from wsp_core.errors import WspError
from wsp_core.io.files import locked, sha256
from wsp_core.takes import TakeSettings
from wsp_data.bags.take import load_take
from wsp_data.export import privacy
from wsp_data.export.evidence import sealed
from wsp_data.export.task3.export import export_take
from wsp_data.export.task3.trace import trace_header
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sources.episode_data import Sampling

PICTURES = [images.packed("png", images.encoded(datasets.numbered(1)))] * 3
RULINGS = {"labelled bad": partial(label, text="bad"), "discarded": discard}
rulings = pytest.mark.parametrize("ruling", RULINGS)
formats = pytest.mark.parametrize("format", ["task3", "lerobot"])


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for number, task in enumerate(("Stack", "Place", "Stack")):
        write_take(folder, number, info={"Stack": task})
    return folder


@pytest.fixture
def bags(originals, tmp_path):
    """Three takes in a folder that is not the default `--bag-root`. The second has its own task."""
    return sorted(shutil.copytree(originals, tmp_path / "takes").iterdir())


def export(format, *arguments, out="out", status=0):
    flags = {"task3": ("--allow-scripted", "--workers", 1), "lerobot": ("--workers", 1)}
    done = wsp("export", format, *arguments, "--out", out, *flags.get(format, ()), "--json")
    assert done.returncode == status, done.stderr
    return done.json


def mapping_file():
    (path := Path("mapping.yaml").absolute()).write_text(images.MAPPING)
    return path


def messages(notes):
    return [note["message"] for note in notes]


def evidence(root="out"):
    return [json.loads(p.read_text()) for p in sorted(Path(root).glob("meta/wsp/episode_*"))]


def held(format, root="out"):
    """The takes in an export, on which its list and its folders must agree."""
    if format == "lerobot":
        return [episode["key"] for episode in evidence(root)]
    rows = rows_of(Path(root, "references.jsonl" if format == "task3" else "inputs.jsonl"))
    folders = sorted(path.name for path in Path(root).iterdir() if path.is_dir())
    assert [row["sample_id"] for row in rows] == folders
    return folders


def names(*bags):
    return [bag.name for bag in bags]


def verified(root="out", *flags):
    found = wsp("verify", root, *flags, "--json").json
    assert found["problems"] == []
    return found


@formats
@rulings
def test_a_take_that_is_ruled_out_is_left_out_even_by_name(bags, format, ruling):
    RULINGS[ruling](bags[0])
    assert messages(export(format, *bags[:2])["skipped"]) == [f"it is {ruling}"]
    assert held(format) == names(bags[1])


@pytest.mark.parametrize("format", ["task3", "lerobot"])
def test_include_invalid_takes_a_bad_take_but_not_a_discarded_one(bags, format):
    label(bags[0], "bad")
    sources = [bags[0], discard(bags[1])]
    for _ in range(2):
        done = api.export(sources, "out", format=format, include_invalid=True, allow_scripted=True)
        assert (held(format), done.outdated, done.removed) == (names(bags[0]), [], [])


@rulings
def test_the_consoles_export_says_why_not_and_takes_it_out(bags, ruling):
    for bag in bags[:2]:
        export_take(bag, Path("out"), allow_scripted=True)
    place = RULINGS[ruling](bags[0]) or bags[0]
    with pytest.raises(WspError, match=f"left out of exports, as it is {ruling}"):
        export_take(place, Path("out"), allow_scripted=True)
    assert held("task3") == names(bags[1])
    RULINGS[ruling](bags[1])
    export_take(bags[2], Path("out"), allow_scripted=True)
    assert held("task3") == names(bags[2])


@formats
def test_an_unreadable_review_keeps_a_take_out_but_takes_none_out(bags, format):
    export(format, bags[0])
    for bag in bags[:2]:
        (bag / "review.json").write_text("{")
    assert "review.json" in export(format, "takes")["skipped"][1]["message"]
    assert held(format) == names(bags[0], bags[2]) and not verified()["without_source"]


@rulings
def test_task3_and_its_inputs_let_a_take_go_and_have_it_back(bags, ruling):
    export("task3", *bags[:2])
    export("inputs", "out", out="inputs")
    place = RULINGS[ruling](bags[0])
    assert messages(export("inputs", "out", out="inputs")["removed"]) == [f"it is {ruling}"]
    assert export("inputs", "out", out="fresh")["inputs"] == names(bags[1])
    assert messages(export("task3", bags[1])["removed"]) == [f"it is {ruling}"]
    assert held("task3") == held("inputs", "inputs") == names(bags[1])

    place.rename(bags[0]) if place else label(bags[0], "good")
    export("task3", *bags[:2])
    export("inputs", "out", out="inputs")
    assert held("task3") == held("inputs", "inputs") == names(*bags[:2])


def test_an_input_goes_after_its_task3_folder_has(bags):
    export("task3", bags[0])
    export("inputs", "out", out="inputs")
    discard(bags[0])
    export("task3", bags[0], status=1)
    assert export("inputs", "out", out="inputs", status=1)["removed"][0]["take"] == bags[0].name
    assert held("inputs", "inputs") == []


def test_inputs_say_when_they_cannot_see_a_label(bags):
    export("task3", bags[0])
    label(Path("takes").rename("moved") / bags[0].name, "bad")
    assert "--bag-root" in export("inputs", "out", out="inputs")["warnings"][0]["message"]
    assert export("inputs", "out", "--bag-root", "moved", out="inputs", status=1)["removed"]


@formats
def test_the_last_take_goes_too_with_no_cache_and_another_can_follow(bags, format):
    folder = Path("alone")
    folder.mkdir()
    export(format, bag := bags[0].rename(folder / "renamed"))
    discard(bag)
    shutil.rmtree("cache")
    done = export(format, folder, *["--rewrite"] * (format == "lerobot"), status=1)
    assert (len(done["removed"]), held(format), verified()["videos"]) == (1, [], 0)
    assert not any(Path("out").rglob("*.mp4"))
    export(format, bags[1])
    assert held(format) == names(bags[1]) and verified()["videos"] == 1


def test_what_the_bag_cannot_make_again_is_kept(bags):
    export("task3", bags[0])
    folder = Path("out", bags[0].name)
    (folder / "notes.txt").write_text("mine")
    (folder / "first_frame.png").write_text("retouched")
    with Path("out/references.jsonl").open("a") as file:
        file.write('{"sample_id": "theirs"}\n')
    label(bags[0], "bad")
    assert ".withdrawn" in export("task3", bags[0], status=1)["removed"][0]["message"]
    kept = {path.name: path.read_text() for path in Path("out/.withdrawn", folder.name).iterdir()}
    assert kept == {"notes.txt": "mine", "first_frame.png": "retouched"}
    assert rows_of(Path("out/references.jsonl")) == [{"sample_id": "theirs"}]


def files_of(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in Path(root).rglob("*") if p.is_file()}


@pytest.mark.parametrize(("ruling", "version"), [("labelled bad", "v3.0"), ("discarded", "v2.1")])
def test_a_dataset_names_its_bad_take_and_a_rewrite_gives_one_that_never_had_it(
    bags, ruling, version
):
    export("lerobot", "takes", "--format", version)
    before, last_video = files_of("out"), max(Path("out").rglob("*.mp4")).stat().st_ino
    RULINGS[ruling](bags[0])
    (note,) = messages(export("lerobot", bags[2])["outdated"])
    assert note == f"it is episode 0, but it is {ruling}: pass --rewrite to take it out"
    assert files_of("out") == before

    done = api.export(bags[2], "out", rewrite=True)
    assert (done.episodes, len(done.removed), done.outdated) == (2, 1, [])
    assert (max(Path("out").rglob("*.mp4")).stat().st_ino == last_video) == (version == "v2.1")
    assert done.frames == export("lerobot", "takes", "--format", version, out="fresh")["frames"]
    assert files_of("out") == files_of("fresh")
    rows, half = datasets.table(Path("out")), done.frames // 2
    assert rows["episode_index"] == rows["task_index"] == [0] * half + [1] * half
    assert rows["index"] == list(range(done.frames)) and not verified()["without_source"]


def test_a_rewrite_does_not_vouch_for_a_table_that_has_changed(bags):
    export("lerobot", *bags[:2])
    with Path("out/data/chunk-000/file-000.parquet").open("ab") as table:
        table.write(b"0")
    before = files_of("out")
    label(bags[0], "bad")
    assert "has changed" in export("lerobot", *bags[:2], "--rewrite", status=2)["error"]
    assert files_of("out") == before


def test_an_interrupted_take_is_marked_and_then_replaced_once_it_has_gone_on(bags):
    shutil.rmtree(bags[0])
    write_take(bags[0].parent, 0, share=0.7)
    for format in ("task3", "lerobot"):
        assert "interrupted" in export(format, *bags[:2], out=format)["warnings"][0]["message"]
    assert "interrupted" in export("inputs", "task3", out="inputs")["warnings"][0]["message"]
    short = evidence("lerobot")[0]["frames"]
    assert statuses(bags[0].name, 0) == {"interrupted"}
    assert export("lerobot", "takes", out="lerobot")["outdated"] == []

    shutil.rmtree(bags[0])
    write_take(bags[0].parent, 0)
    assert not verified("task3")["without_source"] and not verified("lerobot")["without_source"]
    assert "was replaced" in export("task3", *bags[:2], out="task3")["removed"][0]["message"]
    assert export("inputs", "task3", out="inputs")["warnings"] == []
    assert "--rewrite" in export("lerobot", "takes", out="lerobot")["outdated"][0]["message"]
    assert export("lerobot", bags[1], "--rewrite", out="lerobot")["added"] == 1
    assert held("lerobot", "lerobot") == names(bags[1], bags[2], bags[0])
    assert statuses(bags[0].name, 2) == {"passed"} and evidence("lerobot")[2]["frames"] > short
    assert held("task3", "task3") == held("inputs", "inputs") == names(*bags[:2])
    assert verified("task3")["videos"] == 2 and verified("lerobot")["videos"] == 3


def stated(name, episode):
    """Each place that says what a take is, in the folders task3, inputs and lerobot."""
    read = lambda *parts: json.loads(Path(*parts).read_text())  # noqa: E731
    return [
        read("task3", name, "teleoperation_trace.json"),
        read("task3", name, "dataset_row.json")["metadata"],
        rows_of(Path("task3/references.jsonl"))[0]["metadata"],
        read("inputs", name, "input.json"),
        rows_of(Path("inputs/inputs.jsonl"))[0],
        evidence("lerobot")[episode]["provenance"],
        wsp("inspect", Path("task3", name), "--json").json,
    ]


def statuses(name, episode):
    return {place["status"] for place in stated(name, episode)}


def test_a_mocks_take_says_so_everywhere():
    for format, source in (("task3", ROBOT), ("lerobot", ROBOT), ("inputs", "task3")):
        (warning,) = messages(export(format, source, out=format)["warnings"])
        assert "mock robot" in warning
    summary = api.open(ROBOT).summary()
    places = [*stated(summary.id, 0), wsp("inspect", ROBOT, "--json").json]
    assert {(place["origin"], place["status"]) for place in places} == {("mock", "passed")}
    assert summary.origin == "mock"
    counts = wsp("inspect", "lerobot", "--json").json
    assert (counts["origins"], counts["statuses"]) == ({"mock": 1}, {"passed": 1})


@pytest.mark.parametrize("kind", ["crashed", "robot", "humanoid"])
def test_every_kind_of_interrupted_take_exports_with_a_warning(kind, tmp_path):
    source = {"robot": ROBOT, "humanoid": HUMANOID}.get(kind)
    bag = write_take(tmp_path, 0, source=source, share=0.8) if source else CRASHED
    assert any("interrupted" in text for text in messages(export("lerobot", bag)["warnings"]))
    assert evidence()[0]["provenance"]["status"] == "interrupted"
    assert wsp("inspect", bag, "--json").json["status"] == "interrupted"
    assert export("lerobot", bag)["outdated"] == []


def add_strays(folder):
    """Another recorder's bag, one with no file, one of noise, and one that fails validation."""
    images.write_camera_bag(folder / "foreign", PICTURES)
    for name, file in (("void", "metadata.yaml"), ("noise", "0.mcap")):
        (folder / name).mkdir()
        (folder / name / file).write_bytes(b"\x89MCAP0\r\n" + bytes(range(200)))
    return ["foreign", "noise", "void"]


@formats
def test_what_is_unfit_is_skipped_in_a_folder_and_an_error_by_name(bags, format):
    strays = add_strays(bags[0].parent)
    shutil.rmtree(bags[2])
    with locked(next(bags[1].glob("*.mcap"))):  # As a recorder holds it.
        done = export(format, "takes")
    notes = {Path(note.get("bag") or note["source"]).name: note for note in done["skipped"]}
    assert (sorted(notes), done["errors"]) == (sorted([*strays, bags[1].name]), [])
    assert "still being recorded" in notes[bags[1].name]["message"]
    export(format, "takes")
    assert held(format) == names(*bags[:2])
    assert len(export(format, *(f"takes/{name}" for name in strays), status=2)["errors"]) == 3


def bags_opened(run):
    opened = set()

    def note(event, arguments):
        if event in ("open", "sqlite3.connect") and (
            name := next((s for s in (".mcap", ".db3", ".hdf5") if s in str(arguments[0])), None)
        ):
            opened.add(Path(str(arguments[0]).partition(name)[0]).parent.name)

    with watched(note):
        run()
    return opened


@formats
def test_a_repeated_export_opens_only_the_bag_that_is_new(bags, format):
    folder = bags[0].parent
    add_strays(folder)
    label(bags[1], "bad")
    discard(write_take(folder, 3))
    write_take(folder, 4, share=0.7)
    shutil.copytree(HUMANOID, folder / "humanoid")
    if format == "lerobot":
        label(folder / "humanoid", "bad")
    with next(bags[2].glob("*.mcap")).open("r+b") as damaged:
        damaged.truncate(damaged.seek(0, 2) * 3 // 4)
    run = partial(export, format, "takes", status=int(format == "task3"))
    assert bags[0].name in bags_opened(run)
    assert bags_opened(run) == set()
    new = write_take(folder, 5)
    discard(bags[0])
    assert bags_opened(run) == {new.name}


@formats
def test_a_take_that_is_not_clean_is_not_opened_again(format):
    run = partial(export, format, STEPS, "--clean-only", status=1)
    assert (bags_opened(run), bags_opened(run)) == ({STEPS.name}, set())
    export(format, STEPS)


def test_a_foreign_bag_or_an_episode_file_that_is_there_is_not_opened_again(tmp_path):
    bag = images.write_camera_bag(tmp_path / "bag", PICTURES)
    episodes = datasets.write_numbered_episodes(tmp_path / "count/clean", [3])
    for out, given in (("a", (bag, "--mapping", mapping_file())), ("b", (episodes,))):
        run = partial(export, "lerobot", *given, out=out)
        assert bags_opened(run) and not bags_opened(run)


@formats
def test_an_export_needs_no_cache(bags, format, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    export(format, bags[0])
    discard(bags[0])
    done = export(format, bags[1])
    assert len(done["removed"] + done.get("outdated", [])) == 1


def test_no_export_holds_a_path_and_verify_still_finds_the_sources(bags, tmp_path):
    shutil.copytree(HUMANOID, tmp_path / "humanoid")
    shutil.copytree(ROBOT, tmp_path / "robot")
    foreign = images.write_camera_bag(tmp_path / "foreign", PICTURES)
    sources = {
        "arms": (bags[0],),
        "humanoid": (tmp_path / "humanoid",),
        "robot": (tmp_path / "robot", "--format", "v2.1"),
        "foreign": (foreign, "--mapping", mapping_file()),
        "episodes": (datasets.write_numbered_episodes(tmp_path / "count/clean", [3]),),
    }
    for name, given in sources.items():
        export("lerobot", *given, out=tmp_path / "exports" / name)
    export("task3", bags[0], tmp_path / "robot", out=tmp_path / "exports/task3")
    export("inputs", tmp_path / "exports/task3", out=tmp_path / "exports/inputs")
    for name, data in files_of("exports").items():
        assert not any(path.name.encode() in data for path in (tmp_path, tmp_path.parent)), name
    Path("exports").rename("shared")
    for name in (*sources, "task3"):
        assert (found := verified(f"shared/{name}"))["videos"] and not found["without_source"]
    shutil.rmtree("cache")
    assert verified("shared/arms")["without_source"]
    assert not verified("shared/arms", "--bag-root", "takes")["without_source"]


def test_a_dataset_with_absolute_paths_needs_no_cache_to_find_its_takes(bags):
    export("lerobot", bags[0])
    name, listing = "meta/wsp/episode_000000.json", Path("out/meta/wsp/export.json")
    Path("out", name).write_text(json.dumps(evidence()[0] | {"source": str(bags[0])}))
    document = json.loads(listing.read_text())
    document["sha256"][name] = sha256(Path("out", name))
    listing.write_text(json.dumps(sealed(document)))
    shutil.rmtree("cache")
    assert not verified()["without_source"]
    discard(bags[0])
    done = export("lerobot", bags[1].rename("elsewhere"))
    assert (done["episodes"], len(done["outdated"]), verified()["without_source"]) == (2, 1, [])


def test_success_only_takes_a_robots_take_once_it_is_marked_successful(tmp_path):
    bag = shutil.copytree(ROBOT, tmp_path / "takes/robot")
    skipped = export("lerobot", bag, "--success-only", status=1)["skipped"]
    assert messages(skipped) == ["it is not known to have succeeded"]
    (bag / "review.json").write_text(json.dumps({"success": True}))
    assert export("lerobot", bag, "--success-only")["added"] == 1


@formats
def test_a_checkouts_sample_joins_the_users_takes_only_if_it_is_named(format, bags):
    Path("colcon.meta").touch()
    shutil.copytree(bags[0], "bags/sample")
    export(format, "bags", out="alone")
    shutil.move(bags[1], "bags")
    export(format, "bags", out="folder")
    export(format, "bags", "bags/sample", out="named")
    alone, folder, named = (set(held(format, out)) for out in ("alone", "folder", "named"))
    assert len(alone) == len(folder) == 1 and alone != folder and named == alone | folder


def test_a_mended_review_is_not_remembered_as_unreadable(bags):
    (bags[0] / "review.json").write_text("{")
    export("lerobot", bags[0], "--include-invalid", status=2)
    label(bags[0], "good")
    assert export("lerobot", bags[0], "--include-invalid")["added"] == 1


def test_the_paths_that_a_bag_recorded_stay_out_of_its_exports():
    source = api.open(CONTINUOUS)
    info = (take := source.take).info
    settings = info.settings.model_copy(update={"fixed_delta_source": "/home/ann/takes/one"})
    episode = info.episode.model_copy(update={"video": "../../home/ann/t/c/video/episode0.mp4"})
    take.info = info.model_copy(update={"settings": settings, "episode": episode})
    trace, (sampled,) = trace_header(take), source.episodes(Sampling())
    assert (
        trace["fixed_delta_source"] == sampled.provenance["settings"]["fixed_delta_source"] == "one"
    )
    assert trace["reference_video"] == "t/c/video/episode0.mp4"
    assert trace_header(load_take(CONTINUOUS))["reference_video"] == info.episode.video
    named = TakeSettings(fixed_delta_source="~/takes/one/teleoperation_trace.json")
    assert privacy.shareable_settings(named)["fixed_delta_source"] == "one/teleoperation_trace.json"


def test_verify_says_what_it_checked_of_a_site(bags):
    assert wsp("view", bags[0], "--publish", "site").returncode == 0
    (video,) = Path("site").rglob("*.mp4")
    frames, files = len(datasets.frames(video)), len(files_of("site")) - 1
    expected = f"PASS: {frames} frames in 1 video, {files} files hashed\n"
    assert wsp("verify", "site").stdout == expected
    datasets.write_video(video, [datasets.numbered(0)] * 2, 10)
    assert f"has 2 frames, not {frames}" in wsp("verify", "site").stdout
    video.write_bytes(b"no video")
    assert "cannot be decoded" in wsp("verify", "site").stdout


def test_an_export_reuses_the_listings_sensor_checks_until_the_bag_changes(tmp_path, monkeypatch):
    bag = shutil.copytree(STEPS, tmp_path / "bags" / "take")
    finding = SensorFinding("joint_stuck", "left_joint_1", 0.5, 1.5, "it stuck")

    def exported_failures(out):
        return export_take(bag, tmp_path / out, allow_scripted=True).report["failures"]

    with monkeypatch.context() as patch:
        patch.setattr("wsp_data.sensors.take.check_joints", lambda _: SensorReport((finding,)))
        api.open(bag).facts()
    assert [found["message"] for found in exported_failures("recalled")] == ["it stuck"]
    assert api.validate(bag).passed  # It always reads the sensors itself.
    next(bag.glob("*.mcap")).touch()
    assert exported_failures("read") == []
