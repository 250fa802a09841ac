"""What is sent to a policy's server and read from it, and how a policy is named."""

import contextlib
import json
import pickle

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from wsp.policies.addresses import find_policy
from wsp.policies.packing import pack_openpi, pack_xpolicylab, unpack
from wsp.policies.training import read_training
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.policies.records import PolicyError

ONE_TWO = (
    "84c40b5f5f6e6461727261795f5fc3c40464617461c4080000803f00000040"
    "c4056474797065a33c6634c40573686170659102"
)
ARRAY = {b"__ndarray__": True, b"data": bytes(8), b"dtype": "<f4", b"shape": [2]}


def test_an_array_has_openpis_bytes():
    assert pack_openpi(np.array([1, 2], np.float32)).hex() == ONE_TWO


@given(arrays.arrays(st.sampled_from(["?", "u1", ">i4", "f4", "f8"]), arrays.array_shapes()))
def test_arrays_come_back_as_they_went(array):
    for pack in (pack_openpi, pack_xpolicylab):
        np.testing.assert_array_equal(unpack(pack({"a": array.T}))["a"], array.T, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        {b"nd": True, b"type": "|O", b"kind": b"O", b"shape": [1], b"data": pickle.dumps([1])},
        {b"nd": True, b"type": [["a", "|O"]], b"kind": b"V", b"shape": [1], b"data": bytes(8)},
        ARRAY | {b"dtype": "O"},
        ARRAY | {b"dtype": "<c8"},
        ARRAY | {b"shape": [3]},
        ARRAY | {b"shape": [2**40, 2**40]},
        {b"__ndarray__": True},
    ],
)
def test_only_whole_arrays_of_numbers_are_read(value):
    with pytest.raises(PolicyError, match="unreadable"):
        unpack(msgpack.packb({"actions": value}))


@given(st.integers(0, 70), st.binary(max_size=4))
def test_a_damaged_message_is_read_or_refused(at, junk):
    data = msgpack.packb({"actions": ARRAY})
    with contextlib.suppress(PolicyError):
        assert isinstance(unpack(data[:at] + junk + data[at + 1 :]), dict)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (" ws://lab/ ", "ws://lab:8000"),
        ("wss://lab:9/a?key=secret", "wss://lab:9/a"),
        ("xpolicylab://[::1]", "xpolicylab://[::1]:19000"),
        ("json:loads", "json:loads"),
    ],
)
def test_names(given, name):
    assert find_policy(Settings(policy=given)).name == name


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("http://lab:8000", "no policy's address"),
        ("ws://lab:port", "no policy's address"),
        ("ws://me:secret@lab", "WSP_POLICY_API_KEY"),
        ("localhost:8000", "ws://HOST:PORT"),
        ("absent_module:policy", "cannot be imported.*absent_module"),
        ("/", "no LeRobot checkpoint"),
    ],
)
def test_what_names_no_policy(given, words):
    with pytest.raises(WspError, match=words):
        find_policy(Settings(policy=given))


def test_a_checkpoint_is_found_from_its_run_and_says_what_it_reads(tmp_path):
    (folder := tmp_path / "act/checkpoints/000100/pretrained_model").mkdir(parents=True)
    (tmp_path / "act/checkpoints/last").symlink_to("000100")
    (folder / "model.safetensors").touch()
    inputs = {"observation.images.top": {"shape": [3, 48, 64]}}
    config = {"input_features": inputs, "output_features": {"action": {"shape": [6]}}}
    (folder / "config.json").write_text(json.dumps(config))
    address = find_policy(Settings(policy=str(tmp_path / "act")))
    assert (address.name, address.checkpoint) == ("act/000100", folder)
    training = read_training("", folder)
    assert (training.cameras, training.widths) == ({"top": (64, 48)}, {"action": 6})
    (folder / "config.json").write_text('{"input_features": 3}')
    with pytest.raises(WspError, match=r"config\.json is not as LeRobot writes it"):
        read_training("", folder)
