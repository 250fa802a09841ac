"""Someone else's bag, read with the help of the message packages that are installed."""

from wsp_core.errors import WspError
from wsp_core.io.shipped import share_file
from wsp_data.sources.foreign_bag import ForeignBag


class InstalledForeignBag(ForeignBag):
    """The source that the registry lists as `foreign_bag`."""

    def _installed(self, name: str) -> str | None:
        package, _, short = name.partition("/")
        try:
            return share_file(package, f"msg/{short}.msg").read_text("utf-8")
        except WspError:
            return None
