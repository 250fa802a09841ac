"""A whole `wsp release` with two workers, over the same with one. It needs two idle cores."""

import json
from pathlib import Path

from wsp.bench.timing import Comparison, timed_command
from wsp_core.errors import WspError

_LEAST_SPEED_UP = 1.7


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Makes 40 episodes both ways. Raises `WspError` if they are not the same ones."""
    episodes, scenes = (2, 1) if quick else (40, 4)
    one_s, ones = _release(folder / "one", 1, episodes, scenes)
    two_s, twos = _release(folder / "two", 2, episodes, scenes)
    if ones != twos:
        raise WspError("one worker and two made different episodes: report this as a bug")
    details = {"episodes": episodes, "speed-up": round(one_s / two_s, 2)}
    return Comparison(two_s, one_s, 1 / _LEAST_SPEED_UP, details)


def _release(out: Path, workers: int, episodes: int, scenes: int) -> tuple[float, list[str]]:
    line = ["release", "--task", "put_object_cabinet", "--out", out, "--no-video", "--json"]
    line += [f"--workers={workers}", f"--episodes={episodes}", f"--scenes={scenes}"]
    time_s, _, output = timed_command(line, "the release failed: see the lines above")
    return time_s, json.loads(output)["control_hashes"]
