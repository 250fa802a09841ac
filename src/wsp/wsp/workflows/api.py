"""The functions that `wsp` offers to Python programs. They log, and never print."""

import os
from collections.abc import Iterable, Sequence
from fractions import Fraction

from wsp.jobs.runner import RunnerOptions
from wsp.settings.configuration import audit_thresholds, resolve
from wsp.workflows import assessing, checking, curating
from wsp.workflows.arguments import AnyPath, as_path, as_paths, as_sampling
from wsp.workflows.export_options import DatasetOptions, Selection
from wsp.workflows.exporting import ExportResult, export_dataset
from wsp.workflows.sources import open_path
from wsp.workflows.task3_export import TASK3_ASPECTS, Task3Options, export_task3
from wsp_core.clock import TASK3_FPS
from wsp_core.errors import WspError, unknown_name
from wsp_core.library import ListedTake, TakeQuery
from wsp_core.looks import ASPECTS, Randomization
from wsp_core.policies.reports import Report
from wsp_core.quality.records import flag_names
from wsp_data.export.writers import WRITERS
from wsp_data.foreign.mapping import read_mapping
from wsp_data.sources.protocols import EpisodeSource, ValidationReport


def open(path: AnyPath) -> EpisodeSource:
    """Opens a bag, an HDF5 episode, an export, or whatever a plug-in reads.

    `summary()` gives its id, task and outcome. For a bag or an episode, `episodes(Sampling())`
    gives its rows and frames. Raises `WspError` if the path is missing or of no known kind.
    """
    return open_path(as_path(path), resolve(None, {}))


def validate(path: AnyPath, mapping: AnyPath | None = None) -> ValidationReport:
    """Checks that each command of a take did what it asked, and that nothing is missing.

    The path is a take's bag, its Task 3 folder or its trace. A take that fails gives a report
    whose `passed` is false. With `mapping`, the file that names a foreign bag's topics, that bag's
    joints and cameras are checked. Raises `WspError` if the path cannot be read or holds no take.
    """
    return checking.validate(as_path(path), None if mapping is None else as_path(mapping))


def quality(
    paths: AnyPath | Iterable[AnyPath], *, mapping: AnyPath | None = None
) -> assessing.QualityReport:
    """Says which takes or episodes are poor to learn from, and why. It changes none of them.

    Args:
        paths: Bags, HDF5 episodes, LeRobot datasets, or folders of them.
        mapping: The file that says what the topics of foreign bags hold.

    Returns:
        Its `episodes` each have an `id`, `flags` and `measures`. Its `summary` has the spread of
        each measure and the coverage of the start poses. What could not be read is in `errors`.

    Raises:
        WspError: Nothing at those paths can be read.
    """
    return assessing.quality(as_paths(paths), read_mapping(as_path(mapping)) if mapping else None)


def takes(folder: AnyPath, **filters: object) -> list[ListedTake]:
    """The takes in a folder of bags, newest first. A bag is read only when it is new or changed.

    Args:
        **filters: Those of `wsp takes`, such as `task="stack_blocks_two"`, `label="none"`,
            `failed=True`, `since="2026-03-31"`, `search="dropped"`, `sort="duration"`,
            `flag="idle"` or `limit=10`, and also `success=True`.

    Returns:
        For each take its `id`, `bag`, `task`, `status`, `valid`, `success`, `label`, `note`,
        `origin`, `source_type`, `operator_name`, `duration_s` and `reasons`, among others.

    Raises:
        WspError: The folder is missing, or a filter is unknown or has a wrong value.
    """
    query = TakeQuery.of(**filters)
    return [take for _, take in curating.open_library(as_path(folder)).index.select(query)]


def label(
    bag: AnyPath, label: str | None = None, *, note: str | None = None, reviewer: str = ""
) -> ListedTake:
    """Labels a take `good`, `unsure`, `bad` or `none`, and returns it as `takes` lists it.

    A label or a note that is left out stays as it is. Exports leave out a take that is `bad`.
    Raises `WspError` if the path holds no take, or the label is unknown.
    """
    return curating.label_take(as_path(bag), label, note, reviewer)


