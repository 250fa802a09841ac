"""The flags of the commands that run jobs."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsp.jobs.runner import RunnerOptions


def add_runner_flags(parser: argparse.ArgumentParser) -> None:
    """Adds `--workers` and `--ray`."""
    parser.add_argument(
        "--workers", type=int, metavar="W", help="Jobs at once (default: one a core, up to 8)"
    )
    parser.add_argument(
        "--ray", default="", metavar="ADDRESS", help="Run them on this cluster: HOST:PORT, or auto"
    )


def runner_options(arguments: argparse.Namespace) -> "RunnerOptions":
    """Where those flags say that the jobs run."""
    from wsp.jobs.runner import RunnerOptions

    return RunnerOptions(arguments.workers, arguments.ray)
