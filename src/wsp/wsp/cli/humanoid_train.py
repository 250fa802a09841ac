"""`wsp humanoid train`"""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli import common
from wsp.cli.running import add_runner_flags, runner_options
from wsp.settings import parameters
from wsp_core import extras
from wsp_core.errors import WspError, unknown_name

if TYPE_CHECKING:
    from wsp_humanoid.training.records import TrainingPlan

_STEPS = {"clone": 100_000, "dagger": 600_000, "rl": 300_000}
_ROUND_STEPS = 100_000
_LONGEST_DELAY_S = 0.2  # A longer one is beyond the history that the policy reads.


def register(studies: Any) -> None:
    """Adds `train` to the subcommands of `wsp humanoid`."""
    summary = "Train a student of a policy, which bears a delay of its actions"
    parser = common.add_command(studies, "train", summary, _run)
    parser.set_defaults(resumes=True)
    add = parser.add_argument
    add("--teacher", required=True, metavar="FILE", help="TWIST2's policy, as ONNX")
    what = "Clips, BVH files, a humanoid's takes, or folders of them"
    add("--motions", required=True, nargs="+", type=Path, metavar="PATH", help=what)
    add("--out", required=True, type=Path, metavar="FILE.onnx", help="Run again, it resumes")
    usual = ",".join(f"{stage}={steps}" for stage, steps in _STEPS.items())
    what = f"Those to run, each with its control steps or without (default: {usual})"
    add("--stages", default=usual, metavar="STAGE[=N],...", help=what)
    add("--most-delay", type=float, default=0.06, metavar="S", help="Of actions (default: 0.06)")
    what = "Of the teacher's term in rl, at first. With 0 it is RL alone (default: 0.2)"
    add("--kl-weight", type=float, default=0.2, metavar="W", help=what)
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add_runner_flags(parser)
    common.add_parameter_flags(parser, parameters.named(["skeleton"]))


def _plan(arguments: argparse.Namespace) -> "TrainingPlan":
    from wsp_core.clock import SAMPLE_S
    from wsp_humanoid.training.records import TrainingPlan

    steps = {}
    for word in arguments.stages.lower().replace(",", " ").split() or [""]:
        stage, _, count = word.partition("=")
        if stage not in _STEPS:
            raise WspError(unknown_name("stage", stage, _STEPS))
        if count and not (count.isdecimal() and 0 < int(count[:10]) < 10**9):
            raise WspError(f"{stage} cannot have {count!r} steps: write {stage}={_STEPS[stage]}")
        steps[stage] = int(count or _STEPS[stage])
    delay_steps = arguments.most_delay / SAMPLE_S
    if (
        not 0 < arguments.most_delay <= _LONGEST_DELAY_S
        or abs(math.remainder(delay_steps, 1)) > 1e-6
    ):
        raise WspError(
            f"the most delay cannot be {arguments.most_delay:g}: "
            f"use seconds, in steps of {SAMPLE_S:g}, up to {_LONGEST_DELAY_S:g}"
        )
    for name in ("kl_weight", "seed"):
        if not 0 <= (value := getattr(arguments, name)) < 2**32:
            raise WspError(f"{name.replace('_', ' ')} cannot be {value}: use 0 or more")
    return TrainingPlan(
        steps=steps,
        round_steps=min(_ROUND_STEPS, max(steps.values())),
        most_delay_steps=round(delay_steps),
        kl_weight=arguments.kl_weight,
        seed=arguments.seed,
    )


def _run(arguments: argparse.Namespace) -> common.Outcome:
    plan, out = _plan(arguments), arguments.out.expanduser().absolute()
    extras.require("humanoid", "onnxruntime", "scipy")
    extras.require("train", "torch", "onnx", "matplotlib")
    from wsp.workflows.humanoid.train import train
    from wsp_humanoid.control.policy import Network

    settings = common.settings_of(arguments, own=["seed"])
    teacher, runner = Network(arguments.teacher), runner_options(arguments)
    record = train(teacher, arguments.motions, out, plan, settings, runner)
    best, trials = record.rounds[record.best], {"teacher": record.teacher_trial}
    trials |= {
        found.stage: found.trial
        for found in sorted(record.rounds, key=lambda r: r.trial.rank, reverse=True)
    }
    lines = [
        f"{name}: {trial.falls} of {trial.episodes} fell, with {trial.joint_error_rad:.3f} rad"
        for name in ("teacher", *_STEPS)
        if (trial := trials.get(name))
    ]
    lines.append(f"{out} has the weights of round {record.best + 1} ({best.stage})")
    data = {
        "policy": str(out),
        "stages": [s for s in _STEPS if s in plan.steps],
        "kept": best.stage,
    }
    return common.Outcome(data | record.model_dump(mode="json"), "\n".join(lines))
