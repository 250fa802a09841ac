"""The dataset card, and its plot of the distribution."""

from collections import Counter
from pathlib import Path

from wsp_data.export.releases.records import Release
from wsp_data.export.releases.tables import acceptance, episode_rows

PLOT_FILE = "meta/distribution.png"


def write_plot(release: Release, path: Path) -> None:
    """Draws the episodes in each bin, and when their arms really moved, as a PNG file."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    bins, rows = len(release.quotas), episode_rows(release)
    edges = [index / bins for index in range(bins + 1)]
    reused = release.count_by_bin(trial for trial in release.episodes if trial.reused)
    new = release.count_by_bin(trial for trial in release.episodes if not trial.reused)
    figure, margins = Figure(figsize=(10, 3.6)), {"left": 0.07, "right": 0.98, "bottom": 0.14}
    counts, timing = figure.subplots(1, 2, gridspec_kw=margins)
    bars = {"width": 1 / bins, "align": "edge", "edgecolor": "white"}
    counts.bar(edges[:-1], new, bottom=reused, label="new", **bars)
    if any(reused):
        counts.bar(edges[:-1], reused, label="reused", **bars)
    counts.stairs(release.quotas, edges, baseline=None, color="black", label="quota")
    counts.set(title="Episodes by offset", xlabel="u", ylim=(0, max(release.quotas) * 1.25))
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    counts.legend(ncols=3, loc="upper center", frameon=False)
    for key, label in (
        ("delta_s", "delta"),
        ("wait_s", "wait"),
        ("release_after_a_s", "release, after the left arm's start"),
    ):
        if known := [row for row in rows if row[key] is not None]:
            timing.plot([row["u"] for row in known], [row[key] for row in known], ".", label=label)
    timing.set(title="Realised timing", xlabel="u", ylabel="seconds", xlim=(0, 1))
    timing.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=110)


def shared_words(release: Release, instruction: str, robot: str) -> dict[str, object]:
    """What every kind of release says on its card. `robot` is empty for the built-in one."""
    provenance, request = release.provenance, release.provenance.request
    origins = [trial.about.origin for trial in release.episodes]
    kinds = Counter(kind for _, kind in {(origin.name, origin.source_type) for origin in origins})
    cameras = "It has no video."
    if pictures := request.pictures:
        named = "cameras" if origins[0].scene_sha256 else "head camera and two wrist cameras"
        size = "are {}x{}".format(*pictures.size_px) if pictures.size_px else "have their own sizes"
        cameras = f"Its {named} {size}."
        if pictures.randomization:
            cameras += f" Each episode has a look of its own: {pictures.randomization}."
    columns = _COLUMNS[request.rows.convention] + _OBJECT_POSES * request.rows.object_poses
    found = [trial.qualification for trial in release.episodes if trial.qualification]
    short = sum(release.shortfall)
    return {
        "task": request.task,
        "instruction": instruction,
        "episodes": len(release.episodes),
        "frames": release.frames,
        "fps": request.rows.fps,
        "robot": f"the\nrobot `{robot}`" if robot else "two\nWidowX AI arms",
        "cameras": cameras,
        "shortfall": f"\n**It is {short} episodes short of its quotas.**\n" if short else "",
        "columns": columns,
        "origins": " and ".join(f"{count} `{kind}`" for kind, count in sorted(kinds.items())),
        "plot": PLOT_FILE,
        "most_mm": provenance.most_penetration_m * 1000,
        "deepest_mm": max(each.penetration_m for each in found) * 1000,
        "sapien": provenance.versions.get("sapien"),
    }


def card_text(release: Release, instruction: str, robot: str = "") -> str:
    """A retimed release's README, in Markdown. The release must have an episode."""
    request, bins = release.provenance.request, len(release.quotas)
    table = [
        f"| {n / bins:.3g} to {(n + 1) / bins:.3g} | {release.bin_counts[n]} | {release.quotas[n]} "
        f"| {rate['qualified']} of {rate['tried']} |"
        for n, rate in enumerate(acceptance(release)["by_bin"])
    ]
    gate = "No arm waits for the other."
    if any(trial.about.waits for trial in release.episodes):
        gate = (
            "Where the arms would meet, or work on one object, one waits so that they keep the "
            "source's order. Waits do not change `u`, so episodes of several bins can be alike."
        )
    if request.gate:
        gate = (
            f"The {request.gate.arm} arm waits, with the object lifted, until the drawer has been "
            f"{request.gate.least_travel_m:g} m out for {request.gate.stable_s:g} s. Waits do not "
            "change `u`, so episodes in low bins can end alike."
        )
    return _CARD.format(
        **shared_words(release, instruction, robot),
        tags="bimanual, derived",
        how="retimed",
        gate=gate,
        table="\n".join(table),
        drawer=", with the drawer open at the release" if request.gate else "",
    )


_UNITS = "last is repeated. Joints are in radians, and grippers run from 0 (shut) to 1 (open)."
_COLUMNS = {
    "next_target": "`observation.state` is the drive targets, not measured joints. `action` is "
    f"the next frame's, and the\n{_UNITS}",
    "measured": "`observation.state` is the measured joints. `action` is the next frame's drive "
    f"targets, and the\n{_UNITS}",
}
_OBJECT_POSES = "\n`observation.environment_state` has each object's pose in the world frame."

# How every kind of card begins.
OPENING = """\
---
task_categories: [robotics]
tags: [LeRobot, simulation, {tags}]
configs:
  - config_name: default
    data_files: data/*/*.parquet
---

# {task}, {how}

"{instruction}"

A LeRobot v3.0 dataset of {episodes} simulated episodes and {frames} frames at {fps} fps, \
for {robot}. {cameras}
{shortfall}
{columns}

"""

_CARD = (
    OPENING
    + """\
## Origin

**Every episode is derived. None is a recording of a person.** The demonstrations behind them:
{origins}.

Each arm keeps its path and its speed. The right arm starts `delta` after the left, and
`u = (delta + T_B) / (T_A + T_B)`, where `T_A` and `T_B` are the left and right paths' durations.
{gate}

| u | Episodes | Quota | Qualified |
|---|---|---|---|
{table}

![Episodes by offset, and their realised timing]({plot})

## Qualification

Each episode's controls were hashed, then played without feedback in a fresh scene of SAPIEN
{sapien}. Each completed the task{drawer}. The arms never touched, and no two bodies
overlapped by more than {most_mm:g} mm at any tick; the deepest overlap was {deepest_mm:.2f} mm.

| File | Holds |
|---|---|
| `meta/episodes.jsonl`, `meta/deltas.csv` | Each episode's source, offset, bin and waits |
| `meta/lineage.jsonl` | Its proposal, gate events and qualification |
| `meta/rejections.jsonl`, `meta/donors.jsonl` | What failed and why; what was not needed |
| `meta/provenance.json`, `meta/acceptance.json` | Seeds and versions; rates by bin and source |
| `meta/wsp/` | Each episode's calibration and statistics |
| `controls/` | Drive targets for every 4 ms tick, with progress maps |

To check it, run `wsp verify .`, or `sha256sum -c SHA256SUMS` for the files alone.
"""
)
