"""Runs the manual's Python examples, and compares what they print with what the page says."""

import re
import sys
from pathlib import Path

import pytest
from std_msgs.msg import Float64

from support.plugins import install
from wsp.recording.interfaces import message_class
from wsp_core.inputs.devices import INPUTS, InputOptions
from wsp_data.export.writers import WRITERS
from wsp_data.sources.registry import SOURCES
from wsp_sim.tasks import TASKS

DOCS = Path(__file__).resolve().parents[2] / "docs"
EXTENDING = DOCS / "guides" / "extending.md"
MODULE_HEADER = "# my_lab.py\n"


def examples(page):
    """Each Python block, with the text block that directly follows it, if there is one."""
    pattern = r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page, capsys):
    scripts = [pair for pair in examples(page) if not pair[0].startswith(MODULE_HEADER)]
    assert scripts
    names = {}
    for code, printed in scripts:
        exec(compile(code, page.name, "exec"), names)
        assert capsys.readouterr().out == printed, code


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def my_lab(tmp_path, monkeypatch):
    """The guide's module, installed with the entry points of the guide's pyproject.toml."""

    def forget_plugins():
        sys.modules.pop("my_lab", None)
        for registry in (TASKS, INPUTS, SOURCES, WRITERS):
            vars(registry).pop("_installed", None)

    code = "".join(code for code, _ in examples(EXTENDING) if code.startswith(MODULE_HEADER))
    points = re.findall(r'entry-points\."(.*)"\]\n(\w+) = "(.*)"', EXTENDING.read_text())
    groups = {group: {name: target} for group, name, target in points}
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(install(site, "my_lab", code, groups))
    forget_plugins()
    yield
    forget_plugins()


@pytest.mark.slow
def test_the_api_examples_print_what_the_page_says(capsys):
    run_examples(DOCS / "reference" / "python.md", capsys)


@pytest.mark.slow
def test_the_policy_examples_print_what_the_page_says(capsys, tmp_path, monkeypatch):
    page = DOCS / "guides" / "policies.md"
    (tmp_path / "my_policy.py").write_text(examples(page)[0][0])
    monkeypatch.setattr(sys, "path", list(sys.path))
    run_examples(page, capsys)


@pytest.mark.usefixtures("my_lab")
def test_the_guides_task_writer_and_source_work_together(capsys):
    run_examples(EXTENDING, capsys)


@pytest.mark.usefixtures("my_lab")
def test_the_guides_device_turns_its_message_into_a_velocity():
    lever = INPUTS.load("lever")(InputOptions(Path(), frozenset()))
    assert message_class(lever.topics["lever"]) is Float64
    message = Float64(data=-0.5)
    lever.observe("lever", message)
    (intent,) = lever.read("lever", message, None).intents
    assert (intent.arm, intent.linear_m_s, intent.human) == ("left", (0, 0, -0.05), True)
