"""Keeps the paths of this machine out of what an export stores."""

from pathlib import PurePath

from wsp_core.io.json_text import Json
from wsp_core.takes import TakeSettings

_EPISODE_VIDEO_PARTS = 4  # <task>/<config>/video/episodeN.mp4


def shareable_settings(settings: TakeSettings) -> Json:
    """As JSON, with `fixed_delta_source` cut down to the name of its take or its file."""
    path = PurePath(settings.fixed_delta_source)
    name = "/".join(path.parts[-2:]) if path.name == "teleoperation_trace.json" else path.name
    return settings.model_dump(mode="json") | {"fixed_delta_source": name.lstrip("/")}


def shareable_video(video: str) -> str:
    """An episode's video, without the way to it if it lay outside the root of the episodes."""
    if not (path := PurePath(video)).is_absolute() and ".." not in path.parts:
        return video
    return "/".join(
        [part for part in path.parts if part not in ("/", "..")][-_EPISODE_VIDEO_PARTS:]
    )
