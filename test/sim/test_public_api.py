"""What `import wsp` offers. Every name here is a promise to later releases."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import wsp

PROMISED = """
Session open validate quality takes label export augment evaluate WspError
Policy Task Backend World InputSource EpisodeSource DatasetWriter
SceneSpec SceneState box_on_table Pose Intent ParsedInput Summary ListedTake EpisodeData Sampling
"""


def test_each_promised_name_is_there_with_a_docstring_and_for_type_checkers():
    assert sorted(wsp.__all__) == sorted(PROMISED.split())
    assert all(getattr(wsp, name).__doc__ for name in wsp.__all__)
    tree = ast.parse(Path(wsp.__file__).read_text())
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)}
    assert declared - {None} == set(wsp.__all__)
    with pytest.raises(AttributeError, match="no attribute 'Sessions'"):
        wsp.Sessions  # noqa: B018


def test_importing_wsp_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import wsp; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    ours = {
        name for name in loaded.split() if name.partition(".")[0] not in sys.stdlib_module_names
    }
    assert ours == {"wsp"}