def export(
    paths: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    format: str = "lerobot",
    fps: float | Fraction | str | None = None,
    cameras: Sequence[str] | None = None,
    size: tuple[int, int] | None = None,
    include_invalid: bool = False,
    allow_scripted: bool = False,
    workers: int = 1,
    rewrite: bool = False,
    trim_idle: bool = False,
    active_ranges: bool = False,
    skip_flagged: bool | Sequence[str] = False,
    skip_copies: bool = False,
    mapping: AnyPath | None = None,
    randomize: str | Sequence[str] = (),
    look_seed: int | None = None,
    depth: bool = False,
    masks: bool = False,
    object_poses: bool = False,
    corrections_only: bool = False,
) -> ExportResult:
    """Adds bags, episodes or folders of them to the dataset in `out`, skipping those that it has.

    Args:
        format: `lerobot`, `task3`, or the name of a plug-in's `DatasetWriter`.
        fps: Rows a second, whole or 50/3. By default the dataset's, or the first source's.
        cameras: Their names. By default the dataset's, or the first source's.
        size: A width and a height in pixels, both even, at which simulated takes are drawn again.
        include_invalid: Also take those that failed validation or are labelled bad.
        allow_scripted: Let `task3`, which is for human teleoperation, take scripted takes.
        workers: Processes to use. With more than one, a script needs `if __name__ == "__main__":`.
        rewrite: Take bad and discarded takes out of a LeRobot dataset, and replace those that have
            gone on since they were interrupted. Without it they are listed in `outdated`.
        trim_idle: Cut the rows before an episode's first motion and after its last.
        active_ranges: Publish each episode's ranges of rows that are not idle.
        skip_flagged: Leave out what `quality` flags, or only what has one of these flags.
        skip_copies: Leave out a take that the export has under another id, and not only warn.
        mapping: The file that says what the topics of foreign bags hold.
        randomize: `all`, or any of `textures`, `lights` and `cameras`. Each simulated take is then
            drawn again with a look of its own, which `look_seed` decides.
        depth: Add each simulated camera's depth, as the camera `<name>_depth`.
        masks: Add each one's mask of the robot, as `<name>_mask`. For `task3`, as a file.
        object_poses: Add a simulated scene's, as `observation.environment_state`.
        corrections_only: Make an episode of each stretch that an operator took over from a policy.

    Frames that a simulated take lacks are drawn from its recorded states. `task3` always has the
    head camera at 10 fps, and writes an invalid take with its report but no reference row.

    Raises:
        WspError: For a bad argument, or, once the rest are written, for a source that failed.
    """
    sources, folder = as_paths(paths), as_path(out)
    if not sources:
        raise WspError("there is nothing to export: give at least one path")
    if format not in (formats := ["task3", *WRITERS]):
        raise WspError(unknown_name("format", str(format), formats))
    if not isinstance(workers, int):
        raise WspError(f"workers cannot be {workers!r}: use 1 or more")
    sampling, runner = as_sampling(fps, cameras, size), RunnerOptions(workers)
    if mapping is not None:
        sampling = sampling.model_copy(update={"mapping": read_mapping(as_path(mapping))})
    look = Randomization.of(randomize, look_seed, TASK3_ASPECTS if format == "task3" else ASPECTS)
    drawn = {"randomization": look, "depth": bool(depth), "masks": bool(masks)}
    drawn |= dict.fromkeys(("intervention", "corrections_only"), bool(corrections_only))
    drawn["object_poses"] = bool(object_poses)
    sampling = sampling.model_copy(update={key: value for key, value in drawn.items() if value})
    settings, thresholds = resolve(None, {}), audit_thresholds()
    flags = flag_names(skip_flagged if isinstance(skip_flagged, Iterable) else "all" * skip_flagged)
    if format == "task3":
        if trim_idle or active_ranges:
            raise WspError("task3 has whole takes: leave trim_idle and active_ranges out")
        if object_poses or corrections_only:
            raise WspError("task3 has whole takes: leave object_poses and corrections_only out")
        if depth:
            raise WspError("task3 has no depth: leave it out, or use wsp render")
        if sampling.cameras or sampling.fps not in ("", str(TASK3_FPS)):
            raise WspError("task3 has the head camera at 10 fps: leave fps and cameras out")
        task3 = Task3Options(
            settings,
            thresholds,
            allow_scripted,
            masks=sampling.masks,
            size=sampling.size,
            randomization=look,
            runner=runner,
            include_bad=include_invalid,
            skip_flagged=flags,
            skip_copies=skip_copies,
        )
        result: ExportResult = export_task3(sources, folder, task3)
    else:
        selection = Selection(
            thresholds, include_invalid=include_invalid, skip_flagged=flags, skip_copies=skip_copies
        )
        idle = {"trim_idle": trim_idle, "active_ranges": active_ranges}
        encoding = {key: True for key, is_asked in idle.items() if is_asked}
        options = DatasetOptions(
            settings, selection, sampling, format, encoding, runner=runner, rewrite=rewrite
        )
        result = export_dataset(sources, folder, options)
    if result.errors:
        raise WspError("; ".join(f"{note.source}: {note.message}" for note in result.errors))
    return result


def evaluate(
    policy: AnyPath,
    task: AnyPath,
    out: AnyPath,
    *,
    episodes: int = 50,
    seed: int = 0,
    workers: int = 1,
    **settings: object,
) -> Report:
    """Runs a policy in the scenes `seed` to `seed + episodes - 1`, and keeps each take in `out`.

    Args:
        policy: `ws://HOST:PORT`, `xpolicylab://HOST:PORT`, a checkpoint or `module:object`.
        task: Its name or its file.
        workers: Processes to use. With more than one, a script needs `if __name__ == "__main__":`.
        **settings: The simulator's parameters, such as `policy_dataset="outputs/dataset"`,
            `policy_max_seconds=20` or `embodiment="panda"`.

    Returns:
        Its `successes` among `episodes`, their 95% `interval`, its `errors` and each of `rollouts`.
        Called again, it runs only the scenes that `out` lacks, and those that ended in an error.

    Raises:
        WspError: For a bad argument, or a policy that cannot be reached or does not fit the robot.
    """
    from wsp.workflows import evaluating

    given = resolve(None, settings | {"policy": os.fspath(policy), "task": os.fspath(task)})
    seeds = evaluating.seeds_of(seed, episodes)
    return evaluating.evaluate(given, seeds, as_path(out), RunnerOptions(workers))
