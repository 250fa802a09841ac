"""Exact statistics, in LeRobot's shapes: every row and every pixel counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_data.media.depth import CODE_DEPTHS_MM

Stats = dict[str, list[Any]]

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}


def of_channels(channels: Iterable[NDArray[Any]]) -> Stats:
    """Each channel is all of one value's rows, so only one need be in memory."""
    stats: Stats = {key: [] for key in ("min", "max", "mean", "std", *_QUANTILES)}
    for channel in channels:
        values = np.asarray(channel, np.float64)
        found = (values.min(), values.max(), values.mean(), values.std())
        for key, value in zip(
            stats, (*found, *np.quantile(values, list(_QUANTILES.values()))), strict=True
        ):
            stats[key].append(float(value))
    return stats | {"count": [len(values)]}


def of_histogram(counts: NDArray[Any], frames: int) -> Stats:
    """From how often each level occurs in red, green and blue, or each code in depth.

    Colour comes out from 0 to 1, and depth in millimetres.
    """
    levels = CODE_DEPTHS_MM.astype(np.float64) if len(counts) == 1 else np.arange(256) / 255
    shares = counts / counts.sum(axis=1, keepdims=True)
    mean, below = shares @ levels, counts.cumsum(axis=1)
    found = {
        "min": levels[(counts > 0).argmax(axis=1)],
        "max": levels[-1 - (counts > 0)[:, ::-1].argmax(axis=1)],
        "mean": mean,
        "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(axis=1)),
        **{
            key: levels[(below >= q * below[:, -1:]).argmax(axis=1)]
            for key, q in _QUANTILES.items()
        },
    }
    return {key: value.reshape(-1, 1, 1).tolist() for key, value in found.items()} | {
        "count": [frames]
    }
