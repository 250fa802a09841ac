"""The registry, with real entry points."""

import pytest

from support.plugins import install
from wsp_core.errors import WspError
from wsp_core.plugins import Registry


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
