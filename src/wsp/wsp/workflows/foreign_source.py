"""Someone else's bag, read with the help of the message packages that are installed."""

from wsp.recording.interfaces import definition_of
from wsp_data.sources.foreign_bag import ForeignBag


class InstalledForeignBag(ForeignBag):
    """The source that the registry lists as `foreign_bag`."""

    def _definition(self, message_type: str) -> str:
        return definition_of(message_type)
