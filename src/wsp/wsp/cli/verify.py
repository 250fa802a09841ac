"""`wsp verify`"""

import argparse
from pathlib import Path
from typing import Any

from wsp.cli import common
from wsp.cli.running import add_runner_flags, open_runner


def register(commands: Any) -> None:
    summary = "Check a release or an export against its hashes, and each frame against its source"
    parser = common.add_command(commands, "verify", summary, run)
    parser.add_argument(
        "path", type=Path, metavar="DIR", help="A release, a dataset or Task 3 takes"
    )
    common.add_world_flags(parser, "bag_root")
    parser.add_argument("--quick", action="store_true", help="Do not replay a release's episodes")
    add_runner_flags(parser)


def run(arguments: argparse.Namespace) -> common.Outcome:
    from wsp.releases.verification import check_release
    from wsp.workflows.sources import Opener
    from wsp.workflows.verifying import verify
    from wsp_data.export.releases.folder import is_release

    settings = common.settings_of(arguments)
    if release := is_release(root := arguments.path):
        with open_runner(arguments) as runner:
            software = settings.software_render
            found = check_release(root, runner, quick=arguments.quick, software=software)
    else:
        found = verify(root, Opener(settings), Path(settings.bag_root).expanduser())
    lowest = f", lowest PSNR {found.lowest_psnr_db:.1f} dB" if found.lowest_psnr_db else ""
    verdict = "FAIL" if found.problems else "PASS"
    played = f"{found.episodes} episodes, {found.replayed} replays, " * release
    lines = [f"{verdict}: {played}{found.frames} frames in {found.videos} videos{lowest}"]
    lines += [f"  {problem}" for problem in found.problems]
    if (count := len(found.without_source)) and not release:
        lines.append(f"  {count} videos had no source to compare pixels with: see --bag-root")
    return common.Outcome(vars(found), "\n".join(lines), int(bool(found.problems)))
