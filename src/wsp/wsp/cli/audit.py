"""`wsp audit`"""

import argparse
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command
from wsp_core.errors import WspError

_log = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Label takes clean or interface-risk, by the operator's link"
    parser = add_command(commands, "audit", summary, run)
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="Bags, folders of them, or tables (JSON Lines, CSV) of each episode's metrics",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="Draw the delays over time")
    _add_thresholds_flag(parser)


def add_clean_only_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clean-only", action="store_true", help="Only takes that wsp audit passes"
    )
    _add_thresholds_flag(parser)


def _add_thresholds_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--audit-config", default="", metavar="FILE", help="Thresholds (default: config/audit.yaml)"
    )


def _bags(path: Path) -> list[Path]:
    from wsp_data.bags.folders import latest
    from wsp_data.bags.reader import is_bag

    inside = [path] if is_bag(path) else [p for p in sorted(path.glob("[!.]*")) if is_bag(p)]
    if not inside:
        raise WspError(f"{path} has no bag: give a bag, a folder of bags, or a table")
    return list(dict.fromkeys(latest(bag.resolve()) for bag in inside))


def run(arguments: argparse.Namespace) -> Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp_data.audit import CLEAN, judge, summarise
    from wsp_data.audit.tables import read_table
    from wsp_data.audit.takes import LinkLog, metrics_of
    from wsp_data.bags.reader import is_bag
    from wsp_data.bags.take import load_take

    limits = audit_thresholds(arguments.audit_config)
    episodes: list[dict[str, Any]] = []
    drawn, errors = [], []
    for path in arguments.paths:
        if not path.is_dir() and not is_bag(path):
            episodes += [judge(metrics, limits) for metrics in read_table(path)]
            continue
        for bag in _bags(path):
            try:  # One bad bag does not hold up the rest.
                log = LinkLog.of(take := load_take(bag))
            except WspError as error:
                _log.warning(str(error))
                errors.append({"bag": str(bag), "message": str(error)})
                continue
            episodes.append(judge(metrics_of(take, log, limits), limits) | {"bag": str(bag)})
            if arguments.plot and log.reports and "stages" in episodes[-1]:
                drawn.append((episodes[-1], log))
    if arguments.plot:
        from wsp_data.audit.plot import MOST_PANELS, draw

        if not drawn:
            raise WspError("there is nothing to plot: give a bag that was recorded in the console")
        if len(drawn) > MOST_PANELS:
            _log.warning(f"only the first {MOST_PANELS} takes are drawn")
        draw(arguments.plot, drawn[:MOST_PANELS])
    summary = summarise(episodes)
    data = {"episodes": episodes, "summary": summary, "thresholds": limits.model_dump()}
    lines = [line for e in episodes for line in _describe(e, in_full=len(episodes) == 1)]
    lines += ["", *_table(summary)] if len(episodes) > 1 else []
    status = 2 if errors else int(any(episode["label"] != CLEAN for episode in episodes))
    return Outcome(data | {"errors": errors}, "\n".join(lines), status)


def _describe(episode: dict[str, Any], *, in_full: bool) -> Iterator[str]:
    def shown(name: str) -> str:
        absent = "n/a" if name in episode["not_applicable"] else "missing"
        return absent if episode[name] is None else f"{episode[name]:g}"

    yield (
        f"{episode['id']}: {episode['label']} (delay_ms {shown('delay_ms')}, "
        f"dropped_frames {shown('dropped_frames')}, tracking {shown('tracking')})"
    )
    yield from (f"  {reason}" for reason in episode["reasons"])
    if episode["interface"] == "script":
        yield "  a script drove it, so it had no operator's link"
    if episode.get("injected"):
        yield f"  injected: {episode['injected']}"
    if in_full and (
        stages := [{"stage": k, **v} for k, v in episode.get("stages", {}).items() if v]
    ):
        yield from (f"  {line}" for line in _table(stages))
        if episode["clock_uncertainty_ms"]:
            yield (
                f"  the browser's clock was {episode['clock_offset_ms']:g} ms behind, "
                f"give or take {episode['clock_uncertainty_ms']:g}"
            )


def _table(rows: Sequence[dict[str, Any]]) -> list[str]:
    cells = [
        list(rows[0]),
        *([str("-" if v in (None, "") else v) for v in r.values()] for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
