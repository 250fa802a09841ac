"""`wsp eval` and `wsp report`"""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command, add_parameter_flags, settings_of
from wsp.cli.running import add_runner_flags, runner_options
from wsp.settings.parameters import named
from wsp_core.errors import WspError
from wsp_core.io.words import counted

if TYPE_CHECKING:
    from wsp_core.policies.reports import Report

# These also go by their flags without `policy-`, which says nothing here.
_OF_THE_POLICY = "dataset layout fps rows convention object_poses timeout max_seconds"
_OF_THE_WORLD = (
    "charge_inference lerobot_python embodiment guard_steps guard_config cameras head_camera_size "
    "wrist_camera_size camera_fps jpeg_quality render_preset software_render robotwin_root "
    "robotwin_python task_config"
)
_SHOWN_ERRORS = 5


def register(commands: Any) -> None:
    """Adds both commands."""
    summary = "Run a policy closed loop in many scenes. Run again, it resumes"
    parser = add_command(commands, "eval", summary, _evaluate)
    parser.set_defaults(resumes=True)
    parser.add_argument(
        "--policy",
        required=True,
        metavar="P",
        help="ws://HOST:PORT, xpolicylab://HOST:PORT, a LeRobot checkpoint, or module:object",
    )
    parser.add_argument("--task", required=True, metavar="T", help="By name or file")
    parser.add_argument("--episodes", type=int, default=50, metavar="N", help="(default: 50)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="First scene (default: 0)")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="For the takes")
    short = {f"policy_{name}": f"--{name.replace('_', '-')}" for name in _OF_THE_POLICY.split()}
    add_parameter_flags(parser, named([*short, *_OF_THE_WORLD.split()]), short)
    add_runner_flags(parser)

    summary = "Sum up a policy's takes, or compare two policies on the same scenes"
    parser = add_command(commands, "report", summary, _report)
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="DIR", help="Of wsp eval or wsp teleop --policy"
    )
    add_runner_flags(parser)


def _evaluate(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.evaluating import evaluate, seeds_of

    seeds = seeds_of(arguments.seed, arguments.episodes)
    settings = settings_of(arguments, own=["seed"])
    report = evaluate(settings, seeds, arguments.out, runner_options(arguments))
    text = f"{_words(report)}\nTo see them: wsp view {shlex.quote(str(arguments.out))}"
    return Outcome(report.model_dump(mode="json"), text)


def _report(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.rollouts import report_on, require_same_task
    from wsp_core.policies.reports import compare

    workers = runner_options(arguments)
    reports = [report for folder in arguments.folders for report in report_on(folder, workers)]
    data: dict[str, Any] = {"reports": [report.model_dump(mode="json") for report in reports]}
    parts = list(map(_words, reports))
    if len(arguments.folders) > 1 and len(reports) != 2:
        raise WspError(f"a comparison is of two runs, and these are {len(reports)}: give two")
    if len(reports) == 2 and (len(arguments.folders) > 1 or reports[0].task == reports[1].task):
        data["comparison"] = (found := compare(*reports)).model_dump()
        require_same_task(arguments.folders[0], arguments.folders[-1])
        parts.append(
            f"Of {found.scenes} shared scenes, both solved {found.both}, only the first "
            f"{found.only_first}, and only the second {found.only_second}.\n"
            f"McNemar's exact test: p = {found.p:.3g}"
        )
    return Outcome(data, "\n\n".join(parts))


def _words(report: "Report") -> str:
    low, high = report.interval
    rate = f"{report.successes / report.episodes:.0%}, " if report.episodes else ""
    helped = f", with a take-over in {report.taken_over}" if report.taken_over else ""
    acting = ", ".join(f"{name} {samples}" for name, samples in report.guards.items())
    lines = [
        f"{report.policy} on {report.task}",
        f"successes        {report.successes} of {report.episodes} "
        f"({rate}95% interval {low:.0%} to {high:.0%})",
        f"failures         {report.failures}{helped}",
        f"errors           {len(report.errors)}",
        *(f"  {failed.episode_id}: {failed.error}" for failed in report.errors[:_SHOWN_ERRORS]),
    ]
    if spread := report.time_to_success_s:
        lines.append(f"time to success  median {spread.median:.1f} s, longest {spread.max:.1f} s")
    if spread := report.inference_s:
        delays = f"median {spread.median * 1000:.1f} ms, 95% within {spread.p95 * 1000:.1f} ms"
        lines.append(f"inference        {delays}")
    episodes = counted(report.guarded_episodes, "episode")
    guarded = f"{report.guarded_share:.1%} of the samples, in {episodes}"
    lines.append(f"a guard acted    {f'in {guarded} ({acting})' if acting else 'never'}")
    if report.unjudged:
        lines.append(f"not counted      {len(report.unjudged)}, whose success is not marked")
    return "\n".join(lines)
