"""The original episodes, as `/api/scenes` lists them."""

from wsp_console.operator.options import Options
from wsp_core.episodes import ListedEpisode, TaskListing, episode_id, parse_episode_id
from wsp_core.io.json_text import Json

_ROBOTWIN_VIDEO_FPS = 30.0


def scene_list(
    listings: list[TaskListing], options: Options, default_episode_id: str, *, brief: bool
) -> Json:
    """The reply of `/api/scenes`. `brief` gives each episode's number alone."""

    def entry(task: str, listed: ListedEpisode) -> Json:
        return {"episode": listed.index} if brief else _episode(task, listed)

    default_task, default_index = parse_episode_id(default_episode_id)
    rates = (e.details.video_fps for task in listings for e in task.episodes if e.details)
    return {
        "tasks": [
            {"task": t.task, "label": t.label, "episodes": [entry(t.task, e) for e in t.episodes]}
            for t in listings
        ],
        "episodes": sorted({listed.index for task in listings for listed in task.episodes}),
        "default_task": default_task,
        "default_episode": default_index,
        "annotation_root": options.annotation_root,
        "robotwin_root": options.robotwin_root or None,
        "down_sample": options.down_sample,
        "reference_fps": next(rates, _ROBOTWIN_VIDEO_FPS if options.robotwin_root else 50 / 3),
    }


def _episode(task: str, listed: ListedEpisode) -> Json:
    details = listed.details
    return {
        "episode": listed.index,
        "episode_id": episode_id(task, listed.index),
        "default_frame": 0,
        "annotation_exists": listed.annotated,
        "data_exists": True,
        "reference_video_path": listed.video_path,
        "reference_video_url": f"/reference-video?task={task}&episode={listed.index}",
        "action_count": details and details.rows,
        "instruction": details and details.instruction,
        "reference_fps": details and details.video_fps,
        "reference_frame_count": details and details.rows,
    }
