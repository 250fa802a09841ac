"""`wsp audit`"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wsp.cli.common import Outcome, add_command


def register(commands: Any) -> None:
    """Adds `wsp audit`."""
    summary = "Label takes clean or interface-risk, by the operator's link"
    parser = add_command(commands, "audit", summary, _run)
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
    """For an export that can leave out what the audit does not pass."""
    parser.add_argument(
        "--clean-only", action="store_true", help="Only takes that wsp audit passes"
    )
    _add_thresholds_flag(parser)


def _add_thresholds_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--audit-config", default="", metavar="FILE", help="Thresholds (default: config/audit.yaml)"
    )


def _run(arguments: argparse.Namespace) -> Outcome:
    from wsp.settings.configuration import audit_thresholds
    from wsp.workflows.auditing import audit
    from wsp_data.audit.labels import CLEAN, summarise

    thresholds = audit_thresholds(arguments.audit_config)
    result = audit(arguments.paths, thresholds, arguments.plot)
    episodes, summary = result.episodes, summarise(result.episodes)
    errors = [{"bag": str(bag), "message": message} for bag, message in result.errors.items()]
    data = {"episodes": episodes, "summary": summary, "thresholds": thresholds.model_dump()}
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
