"""`PYTHONPATH=test:examples/ten_demonstrations python -m trials.yields FOLDER [NAME...]`

Prints the share of new scenes that `wsp augment` solves, as docs/guides/augmenting.md has it.
"""

import sys
from itertools import count, islice
from pathlib import Path

import demonstrate

import wsp
from support import solving
from support.product import ROOT
from wsp.jobs.runner import RunnerOptions
from wsp.releases.builder import build_release
from wsp.releases.options import ReleaseOptions
from wsp.workflows.arguments import as_paths
from wsp_core.policies.statistics import wilson_interval

ATTEMPTS = 100


def solved(task, seed, folder):
    settings = {"embodiment": "panda", "bag_root": str(folder), **demonstrate.TINY_CAMERA}
    with wsp.Session(task, seed=seed, **settings) as session:
        solving.SOLUTIONS[task](solving.Operator.of(session), 0.8)
        return session.finish() if session.state.success else session.discard()


def ten_takes(record, task, folder):
    if not folder.exists():
        list(islice(filter(None, (record(task, seed, folder) for seed in count())), 10))
    return folder


def sources_of(name, folder):
    if name == "sample":
        return ROOT / "bags/sample"
    if name == "handover_block":
        return [f"{name}__{seed:06d}" for seed in range(10)]
    return ten_takes(solved if name in solving.SOLUTIONS else demonstrate.record, name, folder)


def main(folder, *names):
    usual = ("stack_blocks_two", "stack_blocks_three", "sample", "handover_block", "cup_on_saucer")
    for name in names or usual:
        sources = list(map(str, as_paths(sources_of(name, Path(folder, "takes", name)))))
        asked = {"bins": 1, "attempts": 1, "no_video": True, "augments": True, "seed": 1}
        options = ReleaseOptions("", Path(folder, name), ATTEMPTS, sources=sources, **asked)
        release = build_release(options, RunnerOptions())
        low, high = wilson_interval(qualified := len(release.episodes), len(release.trials))
        print(name, f"{qualified} of {len(release.trials)} ({low:.0%} to {high:.0%})")
        print(" ", release.rejections_by_check, release.provenance.unusable_sources, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
