"""Command scripts: one `ARM COMMAND [SCALE]` a line, with `#` comments."""

from collections.abc import Sequence

from wsp_core.control.commands import check_scale, find_command
from wsp_core.errors import WspError, unknown_name
from wsp_core.records import Command

_NAMED_SCALES = {"full": 1.0, "quarter": 0.25}


def parse_script(text: str, arms: Sequence[str], origin: str) -> list[tuple[int, Command]]:
    """Every command with its line number. One bad line rejects the whole script."""
    commands = []
    for number, line in enumerate(text.split("\n"), start=1):
        words = line.partition("#")[0].lower().split()
        if not words:
            continue
        try:
            commands.append((number, _parse_line(words, arms)))
        except WspError as error:
            raise WspError(f"{origin}, line {number}: {error}") from error
    if not commands:
        raise WspError(f"{origin} has no commands: write one a line, such as 'left lift'")
    return commands


def _parse_line(words: list[str], arms: Sequence[str]) -> Command:
    if len(words) not in (2, 3):
        raise WspError(f"{' '.join(words)[:60]!r} is not ARM COMMAND [SCALE], such as 'left up'")
    arm, name, scale = (*words, "full")[:3]
    if arm not in arms:
        raise WspError(unknown_name("arm", arm, arms))
    find_command(name)
    try:
        factor = _NAMED_SCALES.get(scale) or float(scale)
    except ValueError:
        raise WspError(f"{scale!r} is not a scale: write full, quarter or such as 0.5") from None
    return Command(arm=arm, name=name, scale=check_scale(factor), source="script")
