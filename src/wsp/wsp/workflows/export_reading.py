"""Opens one source for an export, decides whether it is taken, and gives its episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsp.workflows.export_options import DatasetOptions, Selection
from wsp.workflows.holdings import interrupted_at
from wsp.workflows.sources import open_path
from wsp_core.errors import WspError
from wsp_data.audit.takes import exported_label
from wsp_data.bags.scratch import NoRoomToUnpack
from wsp_data.export.curation import (
    LeftOut,
    Unfit,
)
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.quality.fingerprints import FINGERPRINT, episode_fingerprint
from wsp_data.quality.trimming import without_idle
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.episode_data import EpisodeData
from wsp_data.sources.foreign_bag import ForeignBag, needs_mapping
from wsp_data.sources.hdf5_episode import Hdf5Episode
from wsp_data.sources.interventions import flagged
from wsp_data.sources.protocols import (
    Auditable,
    EpisodeSource,
    Fingerprinted,
    Spoolable,
    Validatable,
)

KNOWN = "it is in the dataset"
_PLUGINS_OWN = ("origin", "status")  # A plug-in may have had its own use for these keys.
_OWN_SIZE = "its pictures cannot be drawn again, so they keep their own size"
_GREY = "{} is depth, which is 8-bit grey unless the {} writer reads EpisodeData.depths"


class Passing(Unfit):
    """The source is unfit only for now, so that must not be remembered."""


class Known(LeftOut):
    """The dataset has the source whose id is the argument."""

    def __str__(self) -> str:
        return KNOWN


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the errors that are the source's own fault into `Unfit`."""
    try:
        yield
    except (LeftOut, Unfit, NoRoomToUnpack):
        raise
    except WspError as error:
        raise Unfit(str(error)) from error
    except OSError as error:
        raise Passing(f"cannot read {path} ({error.strerror}): check its permissions") from error


def spool(source: object, path: Path) -> None:
    """Has it read once. Raises `Passing` while it is being recorded."""
    if isinstance(source, AnyBag) and source.is_being_recorded():
        raise Passing(f"{path} is still being recorded: finish the take first")
    if isinstance(source, Spoolable):
        source.spool()


def episodes_of(
    path: Path, options: DatasetOptions, plan: DatasetPlan, known: frozenset[str] = frozenset()
) -> Iterator[EpisodeData]:
    """Each has its source's id in its provenance. Raises `LeftOut` or `Unfit` before the first."""
    sampling = plan.cut
    with reading(path):
        spool(source := open_path(path, options.settings), path)
        if isinstance(source, ForeignBag) and sampling.mapping is None:
            raise Unfit(needs_mapping(path))
        added = _judge(source, options.selection, known)
    if sampling.corrections_only and source.summary().source_type != "mixed":
        raise LeftOut("nobody took over from a policy in it")
    if sampling.needs_simulator and not (
        isinstance(source, ArmBag) and not source.take.info.on_hardware
    ):
        raise WspError(
            f"{path} is no simulated take of arms, so it has no other look, "
            "depth, masks or object poses: export it apart"
        )
    recording = source.recording_fingerprint() if isinstance(source, Fingerprinted) else ""
    for episode in source.episodes(sampling):
        episode = flagged(episode) if sampling.intervention else episode
        greys = episode.depths if options.writer != "lerobot" else ()
        warnings = [_GREY.format(camera, options.writer) for camera in greys]
        if sampling.size and isinstance(source, ForeignBag | Hdf5Episode):
            warnings.append(_OWN_SIZE)
        warned = episode.with_warnings(warnings)
        own = {key: warned.provenance[key] for key in _PLUGINS_OWN if key in warned.provenance}
        fingerprint = recording or episode_fingerprint(episode)
        said = warned.provenance | added | own | {FINGERPRINT: fingerprint}
        whole = replace(warned, provenance=said)
        yield without_idle(whole, trim=plan.trim_idle, ranges=plan.active_ranges)


def _judge(source: EpisodeSource, selection: Selection, known: frozenset[str]) -> dict[str, Any]:
    """What its episodes' provenance gains. Raises `LeftOut` if it is not selected."""
    if (summary := source.summary()).id in known:
        raise Known(summary.id)
    added: dict[str, Any] = {"source_id": summary.id, "origin": summary.origin}
    failure, audit = "", None
    if isinstance(source, Validatable):
        report = source.validate()
        failure = next((found.message or found.check for found in report.failures), "")
        # Once a take has been read, its summary rests on the results themselves.
        summary, added["status"] = source.summary(), report.status
        if report.status == "interrupted" and (reached := interrupted_at(source)):
            added["interrupted_at"] = reached
    if isinstance(source, Auditable):
        audit = exported_label(source.audit(selection.thresholds)[0], selection.thresholds)
        added |= {"interface_label": audit["label"], "interface_audit": audit}
    if reason := selection.reason_to_skip(summary, audit, failure):
        raise LeftOut(reason)
    return added
