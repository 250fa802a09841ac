"""Drafts a robot's config from what its running stack shows, for `wsp robot init`."""

from pathlib import Path

from wsp.workflows.robot_draft.guesses import guess_config
from wsp.workflows.robot_draft.stack import FoundController, Stack, StateTopic
from wsp.workflows.robot_draft.text import draft_text
from wsp_core.errors import WspError
from wsp_core.io.files import writable_folder, write_whole

__all__ = ["FoundController", "Stack", "StateTopic", "check_unused", "write_draft"]


def check_unused(out: Path) -> None:
    """Raises `WspError` if a draft at this path would replace a file."""
    for path in (out, _mock_urdf(out)):
        if path.exists():
            raise WspError(f"{path} exists: remove it, or choose another name with --out")


def write_draft(stack: Stack, out: Path) -> list[str]:
    """Writes the config, and beside it a URDF for the mock. Returns the lines that ask for an edit.

    Raises `WspError` if the stack has no arm that wsp can command.
    """
    check_unused(out)
    config, urdf = guess_config(stack, _mock_urdf(out).name)
    text = draft_text(config, stack)
    writable_folder(out.parent, "--out")
    write_whole(_mock_urdf(out), urdf)
    write_whole(out, text)
    return [line.strip() for line in text.splitlines() if "# EDIT:" in line]


def _mock_urdf(out: Path) -> Path:
    return out.parent / f"{out.stem}.mock.urdf"
