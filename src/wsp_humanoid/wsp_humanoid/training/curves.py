"""A training run's learning curves, as a plot."""

from itertools import accumulate
from pathlib import Path

from matplotlib.figure import Figure

from wsp_humanoid.training.records import STAGES, TrainingRecord


def plot_curves(record: TrainingRecord, path: Path) -> None:
    """Each round's trial, reward and KL, as a PNG file. A ring marks the round that was kept."""
    rounds = record.rounds
    millions = [steps / 1e6 for steps in accumulate(found.steps for found in rounds)]
    curves = {
        "Falls in the trial, %": [100 * r.trial.falls / r.trial.episodes for r in rounds],
        "Joint error in the trial, rad": [r.trial.joint_error_rad for r in rounds],
        "Mean reward": [r.reward for r in rounds],
        "KL to the teacher": [r.kl for r in rounds],
    }
    figure = Figure(figsize=(8, 5), layout="constrained")
    for axes, (title, values) in zip(figure.subplots(2, 2).flat, curves.items(), strict=True):
        for colour, stage in enumerate(STAGES):
            if own := [(millions[n], values[n]) for n, r in enumerate(rounds) if r.stage == stage]:
                axes.plot(*zip(*own, strict=True), ".-", color=f"C{colour}", label=stage)
        axes.plot(millions[record.best], values[record.best], "ko", fillstyle="none", ms=10)
        axes.set(title=title, xlabel="Control steps, millions")
    figure.axes[0].legend()
    figure.savefig(path, dpi=110, format="png")
