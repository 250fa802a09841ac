"""Runs benchmarks by name."""

import importlib
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

from wsp.bench import NAMES
from wsp.bench.timing import Comparison
from wsp_core.errors import WspError, unknown_name

_log = logging.getLogger(__name__)


def run_benchmarks(names: Sequence[str], *, quick: bool) -> list[tuple[str, Comparison]]:
    """Runs those named, or else all. A `quick` run is too small for its figures to mean much."""
    for name in names:
        if name not in NAMES:
            raise WspError(unknown_name("benchmark", name, NAMES))
    results = []
    for name in names or NAMES:
        _log.info(f"measuring {name}")
        with tempfile.TemporaryDirectory() as folder:
            module = importlib.import_module(f"wsp.bench.{name}")
            results.append((name, module.measure(Path(folder), quick=quick)))
    return results
