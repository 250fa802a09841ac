"""Has workers encode sources for LeRobot, and gives the episodes in the order asked."""

import shutil
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wsp.workflows.export_options import DatasetOptions
from wsp.workflows.export_reading import Known, episodes_of
from wsp_core.errors import WspError
from wsp_data.export.curation import (
    LeftOut,
    Unfit,
)
from wsp_data.export.disk import is_full
from wsp_data.export.lerobot.dataset import Dataset, settled
from wsp_data.export.lerobot.episode import Encoded, encode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.sources.episode_data import Sampling

# Each source's path and its episodes, which are `Encoded` for LeRobot's writer.
_Batches = Generator[tuple[Path, Iterable[Any]], None, None]


@dataclass(frozen=True)
class _Encoder:
    options: DatasetOptions
    plan: DatasetPlan
    known: frozenset[str]
    scratch: Path

    def __call__(self, job: tuple[int, Path]) -> list[Encoded] | WspError:
        number, path = job
        episodes = enumerate(episodes_of(path, self.options, self.plan, self.known))
        try:
            return [encode(self.scratch / f"{number}/{n}", item, self.plan) for n, item in episodes]
        except WspError as error:
            return error
        except OSError as error:
            if is_full(error):
                raise OSError(error.errno, error.strerror) from error  # PyAV's do not unpickle.
            return WspError(f"{error}: mend that, and run it again")


def encoded_by_workers(
    paths: list[Path], dataset: Dataset, known: set[str], out: Path, options: DatasetOptions
) -> _Batches:
    """Adds to `known` as the episodes are taken. Close it to let the workers go."""
    jobs = list(enumerate(paths))
    with options.runner.open(out) as runner:
        encoder = _Encoder(options, dataset.plan, frozenset(known), dataset.scratch())
        for done, (number, path) in zip(runner.map(encoder, jobs, "episode"), jobs, strict=True):
            if dataset.plan != encoder.plan and not _still_fits(done, dataset.plan.cut):
                # The first episode has settled what the plan left open since this one began.
                done = runner.one(replace(encoder, plan=dataset.plan), (number, path))
            yield path, _new_episodes(done, path, known)
            shutil.rmtree(encoder.scratch / str(number), ignore_errors=True)


def _still_fits(done: list[Encoded] | WspError, sampling: Sampling) -> bool:
    if isinstance(done, WspError):
        return isinstance(done, LeftOut | Unfit)
    return all(settled(sampling, encoded) == sampling for encoded in done)


def _new_episodes(done: list[Encoded] | WspError, path: Path, keys: set[str]) -> Iterator[Encoded]:
    """The last has the source's id as its key, so a source that was cut short is resumed."""
    if isinstance(done, WspError):
        raise done
    for index, encoded in enumerate(done):
        provenance = encoded.episode.provenance
        if (source_id := provenance["source_id"]) in keys:
            raise Known(source_id)
        if len(done) > 1:
            provenance["episode_in_source"] = index
        key = source_id if encoded is done[-1] else f"{source_id}#{index}"
        if key not in keys:
            yield replace(encoded, key=key, source=path)
            keys.add(key)
