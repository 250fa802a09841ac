"""Labels takes, and other people's tables of episodes, by the quality of the operator's link."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wsp.workflows.sources import open_for
from wsp_core import extras
from wsp_core.errors import WspError
from wsp_core.io.progress import progress
from wsp_data.audit.labels import AuditThresholds, judge
from wsp_data.audit.tables import read_table
from wsp_data.bags.reader import is_bag
from wsp_data.sources.protocols import Auditable
from wsp_data.sources.registry import SOURCES, expand, is_recording, require_kind

_log = logging.getLogger(__name__)


@dataclass
class AuditResult:
    """Each episode's metrics, label and reasons, and the message for each bag that has none."""

    episodes: list[dict[str, Any]] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)


def audit(paths: Sequence[Path], thresholds: AuditThresholds, plot: Path | None) -> AuditResult:
    """A file that is not a recording is read as a table. `plot` names a picture of the delays."""
    if plot:
        extras.require("plots", "matplotlib")
    result, panels = AuditResult(), []
    for path in paths:
        if not path.is_dir() and not is_recording(path):
            result.episodes += [judge(metrics, thresholds) for metrics in read_table(path)]
            continue
        for bag in progress(bags := _takes(path), len(bags), "take"):
            try:
                metrics, log = open_for(bag, Auditable).audit(thresholds)
            except WspError as error:  # One bad bag does not hold up the rest.
                _log.warning("%s", error)
                result.errors[bag] = str(error)
                continue
            result.episodes.append(episode := judge(metrics, thresholds) | {"bag": str(bag)})
            if plot and log.reports and "stages" in episode:
                panels.append((episode, log))
    if plot:
        from wsp_data.audit.plot import MOST_PANELS, draw

        if not panels:
            raise WspError("there is nothing to plot: give a bag that was recorded in the console")
        if len(panels) > MOST_PANELS:
            _log.warning("only the first %d takes are drawn", MOST_PANELS)
        draw(plot, panels[:MOST_PANELS])
    return result


def _takes(path: Path) -> list[Path]:
    """What a folder holds besides takes, such as HDF5 episodes, is passed over."""
    try:
        found = [item for item in expand([path]) if item == path.resolve() or _may_be_take(item)]
    except WspError:
        found = [path.resolve()] if is_bag(path) else []  # Opening it will say what is wrong.
    if not found:
        raise WspError(f"{path} has no bag: give a bag, a folder of bags, or a table")
    return found


def _may_be_take(path: Path) -> bool:
    return is_bag(path) or issubclass(SOURCES.load(require_kind(path)), Auditable)
