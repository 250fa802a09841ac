"""Policies for tests, as `support.policies:<name>`. None of them has learnt anything."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

STATE, POSES = "observation.state", "observation.environment_state"
PLAYED = "WSP_TEST_PLAYED"  # The variable that names the dataset which `Playback` plays.


def episodes_of(dataset):
    """Each episode's columns, as arrays."""
    rows = [r for f in sorted(Path(dataset).glob("data/*/*")) for r in pq.read_table(f).to_pylist()]
    numbers = sorted({row["episode_index"] for row in rows})
    chosen = ([row for row in rows if row["episode_index"] == number] for number in numbers)
    return [{key: np.array([row[key] for row in part]) for key in part[0]} for part in chosen]


def provenance_of(dataset, episode=0):
    evidence = Path(dataset, f"meta/wsp/episode_{episode:06d}.json")
    return json.loads(evidence.read_text())["provenance"]


class Playback:
    """Plays the episode whose objects stood as they do now, or else the first, and then holds."""

    def reset(self):
        self._rows = None

    def infer(self, observation):
        if self._rows is None:
            episodes = episodes_of(os.environ[PLAYED])
            if POSES in observation:
                episodes.sort(key=lambda e: np.abs(e[POSES][0] - observation[POSES]).max())
            self._rows = episodes[0]["action"].astype(np.float32)
        chunk, self._rows = self._rows[:7], self._rows[min(7, len(self._rows) - 1) :]
        return {"actions": chunk}


class Sway:
    """Turns the first joint to and fro, around where it was when last reset."""

    def reset(self):
        self._centre, self._row = None, 0

    def infer(self, observation):
        self._centre = observation[STATE] if self._centre is None else self._centre
        rows = np.tile(self._centre, (5, 1))
        rows[:, 0] += 0.15 * np.sin(0.25 * (self._row + np.arange(1, 6)))
        self._row += 5
        return rows


class Watcher(Sway):
    """Keeps what it is shown, at each row."""

    def __init__(self):
        self.seen = []

    def infer(self, observation):
        self.seen.append(observation)
        rows, self._row = super().infer(observation), self._row - 4
        return rows[0]


watcher = Watcher()


class _Breaks(Sway):
    def infer(self, observation):
        return self.breaks(super().infer(observation)) if self._row else super().infer(observation)


class NotFinite(_Breaks):
    def breaks(self, rows):
        rows[-1, 3] = np.nan
        return rows


class TooNarrow(_Breaks):
    def breaks(self, rows):
        return rows[:, 1:]


class Raises(_Breaks):
    def breaks(self, _):
        raise RuntimeError("out of memory")


class Hangs(_Breaks):
    def breaks(self, _):
        threading.Event().wait()


def in_degrees(observation):
    return np.degrees(observation[STATE])


def lunges(observation):
    return observation[STATE] + np.eye(len(observation[STATE]))[0] * 4
