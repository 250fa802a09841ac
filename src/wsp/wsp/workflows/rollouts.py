"""Reads the trials of policies from a folder of bags."""

import logging
from pathlib import Path

from wsp.jobs.runner import Runner, RunnerOptions
from wsp_core.errors import WspError
from wsp_core.io.json_text import read_json_object
from wsp_core.policies.reports import Report, Rollout, reports_of
from wsp_data.bags.catalogue import has_policy
from wsp_data.bags.folders import bag_names
from wsp_data.bags.reviews import read_review
from wsp_data.bags.rollouts import rollout_of
from wsp_data.bags.take import load_take

_log = logging.getLogger(__name__)

PLAN_FILE, REPORT_FILE = "evaluation.json", "report.json"  # Beside the takes of `wsp eval`.


def read_rollout(bag: Path) -> Rollout | None:
    """With a robot's outcome as its operator marked it. None if the take is no whole trial."""
    try:
        rollout = rollout_of(take := load_take(bag))
        if rollout and take.info.on_hardware:
            return rollout.model_copy(update={"success": read_review(bag).success})
    except WspError as error:
        _log.warning(f"{bag.name} is left out: {error}")
        return None
    return rollout


def read_rollouts(folder: Path, runner: Runner) -> dict[Path, Rollout | None]:
    """For each bag in the folder that had a policy, oldest first among those of one scene."""
    bags = [bag for name in sorted(bag_names(folder)) if has_policy(bag := folder / name)]
    return dict(zip(bags, runner.map(read_rollout, bags, "take"), strict=True))


def require_same_task(first: Path, second: Path) -> None:
    """Raises `WspError` if two evaluations had different versions of their task."""
    paths = [folder.expanduser() / PLAN_FILE for folder in (first, second)]
    if not all(map(Path.is_file, paths)):
        return
    hashes = {read_json_object(path, "an evaluation's plan").get("task hash") for path in paths}
    if len(hashes - {None}) > 1:
        raise WspError(
            f"{first} and {second} had different versions of the task: "
            "evaluate both with the same file and meshes"
        )


def report_on(folder: Path, workers: RunnerOptions) -> list[Report]:
    """One for each policy and task in a folder. Raises `WspError` if it has no trial."""
    with workers.open() as runner:
        found = read_rollouts(folder.expanduser().absolute(), runner)
    if not (reports := reports_of(filter(None, found.values()))):
        raise WspError(
            f"{folder} has no finished trial of a policy: give the --out of wsp eval, "
            "or the --bag-root of wsp teleop --policy"
        )
    return reports
