"""The flags that come from comparing episodes with each other: outliers and duplicates."""

import base64
import math
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wsp_core.quality.measures import modified_z_scores
from wsp_core.quality.records import Assessment, Flag
from wsp_core.robot import Vector

_LEAST_PEERS = 8
_MOST_SCORE = 3.5
_LEAST_DIFFERENCE = 0.25  # A share of the median. Scripted episodes have next to no spread.
_OUTLINE_POINTS = 100
_SAME_PATH_RAD = 0.001
_SAME_START = 0.005  # In metres or radians.

# Each measure's name in a message, and the sides of the median on which it is poor.
_COMPARED = {
    "duration_s": ("duration in seconds", (-1, 1)),
    "joint_path_rad": ("joints' path in radians", (-1, 1)),
    "path_efficiency": ("path efficiency", (-1,)),
    "sparc": ("smoothness (SPARC)", (-1,)),
    "ldlj": ("smoothness (LDLJ)", (-1,)),
    "rms_jerk_m_s3": ("tool's jerk in m/s³", (1,)),
    "stops": ("number of stops", (1,)),
    "grasp_attempts": ("number of grasps", (1,)),
}
_NOT_FOR_STEPS = ("sparc", "ldlj", "rms_jerk_m_s3")


def outline_of(path: Vector) -> str:
    """A path of (rows, columns) at 100 points, as text."""
    at, rows = np.linspace(0, len(path) - 1, _OUTLINE_POINTS), np.arange(len(path))
    points = np.array([np.interp(at, rows, column) for column in path.T], "<f4")
    return base64.b64encode(points.tobytes()).decode()


def compare(episodes: Sequence[Assessment], bad: Collection[int] = ()) -> list[tuple[Flag, ...]]:
    """Each episode's own flags, followed by those that the others give it.

    The episodes at the positions in `bad` are judged too, but set no standard.
    """
    flags = [list(episode.flags) for episode in episodes]
    for at, flag in (*_outliers(episodes, bad), *_duplicates(episodes, bad)):
        flags[at].append(flag)
    return list(map(tuple, flags))


def _outliers(episodes: Sequence[Assessment], bad: Collection[int]) -> Iterator[tuple[int, Flag]]:
    groups: dict[tuple[str, str, str], dict[int, float]] = defaultdict(dict)
    for at, episode in enumerate(episodes):
        for name in _COMPARED:
            value = episode.measures.get(name)
            if value is not None and not (episode.in_steps and name in _NOT_FOR_STEPS):
                groups[episode.task, episode.peers, name][at] = value
    for (_, _, name), values in groups.items():
        reference = np.array([value for at, value in values.items() if at not in bad], float)
        if len(reference) < _LEAST_PEERS:
            continue
        median, (words, poor_sides) = float(np.median(reference)), _COMPARED[name]
        scores = modified_z_scores(np.array([*values.values()], float), reference)
        for (at, value), score in zip(values.items(), scores.tolist(), strict=True):
            is_far = abs(value - median) > _LEAST_DIFFERENCE * abs(median)
            if is_far and abs(score) > _MOST_SCORE and math.copysign(1, score) in poor_sides:
                message = f"its {words} is {value:.3g}, where the task's median is {median:.3g}"
                yield at, Flag(name="outlier", message=message)


def _points(episode: Assessment) -> NDArray[np.float32]:
    return np.frombuffer(base64.b64decode(episode.outline), "<f4")


def _duplicates(episodes: Sequence[Assessment], bad: Collection[int]) -> Iterator[tuple[int, Flag]]:
    """Of those that are alike, the earliest sound one stays unflagged."""
    recordings: dict[str, Assessment] = {}
    # Paths that are alike have means that are, so only neighbours by their mean are compared.
    by_mean: dict[tuple[str, int], list[tuple[float, int]]] = defaultdict(list)
    ranks = [(at in bad, e.valid is False, e.started_unix_s, at) for at, e in enumerate(episodes)]
    for *_, at in sorted(ranks):
        episode = episodes[at]
        first = recordings.setdefault(episode.fingerprint or str(at), episode)
        if first is not episode:
            yield at, Flag(name="duplicate", message=f"it is a copy of the recording {first.id}")
            continue
        if not episode.outline or episode.measures.get("idle_share") == 1:
            continue
        points = _points(episode)
        mean, known = float(points.mean(dtype=float)), by_mean[episode.task, len(points)]
        low = bisect_left(known, (mean - _SAME_PATH_RAD, -1))
        high = bisect_right(known, (mean + _SAME_PATH_RAD, len(episodes)))
        near = (episodes[other] for _, other in known[low:high])
        if twin := next((other for other in near if _is_alike(episode, points, other)), None):
            yield at, Flag(name="duplicate", message=f"it moves just as {twin.id} does")
        else:
            insort(known, (mean, at))


def _is_alike(episode: Assessment, points: NDArray[np.float32], other: Assessment) -> bool:
    """The same motion in another scene is another example."""
    if episode.seed != other.seed and None not in (episode.seed, other.seed):
        return False
    shared = episode.starts.keys() & other.starts.keys()
    if any(math.dist(episode.starts[role], other.starts[role]) > _SAME_START for role in shared):
        return False
    return math.sqrt(np.mean((points - _points(other)) ** 2)) < _SAME_PATH_RAD
