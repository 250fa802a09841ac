"""The label, note and outcome that lie beside a take's bag."""

from pathlib import Path

from pydantic import ValidationError

from wsp_core.errors import WspError
from wsp_core.io.files import locked, write_whole
from wsp_core.io.json_text import read_json_object
from wsp_core.library import ReviewChange
from wsp_core.takes import Review
from wsp_data.bags.folders import REVIEW_FILE


def read_review(folder: Path) -> Review:
    """Blank if there is none. Raises `WspError` if it is unreadable, as it may say `bad`."""
    if not (path := folder / REVIEW_FILE).exists():
        return Review()
    try:
        return Review.model_validate(read_json_object(path, "a review, or label the take again"))
    except ValidationError as error:
        first = error.errors()[0]
        raise WspError(
            f"{path} has a wrong {first['loc'][0]} ({first['msg']}): label the take again"
        ) from error


def change_review(folder: Path, change: ReviewChange) -> Review:
    """Applies an edit to what is stored now. Raises `WspError` if the disk refuses."""
    path = folder / REVIEW_FILE
    try:
        with locked(folder):
            try:
                stored = read_review(folder)
            except WspError:
                path.rename(path.with_suffix(".unreadable"))  # Its note may still be wanted.
                stored = Review()
            review = Review(
                label=stored.label if change.label is None else change.label,
                note=_merged_note(stored.note, change),
                reviewer=change.reviewer or stored.reviewer,
                success={None: stored.success, "yes": True, "no": False, "": None}[change.success],
            )
            write_whole(path, review.model_dump_json(indent=1, exclude_none=True) + "\n")
    except OSError as error:
        raise WspError(
            f"cannot save the label in {folder} ({error.strerror}): check its space and permissions"
        ) from error
    return review


def _merged_note(stored: str, change: ReviewChange) -> str:
    """If someone else has changed the note meanwhile, the lines that they wrote stay too."""
    if change.note is None:
        return stored
    if change.note_before is None:
        return change.note
    known = {*change.note_before.splitlines(), *change.note.splitlines()}
    theirs = [line for line in stored.splitlines() if line not in known]
    return "\n".join(filter(None, [*theirs, change.note]))
