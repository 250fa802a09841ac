"""`wsp bench`"""

import argparse
import importlib
import logging
import tempfile
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError, unknown_name

_log = logging.getLogger(__name__)


NAMES = (
    *("key_to_frame", "record", "growth", "render"),
    *("export_task3", "export_lerobot", "export_growth", "validate", "workers"),
)


def register(commands: Any) -> None:
    parser = add_command(commands, "bench", "Time the product beside its baseline, in one run", run)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of {', '.join(NAMES)}")
    parser.add_argument("--quick", action="store_true", help="A small run, to see that it works")


def run(arguments: argparse.Namespace) -> Outcome:
    for name in arguments.names:
        if name not in NAMES:
            raise WspError(unknown_name("benchmark", name, NAMES))
    results = []
    for name in arguments.names or NAMES:
        _log.info(f"measuring {name}")
        with tempfile.TemporaryDirectory() as folder:
            module = importlib.import_module(f"wsp.bench.{name}")
            result = module.measure(Path(folder), quick=arguments.quick)
        results.append({"name": name, **result.as_json()})
    lines = [f"{'name':<16}{'product':>12}{'baseline':>12}{'ratio':>8}{'at most':>9}"]
    for r in results:
        lines.append(
            f"{r['name']:<16}{r['product'] * 1000:>9.1f} ms{r['baseline'] * 1000:>9.1f} ms"
            f"{r['ratio']:>8.2f}{r['at_most']:>9.2f}{'' if r['met'] else '  MISSED'}"
        )
        lines += [f"  {key}: {value}" for key, value in r["details"].items()]
    missed = not arguments.quick and not all(r["met"] for r in results)
    return Outcome({"results": results}, "\n".join(lines), int(missed))
