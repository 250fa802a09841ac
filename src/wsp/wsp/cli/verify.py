"""`wsp verify`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.cli.running import add_runner_flags, runner_options
from wsp_core.io.words import counted


def register(commands: Any) -> None:
    """Adds `wsp verify`."""
    summary = "Check a release or an export against its hashes, and each frame against its source"
    parser = common.add_command(commands, "verify", summary, _run)
    parser.add_argument(
        "path", type=Path, metavar="DIR", help="A release, a dataset or Task 3 takes"
    )
    common.add_world_flags(parser, "bag_root")
    parser.add_argument("--quick", action="store_true", help="Do not replay a release's episodes")
    add_runner_flags(parser)


def _run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.releases.verification import verify_release
    from wsp.workflows.verifying import verify
    from wsp_data.sources.registry import kind_of

    settings = common.settings_of(arguments)
    if release := kind_of(root := arguments.path) == "release":
        found = verify_release(root, runner_options(arguments), settings, quick=arguments.quick)
    else:
        found = verify(root, settings)
    lowest = f", lowest PSNR {found.lowest_psnr_db:.1f} dB" if found.lowest_psnr_db else ""
    verdict = "FAIL" if found.problems else "PASS"
    played = (
        f"{counted(found.episodes, 'episode')}, {counted(found.replayed, 'replay')}, "
        if release
        else ""
    )
    lines = [
        f"{verdict}: {played}{found.frames} frames in {counted(found.videos, 'video')}{lowest}"
    ]
    lines[0] += f", {found.files} files hashed"
    lines += [f"  {problem}" for problem in found.problems]
    if (count := len(found.without_source)) and not release:
        lines.append(f"  {count} videos had no source to compare pixels with: see --bag-root")
    return common.Outcome(vars(found), "\n".join(lines), int(bool(found.problems)))
