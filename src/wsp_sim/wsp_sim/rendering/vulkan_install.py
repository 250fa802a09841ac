"""Run as a child of `vulkan`: installs lavapipe into a folder, with no root and no conda."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler

from wsp_core.io.processes import end_with_parent

# Mesa 22, which Debian 12 ships, lacks features that SAPIEN needs.
_SPECS = ["mesa-lavapipe>=25,<27"]


async def _install(prefix: Path) -> None:
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], _SPECS, virtual_packages=virtual)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        await rattler.install(records, prefix, cache_dir=Path(downloads), show_progress=False)


if __name__ == "__main__":
    end_with_parent()
    asyncio.run(_install(Path(sys.argv[1])))
    os._exit(0)  # rattler's threads can crash while the interpreter shuts down.
