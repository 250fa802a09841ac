"""The console's parameters."""

from wsp_core.records import Record
from wsp_core.takes import TakeOrigin


class Options(Record):
    """The settings that the arms' console reads."""

    episode_id: str  # With `frame_id`, the default for a request that names no episode.
    frame_id: int
    operator_name: str
    robotwin_root: str
    annotation_root: str
    down_sample: int
    origin: TakeOrigin = "simulator"  # With the next two, what this console's takes will have.
    backend: str | None = None
    robot_name: str | None = None
