"""The console's parameters."""

from wsp_core.records import Record


class Options(Record):
    episode_id: str  # With `frame_id`, what a start that names none gets.
    frame_id: int
    operator_name: str
    robotwin_root: str
    annotation_root: str
    down_sample: int
