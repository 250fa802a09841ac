"""The static site that `wsp view --publish` writes."""

from pathlib import Path

from wsp_core.io.files import sha256
from wsp_data.review.site import SITE_EVIDENCE_FILE
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.protocols import Summary


class PublishedSite(FinishedExport):
    """`wsp verify` checks its files against their hashes."""

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it holds a site's evidence."""
        return (path / SITE_EVIDENCE_FILE).is_file()

    def summary(self) -> Summary:
        """Its id is the hash of its evidence."""
        return Summary(sha256(self.path / SITE_EVIDENCE_FILE), "published_site")
