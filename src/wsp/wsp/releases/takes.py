"""The takes behind a release, which a curator may rule out after it was made."""

from collections.abc import Collection, Iterable
from pathlib import Path

from wsp.releases.options import ReleaseOptions
from wsp_data.export.releases.records import Release, Trial
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.sources.gathering import gather


def discarded_names(options: ReleaseOptions) -> set[str]:
    """Of the bags that have gone from the folders of sources into their bins."""
    return {bag.name for bag in gather(map(Path, options.sources)).discarded}


def ruled_out(
    release: Release, root: Path, options: ReleaseOptions, *, held_only: bool = False
) -> dict[str, str]:
    """Why, for each of its takes that is now bad or discarded. A rejection holds none of one."""
    trials = release.episodes + release.donors + ([] if held_only else release.rejections)
    if not (take_ids := _take_ids(trials)):
        return {}
    whereabouts = _whereabouts(root, options)
    return {take_id: why for take_id in take_ids if (why := whereabouts.ruling(take_id))}


def without(release: Release, take_ids: Collection[str]) -> Release:
    """The release less every trial of these takes."""
    groups = (release.episodes, release.donors, release.rejections)
    kept = ([t for t in group if t.about.origin.name not in take_ids] for group in groups)
    return Release(release.provenance, *kept)


def remember(release: Release, options: ReleaseOptions) -> None:
    """Notes where its takes lie, those of the release that it grew from included."""
    ours, earlier = (_whereabouts(root, options) for root in (options.out, options.earlier))
    for take_id in _take_ids(release.episodes + release.donors):
        if bag := earlier.find(take_id):
            ours.note(take_id, bag)
    ours.save()


def _take_ids(trials: Iterable[Trial]) -> list[str]:
    return sorted({t.about.origin.name for t in trials if t.about.origin.kind == "take"})


def _whereabouts(root: Path | None, options: ReleaseOptions) -> Whereabouts:
    found = Whereabouts(root or options.out, [Path(options.settings.bag_root)])
    found.note_takes(gather(map(Path, options.sources)))
    return found
