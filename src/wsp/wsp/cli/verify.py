"""`wsp verify`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli import common


def register(commands: Any) -> None:
    summary = "Check an export against its hashes, and each frame against its source"
    parser = common.add_command(commands, "verify", summary, run)
    parser.add_argument("path", type=Path, metavar="DIR")
    common.add_world_flags(parser, "bag_root")


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.sources import Opener
    from wsp.verifying import verify

    values = common.parameter_values(arguments)
    found = verify(
        arguments.path, Opener(values, common.say), Path(str(values["bag_root"])).expanduser()
    )
    lowest = f", lowest PSNR {found.lowest_psnr_db:.1f} dB" if found.lowest_psnr_db else ""
    verdict = "FAIL" if found.problems else "PASS"
    lines = [f"{verdict}: {found.frames} frames in {found.videos} videos{lowest}"]
    lines += [f"  {problem}" for problem in found.problems]
    if count := len(found.without_source):
        lines.append(f"  {count} videos had no source to compare pixels with: see --bag-root")
    return common.Outcome(vars(found), "\n".join(lines), int(bool(found.problems)))
