"""`PYTHONPATH=test python -m trials.students run|report`

Compares policies of the humanoid, as docs/guides/humanoid-delay.md has it.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from wsp.jobs.runner import Runner
from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp_core.policies.statistics import wilson_interval
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.sweep import run_once

DELAYS_MS = (0, 20, 40, 60, 80)
FAULTS = [*((ms, 0) for ms in DELAYS_MS), (0, 100), (60, 100)]  # Each with a push in newtons.
MEASURES = {"joint_error_received": "Joint error, rad", "foot_slip_m_s": "Foot slip, m/s"}


def one_run(job):
    policy, (delay_ms, push_n), motion, seed = job
    conditions = Conditions(action_delay_s=delay_ms / 1000, push_n=push_n, seed=seed)
    report = run_once(motion, Network(str(policy)), conditions)
    return {"policy": policy.stem, "fault": [delay_ms, push_n], **report.model_dump()}


def run(arguments):
    files = (file for path in arguments.motions for file in setup.motion_files(path))
    motions = [setup.open_motion(file, Settings()) for file in files]
    jobs = list(product(arguments.policies, FAULTS, motions, range(arguments.seeds)))
    with Runner(arguments.workers) as runner:
        for found in runner.map(one_run, jobs, "run"):
            print(json.dumps(found))


def falls(runs):
    fell = sum(run["fell"] for run in runs)
    return fell / len(runs), *wilson_interval(fell, len(runs))


def mean_over_clips(runs, measure):
    """With its 95% interval. Seeds of one clip differ little, so each clip counts once."""
    stood = [run for run in runs if not run["fell"]]
    clips = {run["motion"] for run in stood}
    means = [np.mean([r[measure] for r in stood if r["motion"] == clip]) for clip in clips]
    if len(means) < 3:
        return (np.nan,) * 3
    half = stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)
    return np.mean(means), np.mean(means) - half, np.mean(means) + half


def cell(runs, measure):
    if not measure:
        _, low, high = falls(runs)
        return f"{sum(run['fell'] for run in runs)} ({low:.0%} to {high:.0%})"
    mean, low, _ = mean_over_clips(runs, measure)
    return "" if np.isnan(mean) else f"{mean:.3f} ± {mean - low:.3f}"


def report(arguments):
    from matplotlib.figure import Figure

    groups = {}
    for found in map(json.loads, arguments.runs.read_text().splitlines()):
        groups.setdefault(found["policy"], {}).setdefault(tuple(found["fault"]), []).append(found)
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    heads = [f"{ms} ms" + f", {push} N" * bool(push) for ms, push in FAULTS]
    titles = {"": "Falls, share of runs", **MEASURES}
    for axes, (measure, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        print(f"\n| {title} | {' | '.join(heads)} |\n{'|---' * (len(heads) + 1)}|")
        for n, (policy, by_fault) in enumerate(groups.items()):
            print(f"| {policy} | {' | '.join(cell(by_fault[f], measure) for f in FAULTS)} |")
            runs = (by_fault[ms, 0] for ms in DELAYS_MS)
            mean, low, high = np.array(
                [mean_over_clips(r, measure) if measure else falls(r) for r in runs]
            ).T
            shifted_ms = np.array(DELAYS_MS) + 1.5 * (n - len(groups) / 2)
            bars = np.abs([mean - low, high - mean])
            axes.errorbar(shifted_ms, mean, bars, marker="o", ms=4, elinewidth=0.6, label=policy)
        axes.set(title=title, xlabel="Action delay, ms", xticks=DELAYS_MS)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(groups))
    figure.savefig(arguments.plot, dpi=110)


def main():
    parser = argparse.ArgumentParser(prog="python -m trials.students")
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("run", help="Prints a line of JSON for each run")
    command.add_argument("policies", nargs="+", type=Path)
    command.add_argument("--motions", nargs="+", type=Path, required=True)
    command.add_argument("--seeds", type=int, default=3)
    command.add_argument("--workers", type=int)
    command.set_defaults(do=run)
    command = commands.add_parser("report", help="Prints the tables of those lines")
    command.add_argument("runs", type=Path)
    command.add_argument("--plot", type=Path, required=True)
    command.set_defaults(do=report)
    arguments = parser.parse_args()
    arguments.do(arguments)


if __name__ == "__main__":
    main()
