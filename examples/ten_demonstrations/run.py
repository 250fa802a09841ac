"""Goes round the loop: demonstrate, augment, export, train and evaluate. Run again, it resumes."""

import argparse
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import demonstrate
import policy
import results

import wsp

TASK = "stack_blocks_two"

# The demonstrations' scenes count from 0, and new scenes from a million. The network was tuned on
# the scenes from 5,000, and these were kept for the result.
FIRST_TEST_SCENE = 10_000


def demonstrations(folder: Path, count: int) -> list[Path]:
    """The first so many scenes that the scripted operator solves, as bags."""
    folder.mkdir(parents=True, exist_ok=True)
    takes = wsp.takes(folder, success=True)
    bags = [Path(take.bag) for take in takes]
    seed = max((int(take.episode_id[-6:]) + 1 for take in takes), default=0)
    while len(bags) < count:
        bags += filter(None, [demonstrate.record(TASK, seed, folder)])
        seed += 1
    return sorted(bags)


def datasets(out: Path, takes: int, episodes: int, workers: int) -> dict[str, Path]:
    """Three LeRobot datasets with the same columns, by what the table calls them."""
    bags = demonstrations(out / "takes", takes)
    wsp.export(bags, out / "alone", fps=10, object_poses=True, workers=workers)
    new_scenes = partial(
        wsp.augment, task=TASK, episodes=episodes, size=None, object_poses=True, workers=workers
    )
    new_scenes(bags, out / "augmented")
    new_scenes([], out / "expert", expert=True)
    return {
        f"{takes} demonstrations": out / "alone",
        f"The {takes}, augmented to {episodes}": out / "augmented",
        f"{episodes} by the expert": out / "expert",
    }


def weights_of(dataset: Path, seed: int) -> Path:
    """Where that training run keeps its network."""
    return dataset.with_name(f"{dataset.name}-{seed}.pt")


def train_all(folders: list[Path], seeds: int, steps: int, workers: int) -> None:
    """One network for each dataset and seed, each on a core of its own."""
    runs = [(folder, weights_of(folder, n), n, steps) for n in range(seeds) for folder in folders]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for job in [pool.submit(policy.train, *run) for run in runs if not run[1].exists()]:
            job.result()


def evaluate(dataset: Path, seed: int, scenes: int, seconds: float, workers: int) -> results.Score:
    """Runs one network closed loop, and keeps each rollout as a take."""
    os.environ[policy.FILE_VARIABLE] = str(weights := weights_of(dataset, seed))
    report = wsp.evaluate(
        "policy:Network",
        TASK,
        weights.with_suffix(""),
        episodes=scenes,
        seed=FIRST_TEST_SCENE,
        workers=workers,
        policy_dataset=str(dataset),
        policy_max_seconds=seconds,
        **demonstrate.TINY_CAMERA,
    )
    if report.errors:
        raise SystemExit(f"{len(report.errors)} rollouts ended in an error: run this again")
    return results.Score(report.successes, report.episodes, report.interval)


def main() -> None:
    """Prints the table, and writes it beside a plot."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("outputs/ten_demonstrations"))
    add("--takes", type=int, default=10, help="Demonstrations")
    add("--episodes", type=int, default=300, help="New scenes")
    add("--steps", type=int, default=8000, help="Of training")
    add("--scenes", type=int, default=100, help="To evaluate on")
    add("--seconds", type=float, default=25, help="For a rollout. The slowest take has 20")
    add("--seeds", type=int, default=1, help="Training runs for each dataset")
    add("--workers", type=int, default=min(8, os.cpu_count() or 1))
    given = parser.parse_args()

    out = given.out.absolute()
    folders = datasets(out, given.takes, given.episodes, given.workers)
    train_all(list(folders.values()), given.seeds, given.steps, given.workers)
    scores = {
        name: [
            evaluate(folder, seed, given.scenes, given.seconds, given.workers)
            for seed in range(given.seeds)
        ]
        for name, folder in folders.items()
    }
    (out / "results.json").write_text(json.dumps(scores, indent=1))
    (out / "results.md").write_text(table := results.table(scores))
    results.plot(scores, out / "results.png")
    print(table)


if __name__ == "__main__":
    try:
        main()
    except wsp.WspError as error:
        raise SystemExit(str(error)) from error
