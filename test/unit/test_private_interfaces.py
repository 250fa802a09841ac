"""Private names of other projects that wsp uses. If one of these fails, that project changed.

rclpy's `handle.take_message` needs DDS, so test/system/test_rclpy_interface.py pins it.
"""

import ast
import os
import re
from pathlib import Path

import pytest
from mcap.opcode import Opcode
from mcap.records import MessageIndex
from mcap.stream_reader import StreamReader

from support.product import ROOT
from support.recorded import STEPS


def test_mcap_reads_through_read_record_and_skips_a_record_that_it_leaves_unread():
    class WithoutIndexes(StreamReader):
        def _read_record(self, opcode, length):
            return None if opcode == Opcode.MESSAGE_INDEX else super()._read_record(opcode, length)

    def records(reader):
        with next(STEPS.glob("*.mcap")).open("rb") as file:
            return list(reader(file, emit_chunks=True, validate_crcs=True).records)

    every = records(StreamReader)
    others = [record for record in every if not isinstance(record, MessageIndex)]
    assert records(WithoutIndexes) == others and len(others) < len(every)


def test_the_robotwin_worker_uses_two_private_names():
    worker = next((ROOT / "src" / "wsp_sim").rglob("robotwin/worker"))
    text = "".join(path.read_text() for path in worker.glob("*.py"))
    used = set(re.findall(r"(?:\benvs|task)\.(_[a-z]\w*)", text))
    assert used == {"_base_task", "_update_render"}


@pytest.mark.parametrize("real", [False, True], ids=["stand-in", "real"])
def test_robotwin_has_those_names(real):
    if real and "ROBOTWIN_SOURCE" not in os.environ:
        pytest.skip("ROBOTWIN_SOURCE names no RoboTwin checkout")
    root = Path(os.environ["ROBOTWIN_SOURCE"]) if real else ROOT / "test" / "support" / "checkout"
    module = ast.parse((root / "envs" / "_base_task.py").read_text())
    (base,) = (node for node in module.body if getattr(node, "name", "") == "Base_Task")
    methods = {node.name: node.args for node in base.body if isinstance(node, ast.FunctionDef)}
    assert ast.unparse(methods["_update_render"]) == "self"
