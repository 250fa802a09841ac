"""Which takes a curator has ruled out of every export, and what an export says of the others."""

from pathlib import Path

from wsp_core.errors import WspError
from wsp_data.bags.folders import BIN_FOLDER
from wsp_data.bags.reader import is_bag
from wsp_data.bags.reviews import read_review

LABELLED_BAD = "it is labelled bad"
DISCARDED = "it is discarded"


class LeftOut(WspError):
    """The source was left out, as a flag or a curator asked."""


class Unfit(WspError):
    """The source cannot be read, or is not for this export. In a folder it is skipped."""


def why_ruled_out(source: Path, *, include_bad: bool = False) -> str:
    """`DISCARDED`, `LABELLED_BAD`, or empty if it may be exported. It opens no bag.

    Raises `Unfit` if the review is unreadable, as it may say bad.
    """
    if not source.is_dir() and not is_bag(source):
        return ""
    folder = source.resolve() if source.is_dir() else source.resolve().parent
    if BIN_FOLDER in (folder.parent.name, source.parent.name):  # A link may be what was moved.
        return DISCARDED
    try:
        return LABELLED_BAD if read_review(folder).label == "bad" and not include_bad else ""
    except WspError as error:
        raise Unfit(str(error)) from error


def copy_of(held: str) -> str:
    """What an export says of a take whose recording it has already, under the id `held`."""
    return f"it is a copy of {held}, which the export has under that id"


def counted_twice(held: str) -> str:
    """The warning for exporting such a take all the same."""
    return f"{copy_of(held)}, so it counts twice: --skip-copies leaves copies out"


def cautions(status: object, origin: object) -> list[str]:
    """The warnings for exporting a take of this status and origin."""
    found = {
        "it was interrupted, so it may end before the task does": status == "interrupted",
        "it is of the mock robot, and not of a real one": origin == "mock",
    }
    return [text for text, applies in found.items() if applies]
