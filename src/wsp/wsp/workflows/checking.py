"""Says what a path holds, and whether its take did what was asked."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsp.workflows.sources import open_for, open_path
from wsp_core.errors import WspError
from wsp_core.io.files import writable_folder, write_whole
from wsp_core.io.json_text import Json
from wsp_data.bags.take import NoTake
from wsp_data.foreign.mapping import read_mapping
from wsp_data.sensors.report import SensorReport
from wsp_data.sources.episode_data import Sampling
from wsp_data.sources.protocols import Inspectable, Validatable, ValidationReport


def validate(path: Path, mapping: Path | None = None) -> ValidationReport:
    """`mapping` is for a foreign bag. Raises `WspError` if the path holds nothing to validate."""
    if mapping is not None:
        return _validate_foreign_bag(path, read_mapping(mapping))
    try:
        return open_for(path, Validatable).validate()
    except NoTake as error:
        raise WspError(f"{error}, or say what its topics hold with --mapping FILE") from error


def _validate_foreign_bag(path: Path, mapping: Json) -> ValidationReport:
    from wsp_data.export.task3.report import sensors_report
    from wsp_data.sources.foreign_bag import ForeignBag

    if not isinstance(source := open_path(path), ForeignBag):
        raise WspError(f"{path} is not a foreign bag: leave out --mapping")
    bag = source.mapped(Sampling(mapping=mapping))
    report = bag.check_sensors() + SensorReport(warnings=tuple(bag.health()))
    return sensors_report(report, path, f"{bag.rows} rows")


def inspect(path: Path) -> dict[str, Any]:
    """What is there, as JSON whose keys depend on its `kind`, with a list of `problems`."""
    source = open_path(path)
    if isinstance(source, Inspectable):
        return source.inspect()
    summary = asdict(source.summary())
    if not isinstance(source, Validatable):
        return summary | {"problems": []}
    report = source.validate()
    return summary | {"status": report.status, "problems": [f.message for f in report.failures]}


def write_mapping(summary: Json, out: Path) -> None:
    """Saves the draft in what `inspect` gave. Raises `WspError` if there is none, or a file."""
    if not summary.get("mapping"):
        cause = "no topic has joints or numbers" if "mapping" in summary else "it is no foreign bag"
        raise WspError(f"there is no mapping to draft, as {cause}: leave out --write-mapping")
    if out.exists():
        raise WspError(f"{out} exists: remove it, or choose another name")
    writable_folder(out.parent, "--write-mapping")
    write_whole(out, summary["mapping"])
