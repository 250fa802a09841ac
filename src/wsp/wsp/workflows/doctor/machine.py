"""Checks of ROS, rendering, the disk and the port."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from wsp.backends import prepare_device
from wsp.recording.bag_writers import choose_writer
from wsp.settings.discovery import RANGE_VARIABLE
from wsp.settings.installation import check_ros, versions
from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS
from wsp_console.server.listening import listen
from wsp_core.cameras import CameraChoice
from wsp_core.errors import WspError
from wsp_sim.robots import find_robot

_LEAST_FREE_BYTES = 1 << 30
_DDS_DEADLINE_S = 30


def _ros(settings: Settings) -> str:
    check_ros()
    try:
        done = subprocess.run(
            [sys.executable, "-m", "wsp.ros.loopback"],
            env={**os.environ, RANGE_VARIABLE: "LOCALHOST"},
            capture_output=True,
            text=True,
            timeout=_DDS_DEADLINE_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise WspError("DDS delivered nothing: allow UDP on the loopback interface") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise WspError(f"ROS does not start ({cause}): check ROS_DOMAIN_ID, or install wsp again")
    writer, _ = choose_writer(settings.bag_writer)
    return f"{versions()['ros']}, {done.stdout.strip()}; bags are written through {writer}"


def _robot(_settings: Settings) -> str:
    return find_robot().describe(CameraChoice()).name


def nearest_writable(settings: Settings, name: str) -> Path:
    """The folder that a parameter names, or the one that it would be made in. Makes nothing."""
    folder = Path(getattr(settings, name)).expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        flag = PARAMETERS[name].flag
        raise WspError(f"cannot write in {nearest}: choose another folder with {flag}") from error
    return nearest


def _disk(settings: Settings) -> str:
    found = []
    for name in ("bag_root", "output_root"):
        folder, flag = nearest_writable(settings, name), PARAMETERS[name].flag
        free_bytes = shutil.disk_usage(folder).free
        if free_bytes < _LEAST_FREE_BYTES:
            raise WspError(f"{folder} has {free_bytes >> 20} MB free: make room, or use {flag}")
        found.append(f"{free_bytes >> 30} GB free for {getattr(settings, name)}")
    return ", ".join(found)


def _port(settings: Settings) -> str:
    listen(settings.host, settings.port).close()
    return f"{settings.host}:{settings.port} is free"


CHECKS: dict[str, Callable[[Settings], str]] = {
    "ros": _ros,
    "vulkan": partial(prepare_device, anew=True),
    "robot": _robot,
    "disk": _disk,
    "port": _port,
}
