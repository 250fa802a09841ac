"""The registry, with real entry points."""

import pytest

from support.plugins import install
from wsp_core.errors import WspError
from wsp_core.plugins import FileRegistry, Registry


@pytest.fixture
def things(tmp_path, monkeypatch):
    points = {"Mine": "lab_things:MINE", "pi": "lab_things:MINE", "broken": "lab_things:ABSENT"}
    monkeypatch.syspath_prepend(install(tmp_path, "lab_things", "MINE = 7", {"wsp.things": points}))
    return Registry("thing", {"tau": "math:tau", "pi": "math:pi"})


def test_built_ins_come_first_in_their_own_order_and_cannot_be_replaced(things):
    assert list(things) == ["tau", "pi", "broken", "mine"]
    assert (things.load("pi"), things.load("mine")) == (pytest.approx(3.14159), 7)


def test_an_unknown_name_gets_the_nearest_and_the_list(things):
    with pytest.raises(WspError, match=r"thing 'mien' \(did you mean mine\?\): use one of tau, pi"):
        things.load("mien")


def test_a_plug_in_that_does_not_load_is_named_with_its_cause(things):
    with pytest.raises(WspError, match=r"broken cannot be loaded from lab_things:ABSENT .*ABSENT"):
        things.load("broken")


def test_a_name_that_two_packages_claim_is_refused(things, tmp_path):
    install(tmp_path, "other", "MINE = 8", {"wsp.things": {"mine": "other:MINE"}})
    with pytest.raises(WspError, match=r"mine is in \w+ 1.0 and \w+ 1.0: uninstall one"):
        things.load("mine")
    assert (things.origin("pi"), things.origin("broken")) == ("built in", "lab_things 1.0")


def test_an_entry_point_that_names_a_module_gives_the_file_beside_it(tmp_path, monkeypatch):
    points = {"mine": "lab_files", "absent": "lab_files"}
    monkeypatch.syspath_prepend(install(tmp_path, "lab_files", "", {"wsp.files": points}))
    (tmp_path / "mine.yaml").touch()
    files = FileRegistry("file", {})
    assert files.find("Mine") == files.find(str(tmp_path / "mine.yaml")) == tmp_path / "mine.yaml"
    with pytest.raises(WspError, match=r"lab_files 1\.0 has no .*absent\.yaml"):
        files.find("absent")
