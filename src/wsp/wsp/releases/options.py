"""What a user asks of a release, checked and turned into the request that the release records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from wsp.releases.demonstrations import Demonstration, find_demonstrations
from wsp.releases.gates import read_gates
from wsp.releases.new_scenes import Scenes, has_take_of, scenes_of
from wsp.settings.models import Settings, size_px
from wsp.settings.parameters import PARAMETERS
from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.looks import Randomization
from wsp_core.retiming.balance import even_quotas
from wsp_data.export.releases.folder import SUMS_FILE
from wsp_data.export.releases.records import NewScenes, Pictures, ReleaseRequest, Rows
from wsp_data.sources.episode_data import export_rate
from wsp_sim.tasks import EPISODES_PER_TASK, find_scripted_task, find_task

_MOST_BINS = 1000
_MOST_SCENES = 100_000


@dataclass(frozen=True)
class ReleaseOptions:
    """The options of `wsp release` and `wsp augment`."""

    task: str
    out: Path
    episodes: int | None = None  # Spread evenly over the bins.
    bins: int | None = None  # 10 by default.
    quotas: Sequence[int] = ()  # Each bin's episodes, in place of those two.
    seed: int = 0
    shuffle_seed: int | None = None  # The seed + 1 by default.
    sources: Sequence[str] = ()  # Bags, episode files, folders of them, or episode ids.
    scenes: int | None = None  # Without sources, how many of the expert's episodes to use.
    earlier: Path | None = None  # A release to grow from.
    attempts: int = 10  # For each episode.
    gates: Path | None = None  # A file of gates, to replace the shipped ones.
    no_video: bool = False
    size: str = "640x480"  # Of each camera, in pixels. With `own`, as its robot or task has it.
    settings: Settings = field(default_factory=Settings)  # For how to render.
    fps: object = "50/3"
    convention: str = "next_target"
    object_poses: bool = False
    randomize: str | Sequence[str] = ()
    look_seed: int | None = None
    augments: bool = False  # Whether it is of new scenes. Then `task` may be left empty.
    fill_gaps: bool = False
    expert: bool = False


def read_request(
    options: ReleaseOptions,
) -> tuple[ReleaseRequest, list[Demonstration], Scenes | None]:
    """The request, the sources that it names, and its new scenes if it has any.

    Raises `WspError` for a wrong option.
    """
    for name, least in (("episodes", 1), ("attempts", 1), ("seed", 0), ("shuffle_seed", 0)):
        if (value := getattr(options, name)) is not None and not (
            isinstance(value, int) and value >= least
        ):
            raise WspError(f"{name.replace('_', ' ')} cannot be {value!r}: use {least} or more")
    if options.sources and options.scenes is not None:
        raise WspError("--scenes is for the expert's episodes: give it or --sources")
    scenes = EPISODES_PER_TASK if options.scenes is None else options.scenes
    if not 1 <= scenes <= _MOST_SCENES:
        raise WspError(f"scenes cannot be {scenes}: use 1 to {_MOST_SCENES}")
    earlier = options.earlier
    if earlier and not (earlier / SUMS_FILE).is_file():
        raise WspError(f"{earlier} is not a finished release: give its folder to --from")
    if earlier and options.out.is_relative_to(earlier):
        raise WspError(f"{earlier} never changes: choose an --out outside it")
    sources = find_demonstrations(options.sources, may_be_discarded=True)
    new = _new_scenes(options, sources) if options.augments else None
    task = new.task if new else _task_name(options, sources)
    request = ReleaseRequest(
        task=task,
        quotas=tuple(_quotas(options)),
        seed=options.seed,
        shuffle_seed=options.seed + 1 if options.shuffle_seed is None else options.shuffle_seed,
        attempts_per_episode=options.attempts,
        scenes=0 if options.sources or new else scenes,
        sources=tuple(sorted(source.name for source in sources)),
        grown_from=sha256(earlier / SUMS_FILE) if earlier else "",
        gate=None if new else read_gates(options.gates).get(task),
        pictures=_pictures(options),
        rows=Rows(
            fps=_rate(options.fps), convention=options.convention, object_poses=options.object_poses
        ),
        new_scenes=new
        and NewScenes(sha256=new.sha256, fill_gaps=options.fill_gaps, expert=options.expert),
    )
    return request, sources, new


def _task_name(options: ReleaseOptions, sources: Sequence[Demonstration]) -> str:
    if has_take_of(sources, name := options.task.strip().lower()):
        return name
    return (find_task if options.sources else find_scripted_task)(options.task).name


def _new_scenes(options: ReleaseOptions, sources: Sequence[Demonstration]) -> Scenes:
    if bool(options.sources) == options.expert:
        raise WspError("who shows how it is done? Give either sources, or --expert with --task")
    if options.expert:
        return Scenes(find_scripted_task(options.task).name, None, None)
    if not sources:
        raise WspError("every source has been discarded: restore some, or give others")
    return scenes_of(sources, options.task)


def _rate(fps: object) -> str:
    if Fraction(rate := export_rate(fps)) > TICK_HZ:
        raise WspError(f"fps cannot be {rate}, as physics has {TICK_HZ} steps a second: use less")
    return rate


def _quotas(options: ReleaseOptions) -> Sequence[int]:
    episodes, bins, quotas = options.episodes, options.bins, options.quotas
    if not quotas:
        if episodes is None:
            raise WspError("how many episodes? Give --episodes, or --quotas")
        if not 1 <= (bins := 10 if bins is None else bins) <= _MOST_BINS:
            raise WspError(f"bins cannot be {bins}: use 1 to {_MOST_BINS}")
        return even_quotas(episodes, bins)
    if episodes not in (None, sum(quotas)) or bins not in (None, len(quotas)):
        raise WspError(
            f"the quotas are {sum(quotas)} episodes in {len(quotas)} bins: "
            "leave --episodes and --bins out"
        )
    return quotas


def _pictures(options: ReleaseOptions) -> Pictures | None:
    sides_px = None
    if options.size.strip().lower() != "own":
        sides_px = size_px(PARAMETERS["head_camera_size"].check(options.size)) or (640, 480)
    preset = options.settings.render_preset.replace("auto", "fast")
    looks = Randomization.of(options.randomize, options.look_seed)
    if looks and options.no_video:
        raise WspError("looks are for videos: leave out --randomize and --look-seed, or --no-video")
    pictures = Pictures(size_px=sides_px, render_preset=preset, randomization=looks)
    return None if options.no_video else pictures
