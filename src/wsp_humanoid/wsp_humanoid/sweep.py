"""The delay study: every motion at every delay and seed, as a table and a plot."""

from collections.abc import Sequence
from itertools import groupby, product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from wsp.workflows.humanoid import setup as setting
from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.motions.files import Motion
from wsp_humanoid.playthrough import Playthrough

Json = dict[str, Any]

FORMAT_VERSION = 1
ERRORS = ("joint_error_live", "joint_error_received")


def sweep(
    motions: Sequence[Motion],
    network: Network,
    base: Conditions,
    delays_s: Sequence[float],
    seeds: int,
) -> Json:
    """With `base.predict`, each run is made both without the predictor and with it."""
    plan = [
        (base.model_copy(update={"predict": predict, "delay_s": delay_s, "seed": seed}), motion)
        for predict, delay_s, seed, motion in product(
            sorted({False, base.predict}), delays_s, range(seeds), motions
        )
    ]
    runs = [
        Playthrough(motion, setting.build_world(given.start_pose_rad()), network, given).run()
        for given, motion in progress(plan, len(plan), "run")
    ]
    return {
        "format_version": FORMAT_VERSION,
        "policy": network.path.name,
        "policy_sha256": network.sha256,
        "versions": setting.versions(),
        "rows": summarise(runs),
        "runs": runs,
    }


def summarise(runs: Sequence[Json]) -> list[Json]:
    """A run that fell counts as a fall, and not towards the errors: it would cut them short."""
    rows = []
    for (predict, delay_s), group in groupby(runs, lambda run: (run["predict"], run["delay_s"])):
        alike = list(group)
        stood = [run for run in alike if not run["fell"] and run["frames_used"]]
        row = {"delay_s": delay_s, "predict": predict, "runs": len(alike)}
        row["falls"] = sum(run["fell"] for run in alike)
        rows.append(row | {name: _spread(stood, name) for name in ERRORS})
    return rows


def _spread(runs: Sequence[Json], name: str) -> Json | None:
    if not runs:
        return None
    seeds = {run["seed"] for run in runs}
    by_seed = [fmean(run[name] for run in runs if run["seed"] == seed) for seed in sorted(seeds)]
    errors = [run[name] for run in runs]
    return {
        "mean": fmean(errors),
        "sd": stdev(errors) if len(errors) > 1 else None,
        "sd_seeds": stdev(by_seed) if len(by_seed) > 1 else None,
    }


def table(rows: Sequence[Json]) -> str:
    def cell(spread: Json | None) -> str:
        if spread is None:
            return "-"
        sd, seeds = ("-" if spread[k] is None else f"{spread[k]:.3f}" for k in ("sd", "sd_seeds"))
        return f"{spread['mean']:.3f} ± {sd} ({seeds})"

    lines = [("Delay, s", "Predictor", "Falls", "Live error, rad", "Received error, rad")]
    lines += [
        (
            f"{row['delay_s']:g}",
            "on" if row["predict"] else "off",
            f"{row['falls']}/{row['runs']}",
            cell(row[ERRORS[0]]),
            cell(row[ERRORS[1]]),
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = [[text.ljust(w) for text, w in zip(line, widths, strict=True)] for line in lines]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(line)} |\n" for line in cells) + (
        "\nMean ± deviation over the runs that did not fall (deviation between the seeds' means)."
    )


def write_study(study: Json, folder: Path) -> None:
    folder.mkdir()
    (folder / "sweep.json").write_text(to_json(study), "utf-8")
    (folder / "sweep.md").write_text(table(study["rows"]) + "\n", "utf-8")
    _plot(study["rows"], folder / "sweep.png")


def _plot(rows: Sequence[Json], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5), layout="constrained")
    errors, falls = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    for predict, group in groupby(rows, lambda row: row["predict"]):
        alike, suffix = list(group), ", with the predictor" * predict
        style: Json = {"marker": "s" if predict else "o", "linestyle": "--" if predict else "-"}
        for name, colour in zip(ERRORS, ("C1", "C0"), strict=True):
            known = [row for row in alike if row[name]]
            errors.errorbar(
                [row["delay_s"] + 0.01 * predict for row in known],  # Or the bars would overlap.
                [row[name]["mean"] for row in known],
                [row[name]["sd"] or 0 for row in known],
                label=f"against the {name.rpartition('_')[2]} reference{suffix}",
                **style | {"color": colour, "capsize": 3, "elinewidth": 0.7},
            )
        shares = [100 * row["falls"] / row["runs"] for row in alike]
        falls.plot([row["delay_s"] for row in alike], shares, color="C3", **style)
    errors.set(ylabel="Joint error, rad (mean and deviation)", ylim=(0, None))
    errors.legend(fontsize="x-small", loc="lower center", ncols=2)
    falls.set(xlabel="Delay of the reference, s", ylabel="Falls, %", ylim=(-8, 108))
    figure.savefig(path, dpi=110)
