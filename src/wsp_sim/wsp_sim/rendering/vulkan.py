"""Finds a Vulkan device that SAPIEN can draw with, and supplies a software one if none does.

Call `prepare` before importing SAPIEN: the Vulkan loader reads the environment once.
"""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder, locked, writable_folder, write_whole

_log = logging.getLogger(__name__)


PROBE_DEADLINE_S = 30.0
_INSTALL_DEADLINE_S = 900.0
_DRIVER_VARIABLES = ("VK_ICD_FILENAMES", "VK_DRIVER_FILES")
# How the variables begin that decide which driver loads, and which devices it sees.
_CHOOSING = ("VK_", "LD_", "MESA_", "CUDA_", "NVIDIA_", "__", "SAPIEN_", "PYTHONPATH")
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_DRIVER_FOLDERS = ("/etc", "/usr/share", "/usr/local/share", "/usr/local/etc", "~/.local/share")


class _NoDevice(WspError):
    """A driver was tried, and it cannot draw."""


@cache
def prepare(
    *, software: bool = False, deadline_s: float = PROBE_DEADLINE_S, anew: bool = False
) -> str:
    """Points this process at a working driver and returns the device's name.

    A driver that has drawn since the machine started is tried again only `anew`. Raises `WspError`
    if nothing draws a frame within `deadline_s`.
    """
    if not software and _system_has_drivers():
        try:
            return _device({}, deadline_s, anew)
        except _NoDevice as error:
            _log.warning(f"{error}; using the software driver")
    environment = _software_environment()
    device = _device(environment, deadline_s, anew)
    os.environ.update(environment)
    return device


def is_software(device: str) -> bool:
    """Whether a device, by its name, draws on the CPU."""
    return any(name in device.lower() for name in ("llvmpipe", "lavapipe", "swiftshader"))


def _system_has_drivers() -> bool:
    return bool(
        any(os.environ.get(name) for name in _DRIVER_VARIABLES)
        or shutil.which("nvidia-smi")  # SAPIEN brings a manifest for NVIDIA's driver.
        or _manifests()
    )


def _manifests() -> list[Path]:
    return [p for f in _DRIVER_FOLDERS for p in Path(f).expanduser().glob("vulkan/icd.d/*.json")]


def _device(environment: dict[str, str], deadline_s: float, anew: bool) -> str:
    variables = sorted(  # The ROS wheels shuffle LD_LIBRARY_PATH at each start.
        (name, sorted(value.split(":")))
        for name, value in (os.environ | environment).items()
        if name.startswith(_CHOOSING)
    )
    folders = [(path.parent, path.parent.stat().st_mtime_ns) for path in _manifests()]
    key = hashlib.sha256(repr((sys.prefix, deadline_s, variables, folders)).encode()).hexdigest()
    memo = cache_folder() / "vulkan" / f"device-{key[:16]}"
    with suppress(OSError, ValueError):
        boot, device = memo.read_text().split("\n", 1)
        if not anew and boot == _BOOT_ID.read_text().strip():
            return device
        memo.unlink()
    device = _probe(environment, deadline_s)
    with suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        write_whole(memo, _BOOT_ID.read_text() + device)
    return device


def _probe(environment: dict[str, str], deadline_s: float) -> str:
    # In a child, because a bad driver crashes or hangs the process that loads it.
    try:
        done = _run_module("wsp_sim.rendering.vulkan_probe", [], environment, deadline_s)
    except subprocess.TimeoutExpired:
        raise WspError(
            f"rendering gave no frame within {deadline_s:.0f} s: "
            "mend the Vulkan driver, or pass --software-render"
        ) from None
    if done.returncode == 0:
        return _last_line(done.stdout)
    cause = _last_line(done.stderr) or f"the probe ended with status {done.returncode}"
    if "libGL.so" in cause or "libglib" in cause or "libgthread" in cause:
        raise WspError(f"SAPIEN cannot load ({cause}): install libgl1 and libglib2.0-0")
    raise _NoDevice(f"rendering does not work with this Vulkan driver ({cause})")


def _software_environment() -> dict[str, str]:
    root = writable_folder(cache_folder() / "vulkan", "XDG_CACHE_HOME")
    prefix = root / "lavapipe"
    marker = prefix / "installed"
    with locked(root):
        # The manifest names its library by absolute path, so a moved cache is installed again.
        if not marker.is_file() or marker.read_text() != str(prefix):
            _log.info(
                f"fetching a software Vulkan driver (conda-forge's lavapipe, 80 MB) to {prefix}"
            )
            _install(prefix)
            marker.write_text(str(prefix))
    manifest = next(prefix.glob("share/vulkan/icd.d/*.json"))
    return dict.fromkeys(_DRIVER_VARIABLES, str(manifest))


def _install(prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        done = _run_module(
            "wsp_sim.rendering.vulkan_install", [str(prefix)], {}, _INSTALL_DEADLINE_S
        )
        cause = done.returncode and (_last_line(done.stderr) or f"status {done.returncode}")
    except subprocess.TimeoutExpired:
        cause = "it took too long"
    if cause:
        raise WspError(
            f"rendering needs a Vulkan driver, and fetching one failed ({cause}): "
            "check the network, or install Mesa 25 or later"
        )


def _run_module(
    module: str, arguments: list[str], environment: dict[str, str], deadline_s: float
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-m", module, *arguments],
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=deadline_s,
        check=False,
    )


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()
