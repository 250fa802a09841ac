"""What a user asks of a release, checked and turned into the request that the release records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wsp.releases.demonstrations import Demonstration, find_demonstrations
from wsp.releases.gates import read_gates
from wsp.settings.models import Settings, size_px
from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.retiming.balance import even_quotas
from wsp_data.export.releases.folder import SUMS_FILE
from wsp_data.export.releases.records import Pictures, ReleaseRequest
from wsp_sim.tasks import EPISODES_PER_TASK, find_scripted_task, find_task

_MOST_BINS = 1000


@dataclass(frozen=True)
class ReleaseOptions:
    """The options of `wsp release`."""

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
    size: str = "640x480"  # Of each camera, in pixels.
    settings: Settings = field(default_factory=Settings)  # For how to render.


def read_request(options: ReleaseOptions) -> tuple[ReleaseRequest, list[Demonstration]]:
    """The request, and the sources that it names. Raises `WspError` for a wrong option."""
    for name, least in (("episodes", 1), ("attempts", 1), ("seed", 0), ("shuffle_seed", 0)):
        if (value := getattr(options, name)) is not None and value < least:
            raise WspError(f"{name.replace('_', ' ')} cannot be {value}: use {least} or more")
    if options.sources and options.scenes is not None:
        raise WspError("--scenes is for the expert's episodes: give it or --sources")
    scenes = EPISODES_PER_TASK if options.scenes is None else options.scenes
    if not 1 <= scenes <= EPISODES_PER_TASK:
        raise WspError(f"scenes cannot be {scenes}: use 1 to {EPISODES_PER_TASK}")
    earlier = options.earlier
    if earlier and not (earlier / SUMS_FILE).is_file():
        raise WspError(f"{earlier} is not a finished release: give its folder to --from")
    if earlier and options.out.is_relative_to(earlier):
        raise WspError(f"{earlier} never changes: choose an --out outside it")
    task = (find_task if options.sources else find_scripted_task)(options.task).name
    sources = find_demonstrations(options.sources, may_be_discarded=True)
    request = ReleaseRequest(
        task=task,
        quotas=tuple(_quotas(options)),
        seed=options.seed,
        shuffle_seed=options.seed + 1 if options.shuffle_seed is None else options.shuffle_seed,
        attempts_per_episode=options.attempts,
        scenes=0 if options.sources else scenes,
        sources=tuple(sorted(source.name for source in sources)),
        grown_from=sha256(earlier / SUMS_FILE) if earlier else "",
        gate=read_gates(options.gates).get(task),
        pictures=_pictures(options),
    )
    return request, sources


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
    sides_px = size_px(PARAMETERS["head_camera_size"].check(options.size)) or (640, 480)
    preset = options.settings.render_preset.replace("auto", "fast")
    return None if options.no_video else Pictures(size_px=sides_px, render_preset=preset)
