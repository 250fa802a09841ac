"""What a collection's episodes add up to: its flags, the spread of each measure, its coverage."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from wsp_core.io.json_text import Json
from wsp_core.quality.coverage import Starts, coverage
from wsp_core.quality.records import FLAG_NAMES, Assessment

_HISTOGRAM_BINS = 16


def summarise(
    episodes: Sequence[Assessment],
    bad: Collection[int],
    scenes_of: Callable[[str], Mapping[str, Starts]],
) -> Json:
    """`bad` has the positions of those ruled out. `scenes_of` gives a task's recordable scenes."""
    flags = Counter(name for e in episodes for name in {flag.name for flag in e.flags})
    values: dict[str, list[float]] = defaultdict(list)
    tasks: dict[tuple[str, bool], tuple[list[Starts], list[Starts]]] = {}
    for at, episode in enumerate(episodes):
        for name, value in episode.measures.items():
            values[name] += () if value is None else (value,)
        if episode.starts:
            counted, others = tasks.setdefault((episode.task, episode.seed is not None), ([], []))
            is_usable = at not in bad and False not in (episode.valid, episode.success)
            (counted if is_usable else others).append(episode.starts)
    covered = (
        {"task": task, **coverage(*starts, scenes_of(task) if is_ours else {})}
        for (task, is_ours), starts in sorted(tasks.items())
    )
    return {
        "episodes": len(episodes),
        "flagged": sum(bool(episode.flags) for episode in episodes),
        "flags": {name: flags[name] for name in FLAG_NAMES if flags[name]},
        "measures": {name: _spread(found) for name, found in values.items() if found},
        "coverage": [task for task in covered if task["bins"]],
    }


def _spread(values: Sequence[float]) -> Json:
    """The histogram's bins are equal, from the least value to the greatest."""
    quantiles = np.quantile(values, (0, 0.25, 0.5, 0.75, 1)).round(5).tolist()
    named = dict(zip(("min", "q25", "median", "q75", "max"), quantiles, strict=True))
    histogram = np.histogram(values, _HISTOGRAM_BINS)[0].tolist()
    return {"episodes": len(values), **named, "histogram": histogram}


def queue_text(summary: Json) -> str:
    """A file for `wsp teleop --queue`, of the scenes that would fill the empty bins."""
    names = [name for task in summary["coverage"] for name in task["next"]]
    title = "Scenes that fill the empty bins of the start poses" if names else "No scene to record"
    return "".join(f"{line}\n" for line in (f"# {title}", *names))
