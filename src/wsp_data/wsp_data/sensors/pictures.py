"""Checks cameras against the robot's motion, on plain arrays."""

from collections.abc import Sequence

import numpy as np

from wsp_core.robot import Vector
from wsp_data.sensors.film import Film, is_black
from wsp_data.sensors.report import SensorFinding, SensorReport, span_text

LEAST_BLACK_S = 0.5


def check_pictures(films: Sequence[Film], times_s: Vector, joints: Vector) -> SensorReport:
    """Checks cameras of which nothing is known against rows of measured joints, in any units."""
    found = []
    for film in films:
        edges = np.flatnonzero(np.diff(np.r_[False, is_black(film.frames), False]))
        for first, stop in edges.reshape(-1, 2):
            start_s, end_s = float(film.times_s[first]), float(film.times_s[stop - 1])
            if end_s - start_s >= LEAST_BLACK_S:
                message = f"{film.name} is black {span_text(start_s, end_s)}"
                found.append(SensorFinding("camera_black", film.name, start_s, end_s, message))
    return SensorReport(tuple(found))


def video_lag_s(film: Film, times_s: Vector, joints: Vector) -> float | None:
    """How long the pictures follow the joints by, or None if they do not show it."""
    path = np.r_[0, np.cumsum(np.linalg.norm(np.diff(joints, axis=0), axis=1))]
    lags_s = np.linspace(-1, 1, 101)
    if len(film.changes) < 10 or not film.changes.std() or not path[-1]:
        return None
    moved = [np.diff(np.interp(film.times_s - lag_s, times_s, path)) for lag_s in lags_s]
    fits = np.nan_to_num(np.corrcoef(film.changes, moved)[0, 1:])
    return float(lags_s[fits.argmax()]) if fits.max() >= 0.5 else None
