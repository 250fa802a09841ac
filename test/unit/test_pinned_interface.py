"""The commands, flags, parameters and message types that users' scripts and nodes rely on."""

import argparse
import json
import re
from functools import cache

import pytest

from support.commands import wsp
from support.pinned import assert_unchanged, differences
from support.product import ROOT
from wsp import graph
from wsp.cli.main import build_parser
from wsp.settings.parameters import of_nodes

NODES = (*graph.TELEOP_NODES, *graph.ROBOT_NODES, *graph.REPLAY_NODES, *graph.HUMANOID_NODES)


def commands(parser):
    flags = {}
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            for inner in action.choices.values():
                yield from commands(inner)
            continue
        facts = {"help": action.help, "count": action.nargs, "required": action.required}
        if action.choices:
            facts["choices"] = list(map(str, action.choices))
        if action.default not in (None, argparse.SUPPRESS):
            facts["default"] = str(action.default)
        flags[" ".join(action.option_strings) or action.metavar or action.dest] = facts
    yield parser.prog, {"summary": parser.description, "flags": flags}


def test_every_command_keeps_its_flags_with_their_help_and_defaults():
    assert_unchanged("commands", dict(commands(build_parser())))


def test_every_node_keeps_its_parameters_and_their_defaults():
    assert_unchanged("parameters", {n: {p.name: p.default for p in of_nodes(n)} for n in NODES})


def test_every_parameter_refuses_a_wrong_value_in_the_same_words(tmp_path, monkeypatch):
    monkeypatch.setattr("wsp.cli.main.build_parser", cache(build_parser))  # It is most of the time.
    config, errors = tmp_path / "config.yaml", {}
    for parameter in of_nodes(*NODES):
        for value in ("wrong", -1):
            config.write_text(json.dumps({parameter.name: value}))
            error = wsp("replay", tmp_path / "no bag", "--config", config, "--json").json["error"]
            if "no bag" not in error:
                errors[f"{parameter.name}={value}"] = error.replace(str(config), "FILE")
    assert_unchanged("parameter_errors", errors)


def test_each_graph_keeps_its_nodes_in_the_order_in_which_they_stop():
    assert_unchanged("graphs", {k: v for k, v in vars(graph).items() if k.endswith("_NODES")})


def test_no_message_or_service_changes_its_fields():
    """Even a new field changes the type's hash, and then older nodes stop matching."""
    fields = {}
    for path in sorted((*ROOT.glob("msg/*.msg"), *ROOT.glob("srv/*.srv"))):
        lines = (" ".join(line.partition("#")[0].split()) for line in path.read_text().splitlines())
        fields[path.name] = list(filter(None, lines))
    assert_unchanged("messages", fields)


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ({"a": [1, {"b": 0.5, "more": 1}], "more": 1}, []),
        ({}, ["x: a is gone"]),
        ({"a": [1, {"b": 0.5001}]}, ["x: a[1]: b: was 0.5, is 0.5001"]),
        ({"a": [True, {"b": 0.5}]}, ["x: a[0]: was 1, is True"]),
        ({"a": [1]}, ["x: a: was [1, {'b': 0.5}], is [1]"]),
    ],
)
def test_a_pin_allows_new_keys_and_nothing_else(new, changes):
    assert list(differences({"a": [1, {"b": 0.5}]}, new, "x")) == changes


def test_the_help_lists_each_command_once_in_its_group():
    parser = build_parser()
    names = {prog.split()[1] for prog, _ in commands(parser) if " " in prog}
    assert sorted(re.findall(r"(?m)^  (\w+)  ", parser.format_help())) == sorted(names)


def test_every_command_has_a_summary():
    assert [prog for prog, facts in commands(build_parser()) if not facts["summary"]] == []
