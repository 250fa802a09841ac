"""Makes an interrupted bag whole."""

from pathlib import Path

from wsp_data.bags.folders import latest, roll_back
from wsp_data.bags.recovery import Recovered, recover
from wsp_data.sources.registry import require_kind


def recover_path(path: Path, out: Path | None = None) -> Recovered:
    """Recovers a bag of any kind, to `out` or beside it. Raises `WspError` for any other path."""
    roll_back(path.resolve())  # A crash may have left the bag moved aside.
    require_kind(latest(path))
    return recover(path, out)
