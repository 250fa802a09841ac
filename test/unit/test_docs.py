"""The manual against the code that it describes."""

import argparse
import json
import re
import shlex
from pathlib import Path

import pytest

import wsp
from wsp.cli.main import build_parser
from wsp.settings.parameters import PARAMETERS
from wsp_core import topics

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("src/*/setup.py"))

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    titles = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def parameter_row(parameter):
    default = json.dumps(parameter.default).strip('"')
    meaning = parameter.description
    if parameter.limits:
        meaning += " ({:.10g} to {:.10g})".format(*parameter.limits)
    if parameter.choices:
        meaning += f" ({', '.join(f'`{choice}`' for choice in parameter.choices)})"
    if parameter.variable:
        meaning += f". Also read from `{parameter.variable}`"
    nodes = ", ".join(parameter.nodes.split())
    return f"| `{parameter.name}` | {default and f'`{default}`'} | {meaning} | {nodes} |"


def parsers(parser):
    yield parser
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            for inner in action.choices.values():
                yield from parsers(inner)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(PAGES[0])}
    assert [page for page in PAGES[1:] if page not in linked] == []


def test_every_parameter_is_listed_as_the_code_declares_it():
    lines = (DOCS / "reference" / "parameters.md").read_text().splitlines()
    rows = sorted(line for line in lines if line.startswith("| `"))
    assert rows == sorted(map(parameter_row, PARAMETERS.values()))


def test_every_topic_service_and_message_type_is_listed():
    pages = ("reference/ros-interface.md", "guides/continuous.md", "guides/humanoid.md")
    text = "".join((DOCS / page).read_text() for page in pages)
    names = [path.stem for path in (*ROOT.glob("msg/*"), *ROOT.glob("srv/*"))]
    names += [v for k, v in vars(topics).items() if k.isupper() and isinstance(v, str)]
    assert [name for name in (*names, *topics.VIEWS.values()) if f"`{name}`" not in text] == []


def test_every_command_is_listed_and_every_flag_has_help():
    page = (DOCS / "reference" / "command-line.md").read_text()
    for parser in parsers(build_parser()):
        assert f"`{parser.prog}" in page
        for action in parser._actions:
            assert action.help or action.nargs == argparse.PARSER, (parser.prog, action.dest)


def test_the_example_commands_parse():
    text = "".join(page.read_text() for page in PAGES)
    blocks = "".join(re.findall(r"```(?:bash|console)\n(.*?)```", text, re.DOTALL))
    examples = re.findall(r"^(?:\$ |\.venv/bin/)?wsp (.*)", blocks, re.MULTILINE)
    assert examples
    parser = build_parser()
    for example in examples:
        assert parser.parse_args(shlex.split(example, comments=True)).run, example


def test_the_flags_that_the_text_names_exist():
    flags = {flag for parser in parsers(build_parser()) for flag in parser._option_string_actions}
    text = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"`(--[a-z0-9-]*[a-z0-9])[` ]", text)) - flags == set()


@each_page
def test_the_source_paths_that_the_text_names_exist(page):
    paths = re.findall(rf"`(({'|'.join(PACKAGES)})/(?:[\w/]*/|[\w/]+\.py)?)`", page.read_text())
    assert [path for path, package in paths if not (ROOT / "src" / package / path).exists()] == []


def test_the_module_map_has_a_row_for_every_package_folder():
    page = (DOCS / "reference" / "modules.md").read_text()
    folders = {
        f"{path.parent.relative_to(ROOT / 'src' / package)}/"
        for package in PACKAGES
        for path in (ROOT / "src" / package / package).rglob("*.py")
    }
    assert folders - set(re.findall(r"^\| `(.*?)` \|", page, re.MULTILINE)) == set()


def test_every_public_name_is_on_the_python_page():
    page = (DOCS / "reference" / "python.md").read_text()
    assert [name for name in wsp.__all__ if not re.search(rf"`(wsp\.)?{name}`", page)] == []
