"""A mapped bag as one episode: the time that its streams share, in rows at a fixed rate."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from functools import partial
from itertools import groupby, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.errors import WspError, unknown_name
from wsp_core.robot import Vector
from wsp_core.topics import camera_info_beside
from wsp_data.bags.reader import BagMessage
from wsp_data.bags.summary import missing_files
from wsp_data.foreign.columns import (
    Column,
    Measured,
    columns_of,
    no_readings,
    nothing_usable,
    series_of,
)
from wsp_data.foreign.health import NOTICEABLE_NS, Health, Series, Times, usual_offset_ns
from wsp_data.foreign.mapping import DRAFT_INSTRUCTION, Signal, TopicMapping
from wsp_data.foreign.spans import note_held_ends, shared_span_ns
from wsp_data.foreign.streams import Calibration, Numbers, Pictures, Reader
from wsp_data.media.images import decode_images
from wsp_data.sensors.columns import check_columns
from wsp_data.sensors.film import Film
from wsp_data.sensors.pictures import check_pictures
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sources.episode_data import (
    EpisodeData,
    Sampling,
    chosen_cameras,
    frame_timing,
    shown_as_rgb,
)

_USUAL_FPS = 30
_LONGEST_H = 12
_SLACK_NS = 1000  # Stamps are rounded, so a picture from this soon after a row is that row's.
_SLOW_SHARE = 0.9  # Of the rows' rate.


class MappedBag:
    """Reads the bag once. Raises `WspError` if the mapping does not fit it."""

    def __init__(
        self, path: Path, reader: Reader, mapping: TopicMapping, sampling: Sampling
    ) -> None:
        self._path, self._reader, self._mapping = path, reader, mapping
        self._fps = Fraction(sampling.fps or _USUAL_FPS)
        self._slack_ns = 0 if sampling.as_first_released else _SLACK_NS
        self._is_measured = sampling.convention == "measured"
        names = chosen_cameras(sampling, list(mapping.cameras), path)
        self._pictures = {name: Pictures(mapping.cameras[name]) for name in names}
        self._infos = {n: Calibration(camera_info_beside(mapping.cameras[n])) for n in names}
        signals = (*mapping.state, *mapping.action)
        self._numbers = {(s.topic, s.field): Numbers(s.topic, s.field) for s in signals}
        self._health = health = self._read()
        self._state = self._columns(mapping.state, no_readings)
        self._action = self._columns(mapping.action, self._reading)
        self._cameras = {name: picture_series(p, health) for name, p in self._pictures.items()}
        self._grid_ns = self._rows_ns()
        self.rows = len(self._grid_ns) - 1

    def _read(self) -> Health:
        bag, streams = self._reader.bag, [*self._numbers.values(), *self._pictures.values()]
        self._reader.read(
            [*streams, *self._infos.values()], by_header=self._mapping.time == "header"
        )
        if bag.damage:
            raise WspError(f"{bag.damage}: run wsp recover on {shlex.quote(str(self._path))}")
        for stream in streams:
            if stream.topic not in bag.topics:
                raise WspError(f"{self._path}: {unknown_name('topic', stream.topic, bag.topics)}")
        states = (self._numbers[signal.topic, signal.field] for signal in self._mapping.state)
        return Health(self._reader.first_log_ns, state_offset_ns(states))

    def _columns(self, signals: Iterable[Signal], measured: Measured) -> list[Column]:
        streams = ((self._numbers[signal.topic, signal.field], signal.names) for signal in signals)
        return [c for pair in streams for c in columns_of(*pair, self._health, measured)]

    def _reading(self, joint: str, time_ns: int) -> float:
        found = (
            column.at(np.array([time_ns]))[0] for column in self._state if column.name == joint
        )
        return float(next(found, math.nan))

    def _rows_ns(self) -> Times:
        """One more time than there are rows, as an action is that of the next row's time."""
        health, commands = self._health, series_of(self._action)
        sensors = [*series_of(self._state), *self._cameras.values()]
        start_ns, end_ns = shared_span_ns(sensors, commands, health)
        count = math.floor((end_ns - start_ns) * self._fps / 1_000_000_000)
        # Commands that all come before the first state are on another clock.
        if count < 1 or any(s.period_ns and s.times_ns[-1] < start_ns for s in commands):
            causes = "".join(f"{found.message}. " for found in health.findings())
            raise WspError(
                f"the topics of {self._path} share no span of time. {causes}"
                "If they are on different clocks, set time: log in the mapping"
            )
        if (hours := (end_ns - start_ns) / 3.6e12) > _LONGEST_H:
            raise WspError(
                f"{self._path} spans {hours:.0f} h, and an episode may span {_LONGEST_H} h: "
                "split it, or see its gaps with wsp inspect"
            )
        held = series_of(column for column in self._action if column.is_held)
        for series in (*sensors, *held):
            health.note_gaps(series)
        for series in (*sensors, *series_of(c for c in self._action if c.series.values.size)):
            health.note_clock(series)
        note_held_ends(held, end_ns, health)
        # Joints that are held for a row or two are no worse than a little latency.
        slow = (series for series in series_of(self._state) if series.period_ns > NOTICEABLE_NS)
        for series in (*slow, *self._cameras.values()):
            self._note_rate(series)
        rows = np.arange(count + 1)
        return np.asarray(start_ns + rows * 10**9 * self._fps.denominator // self._fps.numerator)

    def _note_rate(self, series: Series) -> None:
        if series.period_ns and (rate_hz := 1e9 / series.period_ns) < _SLOW_SHARE * self._fps:
            text = (
                f"runs at {rate_hz:.1f} Hz {{when}}, so {1 - rate_hz / self._fps:.0%} of the rows "
                f"repeat a message: pass --fps {max(1, round(rate_hz))} to avoid that"
            )
            self._health.warn("rate", series.label, series.logs_ns, text)

    def health(self) -> list[SensorFinding]:
        """What was held, passed over or cut."""
        bag = self._reader.bag
        missing = () if bag.files == [self._path] else missing_files(bag)
        found = (SensorFinding("missing_file", self._path.name, *file) for file in missing)
        return [*found, *self._health.findings()]

    def check_sensors(self) -> SensorReport:
        """Holds the state against the action, and the pictures against the state."""
        rows_ns = self._grid_ns[:-1]
        state, action = _table(self._state, rows_ns), _table(self._action, rows_ns)
        names = [[column.name for column in side] for side in (self._state, self._action)]
        report = check_columns(float(1 / self._fps), names[0], state, names[1], action)
        films = [self._film(name) for name in self._cameras]
        return report + check_pictures(films, (rows_ns - rows_ns[0]) / 1e9, state)

    def _film(self, camera: str) -> Film:
        """Its small pictures, at their times in the episode."""
        stream, series, film = self._pictures[camera], self._cameras[camera], Film(camera)
        film.is_depth, places = stream.is_depth, {n: at for at, n in enumerate(stream.filmed)}
        for time_ns, number in zip(series.times_ns.tolist(), series.values[:, 0], strict=True):
            if number in places and self._grid_ns[0] <= time_ns < self._grid_ns[-1]:
                film.add((time_ns - self._grid_ns[0]) / 1e9, stream.film.frames[places[number]])
        return film

    def episode(self) -> EpisodeData:
        """Its warnings are those of `health`, and the sensors' failures."""
        rows_ns, mapping, pixels, facts = self._grid_ns[:-1], self._mapping, {}, {}
        for name, series in self._cameras.items():
            numbers = series.values[series.newest(rows_ns + self._slack_ns), 0].astype(int)
            pixels[name] = partial(_pixels, self._reader, self._pictures[name].topic, numbers)
            facts[name] = self._infos[name].facts | frame_timing(
                series.times_ns.tolist(), (rows_ns + self._slack_ns).tolist()
            )
        state, health = self._state if self._is_measured else self._action, self.health()
        warnings = [found.message for found in (*health, *self.check_sensors().failures)]
        if mapping.instruction == DRAFT_INSTRUCTION:
            warnings.append("its instruction is still the draft's: write the task in the mapping")
        return EpisodeData(
            instruction=mapping.instruction,
            robot_type=mapping.robot_type,
            fps=self._fps,
            state=_table(state, rows_ns),
            action=_table(self._action, self._grid_ns[1:]),
            state_names=[column.name for column in state],
            action_names=[column.name for column in self._action],
            cameras={name: shown_as_rgb(frames) for name, frames in pixels.items()},
            depths={name: pixels[name] for name in pixels if self._pictures[name].is_depth},
            provenance={
                "kind": "bag",
                "source_type": "unknown",
                "valid": None,
                "success": None,
                "state": "measured" if self._is_measured else "target",
                "start_stamp_ns": int(rows_ns[0]),
                "cameras": facts,
                "health": list(map(asdict, health)),
                "warnings": warnings,
            },
        )


def state_offset_ns(states: Iterable[Numbers]) -> int:
    """By how much their stamps usually lead their log times. They set the episode's clock."""
    groups = (group for stream in states for group in stream.groups.values())
    return usual_offset_ns(np.subtract(group.stamps_ns, group.logs_ns) for group in groups)


def picture_series(stream: Pictures, health: Health) -> Series:
    """Raises `WspError` if no picture decodes."""
    health.note_unreadable(stream)
    series = health.series(stream.topic, stream.messages, [0]) if stream.messages.logs_ns else None
    if series is None:
        raise nothing_usable(stream.topic, *stream.unreadable)
    return series


def _table(columns: Sequence[Column], times_ns: Times) -> Vector:
    return np.column_stack([column.at(times_ns) for column in columns])


def _pixels(reader: Reader, topic: str, numbers: NDArray[np.int64]) -> Iterator[NDArray[Any]]:
    """The pictures of these numbers. One that fills several rows is decoded once."""
    shown = [(number, len(list(rows))) for number, rows in groupby(numbers.tolist())]
    messages = _messages(reader, topic, [number for number, _ in shown])
    images = decode_images((reader.defined(message).decode() for message in messages), topic)
    for image, (_, rows) in zip(images, shown, strict=True):
        yield from repeat(image, rows)


def _messages(reader: Reader, topic: str, numbers: Sequence[int]) -> Iterator[BagMessage]:
    """In that order, which is nearly the bag's."""
    wanted, early, messages = set(numbers), {}, enumerate(reader.bag.messages(topic[1:]))
    for number in numbers:
        while number not in early:
            found, message = next(messages)
            if found in wanted:
                early[found] = message
        yield early.pop(number)
