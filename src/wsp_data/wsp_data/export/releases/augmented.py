"""The tables, the plot and the card of a release of new scenes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from wsp_core.io.json_text import Json
from wsp_core.policies.statistics import wilson_interval
from wsp_core.quality.coverage import BinCounts, Place
from wsp_core.retiming.records import MovedSegment
from wsp_data.export.releases import card
from wsp_data.export.releases.records import Release, Trial


def episode_rows(release: Release) -> list[Json]:
    """Each episode's scene and segments, in the dataset's order."""
    return [
        {
            "episode_index": index,
            "length": release.rows_of(trial),
            "source_type": trial.about.source_type,
            "source": trial.about.origin.name,
            "derived_from": trial.about.origin.source_type,
            "scene_seed": trial.about.origin.seed,
            "starts": trial.starts,
            "segments": [segment.model_dump(mode="json") for segment in _segments(trial)],
            "penetration_m": trial.qualification and trial.qualification.penetration_m,
            "reused": trial.reused,
            "control_sha256": trial.control_sha256,
        }
        for index, trial in enumerate(release.episodes)
    ]


def _segments(trial: Trial) -> Sequence[MovedSegment]:
    return trial.about.placement.segments if trial.about.placement else ()


def _rate(trials: Sequence[Trial]) -> Json:
    qualified = sum(not trial.reasons for trial in trials)
    interval = [round(end, 4) for end in wilson_interval(qualified, len(trials))]
    return {"qualified": qualified, "tried": len(trials), "interval": interval}


def acceptance(release: Release) -> Json:
    """The yield in all, by source, and by where each object started, since rejections skew it."""
    tried = release.trials
    bins = BinCounts([trial.starts or {} for trial in tried])
    by_source: dict[str, list[Trial]] = defaultdict(list)
    by_start: dict[Place, list[Trial]] = defaultdict(list)
    for trial in tried:
        by_source[trial.about.origin.name].append(trial)
        for place in bins.places(trial.starts or {}):
            by_start[place].append(trial)
    return {
        "yield": _rate(tried),
        "by_source": {name: _rate(by_source[name]) for name in sorted(by_source)},
        "by_start": [bins.describe(place) | _rate(by_start[place]) for place in sorted(by_start)],
        "rejections_by_check": release.rejections_by_check,
    }


def write_plot(release: Release, path: Path) -> None:
    """Draws where each object started in the episodes and in the rejected scenes, as a PNG file."""
    from matplotlib.figure import Figure

    roles = list(release.episodes[0].starts or {})[:6]
    figure = Figure(figsize=(4.2 * len(roles), 3.2), layout="constrained")
    maps = figure.subplots(1, len(roles), sharex=True, sharey=True, squeeze=False)[0]
    for axes, role in zip(maps, roles, strict=True):
        for trials, marker, label in (
            (release.episodes, ".", "episode"),
            (release.rejections, "x", "rejected"),
        ):
            places = [trial.starts[role] for trial in trials if trial.starts]
            axes.plot([p[0] for p in places], [p[1] for p in places], marker, label=label)
        axes.set(title=f"Where {role} started", xlabel="x, m", ylabel="y, m")
    figure.legend(*maps[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)


def card_text(release: Release, instruction: str, robot: str = "") -> str:
    """The release's README, in Markdown. The release must have an episode."""
    found, episodes = acceptance(release), release.episodes
    placements = [trial.about.placement for trial in episodes if trial.about.placement]
    relays = sum(any(segment.kind == "relay" for segment in p.segments) for p in placements)
    waived = ", ".join(sorted({guard for placement in placements for guard in placement.waived}))
    used = Counter(trial.about.origin.name for trial in episodes)
    words = card.shared_words(release, instruction, robot) | {
        "qualified": "{qualified} of {tried}".format(**found["yield"]),
        "interval": "{:.0%} to {:.0%}".format(*found["yield"]["interval"]),
        "relays": _RELAYS.format(relays) if relays else "",
        "waived": f", apart from bounds that its source had passed too ({waived})"
        if waived
        else "",
        "table": "\n".join(
            f"| `{name}` | {used[name]} | {rate['qualified']} of {rate['tried']} |"
            for name, rate in found["by_source"].items()
        ),
    }
    tags = "derived" if placements else "scripted"
    origin = (_MOVED if placements else _EXPERTS).format(**words)
    return _CARD.format(**words, origin=origin, tags=tags, how="in new scenes")


_MOVED = """\
**Every episode is derived. None is a recording of a person.** The demonstrations behind them:
{origins}.

Each episode has a scene of its own. A demonstration's path around each grasp, release and push was
moved with its object, and these were joined through free space and given a new, steady timing. No
guard would have changed any of them{waived}.{relays}

| Source | Episodes | Qualified |
|---|---|---|
{table}"""

_EXPERTS = """\
**Every episode is scripted. None is a recording of a person.** Each has a scene of its own, which
the task's expert solved. The guards were not applied to it."""

_RELAYS = """
In {} episodes no one arm could carry an object, so one puts it down between the two, and the other
goes on with it. The sources did not show that."""

_CARD = (
    card.OPENING
    + """\
## Origin

{origin}

{qualified} scenes qualified (95% interval {interval}).

![Where the objects started]({plot})

## Qualification

Each episode's controls were hashed, then played without feedback in a fresh scene of SAPIEN
{sapien}. Each ended with the task done. The arms never touched, and no two bodies overlapped by
more than {most_mm:g} mm at any tick; the deepest overlap was {deepest_mm:.2f} mm.

| File | Holds |
|---|---|
| `meta/episodes.jsonl` | Each episode's scene, and each segment's source and motion |
| `meta/lineage.jsonl`, `meta/rejections.jsonl` | Its qualification; what failed and why |
| `meta/provenance.json`, `meta/acceptance.json` | Seeds and versions; yield by source and start |
| `meta/wsp/` | Each episode's calibration, look and statistics |
| `controls/` | Drive targets for every 4 ms tick |

To check it, run `wsp verify .`, or `sha256sum -c SHA256SUMS` for the files alone.
"""
)
