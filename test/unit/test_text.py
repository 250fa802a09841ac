"""Text, YAML, JSON and queue files, as people save them."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ConfigDict

from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.json_text import read_json_object, to_json
from wsp_core.io.queues import parse_queue
from wsp_core.io.text import read_text
from wsp_core.records import Record
from wsp_core.safety.limits import Limits


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "file").write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_every_usual_encoding_and_line_ending_reads_alike(saved, encoding, newline):
    mark = "\ufeff" if "16" in encoding else ""
    assert read_text(saved(f"{mark}Zoë{newline}机器人".encode(encoding))) == "Zoë\n机器人"


def test_a_legacy_encoding_is_read_only_when_asked_for_and_never_for_binary_data(saved):
    assert read_text(saved(b"Zo\xeb"), legacy="cp1252") == "Zoë"
    for data, legacy in ((b"Zo\xeb", ""), (b"Zo\xeb\0", "cp1252")):
        with pytest.raises(WspError, match="not UTF-8 at byte 2"):
            read_text(saved(data), legacy=legacy)


def test_a_file_that_is_too_large_or_missing_is_refused(saved, tmp_path):
    assert read_text(saved("abc"), most_bytes=3) == "abc"
    with pytest.raises(WspError, match="over the limit"):
        read_text(saved("abcd"), most_bytes=3)
    with pytest.raises(WspError, match="No such file"):
        read_text(tmp_path / "none")


class Cell(Record):
    model_config = ConfigDict(extra="forbid")

    name: str
    arms: dict[str, Limits]


def test_settings_may_be_in_any_case_but_chosen_names_keep_theirs(saved):
    cell = read_document(saved("NAME: Bench\nArms: {Big: {Lag_S: 0.3}}"), Cell, "name: a")
    assert cell == Cell(name="Bench", arms={"Big": Limits(lag_s=0.3)})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nmae: a\narms: {}", "nmae is not a setting: did you mean name?"),
        ("name: a\narms: {}\nzzz: 1", "zzz is not a setting: remove it"),
        ("", "name is missing: add it"),
        ("name: a\narms: {x: {lag_s: .nan}}", "arms.x.lag_s: Input should be a finite number"),
        ("name: a\narms: {x: {lag_s: -1}}", "equal to 0, and it is -1"),
        ("name: a\narms: {x: {singular_stop: 1}}", "arms.x: singular_stop must be below"),
        ("- a", "not a mapping: write lines such as 'name: a'"),
        ("name: a\n\tarms: 1", "line 2"),
    ],
)
def test_a_mistake_in_a_document_is_named_on_one_line(saved, text, words):
    with pytest.raises(WspError) as caught:
        read_document(saved(text), Cell, "name: a")
    assert words in str(caught.value) and "\n" not in str(caught.value)


def test_json_has_a_line_for_each_key_and_listed_object_and_never_nan():
    text = to_json({"a": (1, math.nan), "log": [{"x": math.inf}, {}]})
    assert text == '{\n "a": [1, null],\n "log": [\n  {"x": null},\n  {}\n ]\n}\n'


words = st.text('a"\\\né', max_size=3)
scalars = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words


@given(st.dictionaries(words, scalars | st.lists(st.just({"k": [1]}) | scalars, max_size=3)))
def test_written_json_reads_back_the_same(document):
    assert json.loads(to_json(document)) == document


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[]", "not a JSON object"), ("{", "not valid JSON"), ("[" * 100_000, "nested too deeply")],
    ids=["list", "cut", "deep"],
)
def test_anything_but_a_json_object_is_refused(saved, text, cause):
    with pytest.raises(WspError, match=f"{cause}.*: give a trace"):
        read_json_object(saved(text), "a trace")


@given(st.integers(0, 999_999), st.integers(0, 5), st.integers(0, 99))
def test_a_range_in_a_queue_equals_its_episodes_listed(first, more, frame):
    listed = "\n".join(f"lift__{index} {frame}" for index in range(first, first + more + 1))
    entries = parse_queue(f"lift {first} - {first + more}, {frame}", "queue")
    assert entries == parse_queue(listed, "queue") and len(entries) == more + 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("lift 1\nlift 5-3", "line 2: count upwards"),
        ("lift 0\nlift 1-100000", "line 2: count upwards, to 100000 in all"),
        ("\n\nlift", "line 3: write EPISODE_ID"),
        ("# nothing", "has no episodes"),
    ],
)
def test_a_bad_queue_is_refused_with_its_line(text, words):
    with pytest.raises(WspError, match=words):
        parse_queue(text, "queue")
