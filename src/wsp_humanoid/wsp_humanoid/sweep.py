"""The delay study: every motion at every delay and seed, as a table and a plot."""

from collections.abc import Sequence
from itertools import groupby, product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_core.records import Record
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.motions.files import Motion
from wsp_humanoid.playthrough import Playthrough, RunReport
from wsp_humanoid.sim.startup import build_world

_ERRORS = ("joint_error_live", "joint_error_received")


class Spread(Record):
    """A measure: its mean, and its deviation over runs and over seeds' means."""

    mean: float
    sd: float | None
    sd_seeds: float | None


class StudyRow(Record):
    """The runs at one delay. A run that fell was cut short, so its errors are left out."""

    delay_s: float
    predict: bool
    runs: int
    falls: int
    joint_error_live: Spread | None
    joint_error_received: Spread | None
    foot_slip_m_s: Spread | None = None


class Study(Record):
    """What `sweep.json` holds."""

    format_version: int = 1
    policy: str
    policy_sha256: str
    versions: dict[str, str]
    rows: list[StudyRow]
    runs: list[RunReport]


def run_study(
    motions: Sequence[Motion],
    network: Network,
    base: Conditions,
    delays_s: Sequence[float],
    seeds: int,
    versions: dict[str, str],
) -> Study:
    """With `base.predict`, each run is made both without the predictor and with it."""
    plan = list(product(sorted({False, base.predict}), delays_s, range(seeds), motions))
    runs = []
    for predict, delay_s, seed, motion in progress(plan, len(plan), "run"):
        given = base.model_copy(update={"predict": predict, "delay_s": delay_s, "seed": seed})
        runs.append(run_once(motion, network, given))
    name, rows = network.path.name, summarise(runs)
    return Study(policy=name, policy_sha256=network.sha256, versions=versions, rows=rows, runs=runs)


def run_once(motion: Motion, network: Network, conditions: Conditions) -> RunReport:
    """In a world of its own, in which the feet's slip is measured too."""
    world = build_world(conditions.start_pose_rad())
    run = Playthrough(motion, world, network, conditions)
    slips_m_s = [slip_m_s for _ in run.steps() for slip_m_s in world.foot_slips_m_s()]
    return run.report().model_copy(update={"foot_slip_m_s": fmean(slips_m_s or [0.0])})


def summarise(runs: Sequence[RunReport]) -> list[StudyRow]:
    """A row for each stretch of runs that share their delay and their use of the predictor."""
    rows = []
    for (predict, delay_s), group in groupby(runs, lambda run: (run.predict, run.delay_s)):
        alike = list(group)
        stood = [run for run in alike if not run.fell and run.frames_used]
        falls = sum(run.fell for run in alike)
        errors = {name: _spread(stood, name) for name in (*_ERRORS, "foot_slip_m_s")}
        rows.append(
            StudyRow(delay_s=delay_s, predict=predict, runs=len(alike), falls=falls, **errors)
        )
    return rows


def _spread(runs: Sequence[RunReport], name: str) -> Spread | None:
    if not runs or getattr(runs[0], name) is None:
        return None
    seeds = sorted({run.seed for run in runs})
    by_seed = [fmean(getattr(run, name) for run in runs if run.seed == seed) for seed in seeds]
    errors = [getattr(run, name) for run in runs]
    sd, sd_seeds = (stdev(values) if len(values) > 1 else None for values in (errors, by_seed))
    return Spread(mean=fmean(errors), sd=sd, sd_seeds=sd_seeds)


def table(rows: Sequence[StudyRow]) -> str:
    """The rows as a Markdown table."""

    def cell(spread: Spread | None) -> str:
        if spread is None:
            return "-"
        sd, seeds = ("-" if v is None else f"{v:.3f}" for v in (spread.sd, spread.sd_seeds))
        return f"{spread.mean:.3f} ± {sd} ({seeds})"

    lines = [("Delay, s", "Predictor", "Falls", "Live error, rad", "Received error, rad")]
    lines += [
        (
            f"{row.delay_s:g}",
            "on" if row.predict else "off",
            f"{row.falls}/{row.runs}",
            cell(row.joint_error_live),
            cell(row.joint_error_received),
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = [[text.ljust(w) for text, w in zip(line, widths, strict=True)] for line in lines]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(line)} |\n" for line in cells) + (
        "\nMean ± deviation over the runs that did not fall (deviation between the seeds' means)."
    )


def write_study(study: Study, folder: Path) -> None:
    """Makes the folder, with `sweep.json`, `sweep.md` and `sweep.png` in it."""
    folder.mkdir()
    (folder / "sweep.json").write_text(to_json(study.model_dump()), "utf-8")
    (folder / "sweep.md").write_text(table(study.rows) + "\n", "utf-8")
    _plot(study.rows, folder / "sweep.png")


def _plot(rows: Sequence[StudyRow], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5), layout="constrained")
    errors, falls = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    for predict, group in groupby(rows, lambda row: row.predict):
        alike, suffix = list(group), ", with the predictor" if predict else ""
        marker, line = ("s", "--") if predict else ("o", "-")
        style: dict[str, Any] = {"marker": marker, "linestyle": line}
        for name, colour in zip(_ERRORS, ("C1", "C0"), strict=True):
            known = {row.delay_s: spread for row in alike if (spread := getattr(row, name))}
            errors.errorbar(
                [s + 0.01 if predict else s for s in known],  # Or the bars would overlap.
                [spread.mean for spread in known.values()],
                [spread.sd or 0 for spread in known.values()],
                label=f"against the {name.rpartition('_')[2]} reference{suffix}",
                **style | {"color": colour, "capsize": 3, "elinewidth": 0.7},
            )
        shares = [100 * row.falls / row.runs for row in alike]
        falls.plot([row.delay_s for row in alike], shares, color="C3", **style)
    errors.set(ylabel="Joint error, rad (mean and deviation)", ylim=(0, None))
    errors.legend(fontsize="x-small", loc="lower center", ncols=2)
    falls.set(xlabel="Delay of the reference, s", ylabel="Falls, %", ylim=(-8, 108))
    figure.savefig(path, dpi=110)
