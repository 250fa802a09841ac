"""Files that appear whole or not at all, and their locks."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from wsp_core.errors import WspError
from wsp_core.io import files


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_staged_folder_appears_only_when_done_and_without_a_killed_runs_files(tmp_path):
    (tmp_path / ".partial-take").mkdir()
    (tmp_path / ".partial-take" / "stale").touch()
    with files.staged(tmp_path / "take") as partial:
        partial.mkdir()
        (partial / "new").touch()
        assert not (tmp_path / "take").exists()
    assert names(tmp_path) == ["take"] and names(tmp_path / "take") == ["new"]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write_whole(tmp_path / "note", "café")
    with pytest.raises(KeyboardInterrupt), files.staged(tmp_path / "note") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert names(tmp_path) == ["note"] and (tmp_path / "note").read_bytes() == b"caf\xc3\xa9"


def test_a_lock_shows_while_it_is_held_and_ends_with_an_error(tmp_path):
    with pytest.raises(KeyError), files.locked(tmp_path):
        assert files.is_locked(tmp_path)
        raise KeyError
    assert not files.is_locked(tmp_path)


def test_a_claim_has_one_holder_at_a_time_and_leaves_its_neighbours_free(tmp_path):
    def add_one(_):
        with files.claimed(count):
            count.write_text(str(int(count.read_text()) + 1))

    (count := tmp_path / "count").write_text("0")
    with files.claimed(tmp_path / "neighbour"), ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(60)))
    assert count.read_text() == "60" and names(tmp_path) == ["count"]


def test_a_folder_that_cannot_be_made_names_the_flag(tmp_path):
    assert names(files.writable_folder(tmp_path / "a" / "b", "--out")) == []
    (tmp_path / "file").touch()
    with pytest.raises(WspError, match=r"Not a directory\): choose another folder with --out"):
        files.writable_folder(tmp_path / "file" / "below", "--out")


def test_sha256_of_the_standards_own_example(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert files.sha256(tmp_path / "file") == expected
