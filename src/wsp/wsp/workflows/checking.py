"""Says what a path holds, and whether its take did what was asked."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsp.workflows.sources import open_for, open_path
from wsp_core.errors import WspError
from wsp_data.bags.take import NoTake
from wsp_data.sources.protocols import Inspectable, Validatable, ValidationReport


def validate(path: Path, mapping: Path | None = None) -> ValidationReport:
    """`mapping` is for a foreign bag. Raises `WspError` if the path holds nothing to validate."""
    if mapping is not None:
        from wsp.workflows.foreign_checks import validate_foreign_bag

        return validate_foreign_bag(path, mapping)
    try:
        return open_for(path, Validatable).validate()
    except NoTake as error:
        raise WspError(f"{error}, or say what its topics hold with --mapping FILE") from error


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
