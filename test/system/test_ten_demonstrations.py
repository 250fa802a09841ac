"""The example that goes round the loop, made tiny."""

import ast
import json
import subprocess
import sys

import wsp
from support.product import ROOT

EXAMPLE = ROOT / "examples/ten_demonstrations"


def test_it_runs_from_demonstrations_to_a_table(tmp_path):
    tiny = "--takes 1 --episodes 1 --steps 10 --scenes 1 --seconds 1 --workers 1"
    line = [sys.executable, EXAMPLE / "run.py", "--out", tmp_path, *tiny.split()]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "| The 1, augmented to 1 | 0 of 1 (0% to 79%) | 0% |" in done.stdout
    assert (tmp_path / "results.png").stat().st_size > 5000
    kinds = {
        name: json.loads((tmp_path / name / "meta/wsp/episode_000000.json").read_text())
        for name in ("alone", "augmented", "expert")
    }
    labels = [kind["provenance"]["source_type"] for kind in kinds.values()]
    assert labels == ["scripted", "derived", "scripted"]
    assert len({str(kind["shape"]["further features"]) for kind in kinds.values()}) == 1


def test_it_uses_only_the_public_api():
    for node in (n for path in EXAMPLE.glob("*.py") for n in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("wsp")
        elif isinstance(node, ast.Import):
            assert [a.name for a in node.names if a.name.startswith("wsp")] in ([], ["wsp"])
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "wsp":
            assert node.attr in wsp.__all__
