"""`wsp bench`"""

import argparse
from typing import Any

from wsp.bench import NAMES
from wsp.cli.common import Outcome, add_command


def register(commands: Any) -> None:
    """Adds the command and its flags to the parser's `commands`."""
    summary = "Time the product beside its baseline, in one run"
    parser = add_command(commands, "bench", summary, _run)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Of {', '.join(NAMES)}")
    parser.add_argument("--quick", action="store_true", help="A small run, to see that it works")


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.bench.suite import run_benchmarks

    results, lines = [], [f"{'name':<16}{'product':>12}{'baseline':>12}{'ratio':>8}{'at most':>9}"]
    for name, found in run_benchmarks(arguments.names, quick=arguments.quick):
        times = {"product": found.product_s, "baseline": found.baseline_s, "ratio": found.ratio}
        target = {"at_most": found.at_most, "met": found.holds and found.ratio <= found.at_most}
        results.append({"name": name, **times, **target, "details": found.details})
        lines.append(
            f"{name:<16}{found.product_s * 1000:>9.1f} ms{found.baseline_s * 1000:>9.1f} ms"
            f"{found.ratio:>8.2f}{found.at_most:>9.2f}{'' if target['met'] else '  MISSED'}"
        )
        lines += [f"  {key}: {value}" for key, value in found.details.items()]
    missed = not arguments.quick and not all(result["met"] for result in results)
    return Outcome({"results": results}, "\n".join(lines), int(missed))
