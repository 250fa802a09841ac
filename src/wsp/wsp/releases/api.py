"""The function that makes a release for a Python program. It logs, and never prints."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from wsp.jobs.runner import RunnerOptions
from wsp.releases.builder import build_release
from wsp.releases.options import ReleaseOptions
from wsp.settings.configuration import resolve
from wsp.workflows.arguments import AnyPath, as_path, as_paths, as_sampling
from wsp_data.export.releases.records import Release


def augment(
    sources: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    episodes: int,
    task: AnyPath = "",
    seed: int = 0,
    workers: int = 1,
    fps: int | str = 10,
    size: tuple[int, int] | Literal["own"] | None = "own",
    object_poses: bool = False,
    fill_gaps: bool = False,
    randomize: str | Sequence[str] = (),
    look_seed: int | None = None,
    expert: bool = False,
) -> Release:
    """Moves demonstrations into new scenes, and writes those that qualify as a LeRobot dataset.

    Args:
        sources: Bags, folders of them, or the ids of an expert's episodes.
        episodes: How many to make, each in a scene of its own.
        task: Its name or its file. By default it is that of the sources.
        workers: Processes to use. With more than one, a script needs `if __name__ == "__main__":`.
        size: Each camera's width and height in pixels, `own` to keep the size that its robot or
            task gives it, or None for no video.
        object_poses: Add the scene's, as `observation.environment_state`.
        fill_gaps: Favour the start poses that the sources lack.
        randomize: As for `export`.
        expert: Let the task's script solve each scene, to compare with. Then give no sources.

    Returns:
        Its `episodes` and `rejections`, each with its `reasons`. If too few scenes qualified, it
        has fewer episodes than were asked for. Called again, it goes on from its work so far.

    Raises:
        WspError: For a bad argument, or if none of the sources can be used.
    """
    options = ReleaseOptions(
        os.fspath(task),
        as_path(out),
        episodes,
        bins=1,
        seed=seed,
        sources=[str(path) for path in as_paths(sources)],
        no_video=size is None,
        size="own" if size in ("own", None) else as_sampling(None, None, size).size,
        settings=resolve(None, {}),
        fps=fps,
        convention="measured",
        object_poses=object_poses,
        randomize=randomize,
        look_seed=look_seed,
        augments=True,
        fill_gaps=fill_gaps,
        expert=expert,
    )
    return build_release(options, RunnerOptions(workers))
