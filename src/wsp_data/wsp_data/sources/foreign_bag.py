"""A bag that wsp did not record, read through a mapping of its topics."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.io.words import counted
from wsp_data.bags.reader import is_bag
from wsp_data.foreign.draft import draft_mapping
from wsp_data.foreign.mapping import TopicMapping
from wsp_data.foreign.sampling import MappedBag
from wsp_data.foreign.streams import Reader
from wsp_data.foreign.survey import survey
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.protocols import Summary


class ForeignBag(AnyBag):
    """Any rosbag2 bag that does not begin with a take."""

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it is a bag at all, so the other kinds of bag are asked first."""
        return is_bag(path)

    def summary(self) -> Summary:
        """Its id is the hash of its first file."""
        return Summary(sha256(self._bag.files[0]), "foreign_bag")

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Its one episode: the span of time that all of `sampling.mapping`'s topics share."""
        yield self.mapped(sampling).episode()

    def mapped(self, sampling: Sampling) -> MappedBag:
        """Its mapped topics, read and checked. Raises `WspError` if the mapping does not fit."""
        if sampling.mapping is None:
            raise WspError(needs_mapping(self._path))
        mapping = TopicMapping.model_validate(sampling.mapping)
        reader = Reader(self._bag, self._installed, mapping.definitions)
        return MappedBag(self._path, reader, mapping, sampling)

    def inspect(self) -> dict[str, Any]:
        """With the rate and health of each topic that a mapping could use, and a draft of one."""
        summary, found = super().inspect(), survey(Reader(self._bag, self._installed, {}))
        rates_hz = {usable.topic: usable.rate_hz for usable in found.found}
        for topic in summary["topics"]:
            if (name := topic["name"]) in rates_hz.keys() | found.warnings.keys():
                faults = len(found.warnings.get(name, ()))
                health = counted(faults, "warning") if faults else "sound"
                topic |= {"rate_hz": rates_hz.get(name), "health": health}
        warnings = [message for messages in found.warnings.values() for message in messages]
        return summary | {"warnings": warnings, "mapping": draft_mapping(found)}

    def _installed(self, name: str) -> str | None:
        """The `.msg` text of a `package/Name` on this machine."""
        return None


def needs_mapping(path: Path) -> str:
    """What is said of such a bag where no mapping was given."""
    return (
        f"{path} is not a wsp take: say what its topics hold with --mapping FILE, "
        "which wsp inspect can draft"
    )
