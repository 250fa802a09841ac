"""The scores as a table and a plot."""

from pathlib import Path
from statistics import mean
from typing import NamedTuple

from matplotlib.figure import Figure

CAVEAT = "The policy reads object poses, not pictures. The demonstrations are scripted."


class Score(NamedTuple):
    """What one network solved, with the 95% Wilson interval of that share."""

    successes: int
    scenes: int
    interval: tuple[float, float]

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.successes} of {self.scenes} ({low:.0%} to {high:.0%})"


def table(scores: dict[str, list[Score]]) -> str:
    """In Markdown: a row for each dataset, and a column for each training seed."""
    seeds = len(next(iter(scores.values())))
    rows = [["Trained on", *(f"Seed {n}" for n in range(seeds)), "Mean"], ["---"] * (seeds + 2)]
    for name, runs in scores.items():
        rows.append([name, *map(str, runs), f"{mean(r.successes / r.scenes for r in runs):.0%}"])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{CAVEAT}\n"


def plot(scores: dict[str, list[Score]], path: Path) -> None:
    """A point for each network, with its interval."""
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    axes = figure.subplots()
    for row, runs in enumerate(scores.values()):
        for seed, (successes, scenes, interval) in enumerate(runs):
            height = row + 0.2 * (seed - (len(runs) - 1) / 2)
            axes.plot([100 * end for end in interval], [height] * 2, color=f"C{row}")
            axes.plot(100 * successes / scenes, height, "o", color=f"C{row}")
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set(xlim=(-2, 102), ylim=(len(scores) - 0.5, -0.5))
    axes.set_xlabel("Unseen scenes solved, %, for each training seed, with its 95% interval")
    axes.set_title(CAVEAT, fontsize="small")
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(path, dpi=110)
