"""Says what a path holds, and whether its take did what was asked."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsp.workflows.sources import open_for, open_path
from wsp_data.sources.protocols import Inspectable, Validatable, ValidationReport


def validate(path: Path) -> ValidationReport:
    """Raises `WspError` if the path holds no readable take."""
    return open_for(path, Validatable).validate()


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
