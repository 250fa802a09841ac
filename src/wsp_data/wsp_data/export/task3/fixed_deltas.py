"""The joint changes that `fixed_delta` mode takes from an earlier trace."""

from pathlib import Path

from wsp_core.control.commands import COMMANDS
from wsp_core.errors import WspError
from wsp_core.validation.evidence import BadEvidence, numbers
from wsp_data.export.task3.reader import objects, section
from wsp_data.export.task3.trace import read_trace


def read_fixed_deltas(path: Path) -> dict[str, tuple[float, ...]]:
    """Each translation's last change of joints, in radians at full scale, by the command's name.

    `path` is a trace or a take's folder. Raises `WspError` if it holds no usable translation.
    """
    deltas_rad = {}
    for entry in objects(read_trace(path), "command_log"):
        name = str(entry.get("command")).lower()
        if name not in COMMANDS or COMMANDS[name].family not in ("planar", "vertical"):
            continue
        if (delta := section(section(entry, "controller_eval"), "selected").get("q_delta")) is None:
            continue
        try:
            (scale,) = numbers([entry.get("scale") or 1], "scale")
            deltas_rad[name] = tuple(value / scale for value in numbers(delta, "q_delta"))
        except BadEvidence as error:
            raise WspError(f"{path} has a bad {name} ({error}): give another trace") from error
    if not deltas_rad:
        raise WspError(f"{path} has no translation with a q_delta: give a trace that moves an arm")
    return deltas_rad
