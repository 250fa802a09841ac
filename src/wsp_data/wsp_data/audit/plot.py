"""Delay by stage over time, a panel for each take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_data.audit.takes import LinkLog

MOST_PANELS = 24

_STAGES = ("capture_to_receipt", "receipt_to_display", "input_to_arrival", "arrival_to_command")


def draw(path: Path, takes: Sequence[tuple[dict[str, Any], LinkLog]]) -> None:
    """Save a panel for each take's audit row and log, in the format that `path` ends with."""
    figure = Figure(figsize=(10, 0.6 + 2.6 * len(takes)), layout="constrained")
    panels = figure.subplots(len(takes), squeeze=False)[:, 0]
    for axes, (audit, log) in zip(panels, takes, strict=True):
        stages = log.stages()
        for stage in _STAGES:
            name = stage.replace("_", " ")
            if found := audit["stages"][stage]:
                name += f": median {found['median_ms']:g}, p95 {found['p95_ms']:g}"
            axes.plot(*stages[stage].T, ".-", ms=3, lw=0.7, label=name)
        dropped = log.frames["tick"][log.frames["fate"] == "dropped"]
        events = {
            "dropped frame": (dropped.tolist(), "black"),
            "not tracked": ([tick for tick, good in log.tracked if not good], "0.7"),
        }
        for name, (ticks, colour) in events.items():
            if ticks:
                times_s, span = [tick * TICK_S for tick in ticks], axes.get_xaxis_transform()
                axes.vlines(times_s, 0.93, 1, colour, transform=span, label=name)
        title = f"{audit['id']}: {audit['label']}"
        if audit["delay_ms"] is not None:
            title += f", {audit['delay_ms']:g} ms in all"
        axes.set_title(title, loc="left", fontsize=10, parse_math=False)
        axes.set(xlabel="Time in the take, s", ylabel="Delay, ms")
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, format=path.suffix.lstrip(".").lower() or "png")
    except ValueError as error:
        raise WspError(f"cannot draw {path.name}: end its name in .png, .svg or .pdf") from error
