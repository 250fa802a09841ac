import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.product import ALL_COMMANDS
from wsp_core.errors import WspError
from wsp_core.inputs.script import parse_script
from wsp_core.io.text import read_text

ARMS = ("left", "right")


def parsed(text):
    return [(line, c.arm, c.name, c.scale) for line, c in parse_script(text, ARMS, "s.txt")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_script_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    lines = ["# Prüfung", "", " LEFT\tUp ", "right close quarter # gently", "left lift\u00a01.5"]
    (tmp_path / "脚本.txt").write_bytes(ending.join(lines).encode(encoding))
    assert parsed(read_text(tmp_path / "脚本.txt")) == [
        (3, "left", "up", 1.0),
        (4, "right", "close", 0.25),
        (5, "left", "lift", 1.5),
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rigth up", "did you mean right.*left, right"),
        ("left upp", "did you mean up"),
        ("left", "ARM COMMAND"),
        ("left up 0,5", "not a scale"),
        ("left up 0", "0.05 to 4"),
        ("left up nan", "0.05 to 4"),
    ],
)
def test_a_bad_line_is_named_with_the_valid_values(line, words):
    with pytest.raises(WspError, match=f"s.txt, line 2: .*{words}"):
        parsed(f"left up\n{line}")


def test_a_script_of_comments_is_refused():
    with pytest.raises(WspError, match="no commands"):
        parsed("# nothing\n")


@given(
    st.lists(
        st.tuples(st.sampled_from(ARMS), st.sampled_from(ALL_COMMANDS), st.floats(0.05, 4)),
        min_size=1,
    )
)
def test_any_commands_are_read_back(commands):
    text = "\n".join(f"{arm} {name} {scale}" for arm, name, scale in commands)
    assert [row[1:] for row in parsed(text)] == commands


@given(st.lists(st.sampled_from([*ARMS, "up", "1", "#", "\n", "-2"]) | st.text(max_size=3)))
def test_any_text_gives_runnable_commands_or_a_clear_error(words):
    with contextlib.suppress(WspError):
        for _, arm, name, scale in parsed(" ".join(words)):
            assert arm in ARMS and name in ALL_COMMANDS and 0.05 <= scale <= 4
