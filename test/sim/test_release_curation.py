"""A release whose take is ruled out after it was made. Its episodes are all reused, not played."""

import json
import shutil

import pytest

from support.commands import wsp
from support.recorded import HUMANOID, RELEASE
from support.takes import discard, label, rows_of, write_take
from wsp.settings.installation import versions
from wsp_data.export.releases import folder


def as_if_made_from(root, episodes_take, donors_take):
    """The recorded release, with one take behind its episode and another behind a donor."""
    (trial,) = rows_of(shutil.copytree(RELEASE, root) / "meta/lineage.jsonl")
    for name, take in (("lineage", episodes_take), ("donors", donors_take)):
        trial["about"]["origin"] |= {"kind": "take", "name": take.name}
        (root / f"meta/{name}.jsonl").write_text(json.dumps(trial) + "\n")
    provenance = json.loads((root / folder.PROVENANCE_FILE).read_text())
    (root / folder.PROVENANCE_FILE).write_text(json.dumps(provenance | {"versions": versions()}))
    (root / folder.SUMS_FILE).write_text(folder.sums_text(root))
    return root


def release(*arguments):
    flags = ("--task", "put_object_cabinet", "--quotas", 1, "--no-video", "--workers", 1)
    return wsp("release", *flags, *arguments)


def origins(root, name):
    return [row["about"]["origin"]["name"] for row in rows_of(root / f"meta/{name}.jsonl")]


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("ruling", ["labelled bad", "discarded"])
def test_a_release_says_that_it_holds_a_bad_take_and_the_next_leaves_it_out(tmp_path, ruling):
    first, second = (write_take(tmp_path / "takes", number) for number in range(2))
    old, made = as_if_made_from(tmp_path / "old", first, second), tmp_path / "made"
    arguments = ("--sources", first.parent, "--from", old, "--out", made)
    assert release(*arguments, "--json").json["outdated"] == []
    assert origins(made, "lineage") == [first.name]
    sums = (made / folder.SUMS_FILE).read_text()

    discard(first) if ruling == "discarded" else label(first, "bad")
    outdated = [{"source": first.name, "message": f"it is {ruling}"}]
    assert release(*arguments, "--json").json["outdated"] == outdated
    assert f"pass --from {made}" in release(*arguments).stdout
    assert folder.sums_text(made) == sums

    done = release("--sources", second, "--from", made, "--out", new := tmp_path / "new", "--json")
    assert done.json["unusable_sources"] == {first.name: f"it is {ruling}"}
    assert (origins(new, "lineage"), origins(new, "donors")) == ([second.name], [])
    for path in filter(lambda path: path.is_file(), new.rglob("*")):
        assert tmp_path.name.encode() not in path.read_bytes(), path

    for bag in list(first.parent.glob("[!.]*")):
        discard(bag)
    assert len(release(*arguments, "--json").json["outdated"]) == 2


def test_a_source_that_is_ruled_out_or_unfit_is_refused_without_its_path(tmp_path):
    bad, binned = (write_take(tmp_path / "takes", number) for number in range(2))
    label(bad, "bad")
    discard(binned)
    other = shutil.copytree(HUMANOID, tmp_path / "humanoid")
    done = release("--sources", bad, binned, other, "--out", tmp_path / "out")
    assert done.returncode == 2 and str(tmp_path) not in done.stderr
    for words in (f"{bad.name}: it is labelled bad", f"{binned.name}: it is discarded", "no take"):
        assert words in done.stderr
